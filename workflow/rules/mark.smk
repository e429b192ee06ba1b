rule query_victim:
    input:
        questions="results/questions/{dataset}.jsonl",
        fetched=fetched(experiment.victim.model),
        image=image_to_build(),
    output:
        "results/ledgers/{dataset}/{repeat}/{source}.jsonl",
    log:
        "results/logs/query_victim/{dataset}/{repeat}/{source}.log",
    priority: 2
    conda:
        CONDA_ENV
    container:
        image
    threads: model_threads
    resources:
        **sampling_resources(experiment.victim.draws, experiment.victim.max_new_tokens),
    params:
        victim=lambda w: victim_for(w.source).model_dump_json(),
        scheme=lambda w: scheme_for(w.source).model_dump_json(),
        stream=stream,
        code=lambda w: code("query_victim", scheme_for(w.source)),
    shell:
        model_step(
            "query_victim",
            "--questions {input.questions:q} --model {input.fetched:q} --victim {params.victim:q}"
            " --scheme {params.scheme:q} --stream {params.stream:q}"
            " --output {output:q}",
        )
