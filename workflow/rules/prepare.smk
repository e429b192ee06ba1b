rule fetch_model:
    output:
        "results/models/{model}.json",
    log:
        "results/logs/fetch_model/{model}.log",
    localrule: True
    resources:
        mem_mb=1000,
    params:
        model=lambda w: plan.models[w.model],
        local_revision=local_revision,
    shell:
        step("fetch_model", "--model {params.model:q} --output {output:q}")


rule load_questions:
    input:
        lambda w: existing(plan.datasets[w.dataset].file),
    output:
        "results/questions/{dataset}.jsonl",
    log:
        "results/logs/load_questions/{dataset}.log",
    localrule: True
    resources:
        mem_mb=2000,
    params:
        dataset=lambda w: plan.datasets[w.dataset].model_dump_json(),
        code=code("load_questions"),
    shell:
        step("load_questions", "--dataset {params.dataset:q} --output {output:q}")
