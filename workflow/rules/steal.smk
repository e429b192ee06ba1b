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


ATTACKED = "results/corpora/{dataset}/{repeat}/{scheme}+{attack}.jsonl"
ATTACK = {
    "attack": lambda w: plan.attacks[w.attack].model_dump_json(),
    "stream": stream,
}
ATTACK_ARGUMENTS = (
    "--corpus {input.corpus:q} --attack {params.attack:q} --stream {params.stream:q}"
    " --output {output:q}"
)


rule attack:
    input:
        corpus=corpus_to_attack,
        files=lambda w: existing(*plan.attacks[w.attack].files),
    output:
        ATTACKED,
    log:
        "results/logs/attack/{dataset}/{repeat}/{scheme}+{attack}.log",
    wildcard_constraints:
        attack=attacks_where(lambda attack: not isinstance(attack, (Jailbreak, Paraphrase))),
    localrule: True
    conda:
        CONDA_ENV
    resources:
        mem_mb=1000,
    params:
        **ATTACK,
        code=lambda w: code("attack", plan.attacks[w.attack]),
    shell:
        step("attack", ATTACK_ARGUMENTS)


rule paraphrase:
    input:
        corpus=corpus_to_attack,
        fetched=lambda w: fetched(plan.attacks[w.attack].model),
        image=image_to_build(),
    output:
        ATTACKED,
    log:
        "results/logs/paraphrase/{dataset}/{repeat}/{scheme}+{attack}.log",
    wildcard_constraints:
        attack=paraphrases(remote=False),
    conda:
        CONDA_ENV
    container:
        image
    threads: model_threads
    resources:
        **model_resources(lambda w: "sample", paraphrased_tokens),
    params:
        **ATTACK,
        code=lambda w: code("paraphrase", plan.attacks[w.attack]),
    shell:
        model_step("paraphrase", "--model {input.fetched:q}", ATTACK_ARGUMENTS)


rule paraphrase_by_api:
    input:
        corpus=corpus_to_attack,
    output:
        ATTACKED,
    log:
        "results/logs/paraphrase/{dataset}/{repeat}/{scheme}+{attack}.log",
    wildcard_constraints:
        attack=paraphrases(remote=True),
    retries: 0  # a retry would be given the cap anew
    localrule: True
    conda:
        CONDA_ENV
    resources:
        api=1,
        mem_mb=2000,
    params:
        **ATTACK,
        code=lambda w: code("paraphrase", plan.attacks[w.attack]),
    shell:
        api_step("paraphrase", ATTACK_ARGUMENTS)


rule finetune:
    input:
        corpus="results/corpora/{dataset}/{repeat}/{corpus}.jsonl",
        fetched=lambda w: fetched(plan.students[w.student].model),
        start=student_to_continue,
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
        training=lambda w: plan.training(w.student, w.corpus).model_dump_json(),
        stream=stream,
        code=code("finetune"),
    shell:
        model_step(
            "finetune",
            "--corpus {input.corpus:q} --model {input.fetched:q} --training {params.training:q}"
            " --stream {params.stream:q} --weights {output.weights:q}"
            " --start {input.start:q} --record {output.record:q}",
        )
