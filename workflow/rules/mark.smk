QUERY = {
    "victim": lambda w: victim_for(w.source).model_dump_json(),
    "scheme": lambda w: scheme_for(w.source).model_dump_json(),
    "stream": stream,
    "code": lambda w: code("query_victim", scheme_for(w.source)),
}
QUERY_ARGUMENTS = (
    "--questions {input.questions:q} --victim {params.victim:q} --scheme {params.scheme:q}"
    " --stream {params.stream:q} --output {output:q}"
)

if is_url(experiment.victim.model):

    rule query_victim:
        input:
            questions="results/questions/{dataset}.jsonl",
        output:
            "results/ledgers/{dataset}/{repeat}/{source}.jsonl",
        log:
            "results/logs/query_victim/{dataset}/{repeat}/{source}.log",
        priority: 2
        retries: 0  # a retry would be given the cap anew
        localrule: True
        conda:
            CONDA_ENV
        resources:
            api=1,
            mem_mb=2000,
        params:
            **QUERY,
        shell:
            api_step("query_victim", QUERY_ARGUMENTS)

else:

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
            **QUERY,
        shell:
            model_step("query_victim", "--model {input.fetched:q}", QUERY_ARGUMENTS)
