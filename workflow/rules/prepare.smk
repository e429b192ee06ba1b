rule fetch_model:
    output:
        "results/models/{model}.json",
    log:
        "results/logs/fetch_model/{model}.log",
    priority: 4
    localrule: True
    conda:
        CONDA_ENV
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
    conda:
        CONDA_ENV
    resources:
        mem_mb=2000,
    params:
        dataset=lambda w: plan.datasets[w.dataset].model_dump_json(),
        code=code("load_questions"),
    shell:
        step("load_questions", "--dataset {params.dataset:q} --output {output:q}")


rule build_image:
    input:
        ancient(DEFINITION),
    output:
        BUILT_IMAGE,
    log:
        "results/logs/build_image.log",
    priority: 3
    localrule: True
    conda:
        CONDA_ENV
    params:
        options=experiment.container.build_options,
        contents=deployment.image_digest(Path(DEFINITION)),
    shell:
        "apptainer build {params.options:q} {output:q} {input:q} &> {log:q}"


# Everything that needs a network.
rule prepare:
    input:
        [fetched(model) for model in plan.models.values()],
        expand("results/questions/{dataset}.jsonl", dataset=plan.datasets),
        image_to_build(),
    localrule: True
