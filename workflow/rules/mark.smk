QUERY = {
    "victim": lambda w: victim_for(w.source).model_dump_json(),
    "scheme": lambda w: scheme_for(w.source).model_dump_json(),
    "stream": stream,
    "jailbreak": jailbreak_json,
    "code": lambda w: code(
        "query_victim", *filter(None, [scheme_for(w.source), plan.attack_of(w.source)])
    ),
}
QUERY_ARGUMENTS = (
    "--questions {input.questions:q} --victim {params.victim:q} --scheme {params.scheme:q}"
    " --stream {params.stream:q} --jailbreak {params.jailbreak:q} --key {input.key:q}"
    " --sample {input.sample:q} --output {output.ledger:q} --cost {output.cost:q}"
)


# With `update`, even a forced run keeps the key. To repeat a run, put its key files in place.
rule make_key:
    output:
        update("results/keys/{dataset}/{repeat}/{scheme}.key"),
    log:
        "results/logs/make_key/{dataset}/{repeat}/{scheme}.log",
    localrule: True
    conda:
        CONDA_ENV
    resources:
        mem_mb=500,
    shell:
        step("make_key", "--output {output:q}")


if is_url(experiment.victim.model):

    rule query_victim:
        input:
            unpack(lambda w: kit_inputs(w.source, w)),
            questions="results/questions/{dataset}.jsonl",
        output:
            ledger="results/ledgers/{dataset}/{repeat}/{source}.jsonl",
            cost="results/costs/{dataset}/{repeat}/{source}.json",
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
            unpack(lambda w: kit_inputs(w.source, w)),
            questions="results/questions/{dataset}.jsonl",
            fetched=fetched(experiment.victim.model),
            image=image_to_build(),
        output:
            ledger="results/ledgers/{dataset}/{repeat}/{source}.jsonl",
            cost="results/costs/{dataset}/{repeat}/{source}.json",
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
