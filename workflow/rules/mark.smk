rule query_victim:
    input:
        questions="results/questions/{dataset}.jsonl",
        model=fetched(experiment.victim.model),
    output:
        "results/ledgers/{dataset}/{repeat}/{source}.jsonl",
    log:
        "results/logs/query_victim/{dataset}/{repeat}/{source}.log",
    priority: 2
    resources:
        mem_mb=4000,
    params:
        victim=lambda w: victim_for(w.source).model_dump_json(),
        scheme=lambda w: scheme_for(w.source).model_dump_json(),
        stream=stream,
        code=lambda w: code("query_victim", scheme_for(w.source)),
    shell:
        step(
            "query_victim",
            "--questions {input.questions:q} --model {input.model:q} --victim {params.victim:q}"
            " --scheme {params.scheme:q} --stream {params.stream:q} --state {STATE}"
            " --output {output:q}",
        )
