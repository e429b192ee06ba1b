rule build_dataset:
    input:
        "results/ledgers/{dataset}/{repeat}/{source}.jsonl",
    output:
        "results/corpora/{dataset}/{repeat}/{source}.jsonl",
    log:
        "results/logs/build_dataset/{dataset}/{repeat}/{source}.log",
    localrule: True
    conda:
        CONDA_ENV
    resources:
        mem_mb=1000,
    params:
        code=code("build_dataset"),
    shell:
        step("build_dataset", "--ledger {input:q} --output {output:q}")


rule attack:
    input:
        "results/corpora/{dataset}/{repeat}/{scheme}.jsonl",
    output:
        "results/corpora/{dataset}/{repeat}/{scheme}+{attack}.jsonl",
    log:
        "results/logs/attack/{dataset}/{repeat}/{scheme}+{attack}.log",
    localrule: True
    conda:
        CONDA_ENV
    resources:
        mem_mb=1000,
    params:
        attack=lambda w: plan.attacks[w.attack].model_dump_json(),
        stream=stream,
        code=lambda w: code("attack", plan.attacks[w.attack]),
    shell:
        step(
            "attack",
            "--corpus {input:q} --attack {params.attack:q} --stream {params.stream:q}"
            " --output {output:q}",
        )


rule finetune:
    input:
        corpus="results/corpora/{dataset}/{repeat}/{corpus}.jsonl",
        fetched=lambda w: fetched(plan.students[w.student].model),
        image=image_to_build(),
    output:
        weights=weights_output("results/students/{dataset}/{repeat}/{student}/{corpus}/weights"),
        record="results/students/{dataset}/{repeat}/{student}/{corpus}/training.json",
    log:
        "results/logs/finetune/{dataset}/{repeat}/{student}/{corpus}.log",
    priority: 1
    conda:
        CONDA_ENV
    container:
        image
    threads: model_threads
    resources:
        **training_resources(),
    params:
        training=lambda w: plan.students[w.student].training.model_dump_json(),
        stream=stream,
        code=code("finetune"),
    shell:
        model_step(
            "finetune",
            "--corpus {input.corpus:q} --model {input.fetched:q} --training {params.training:q}"
            " --stream {params.stream:q} --weights {output.weights:q}"
            " --record {output.record:q}",
        )
