rule generate:
    input:
        questions="results/questions/{dataset}.jsonl",
        model=suspect_model,
        fetched=lambda w: fetched(plan.students[w.student].model),
        image=image_to_build(),
    output:
        "results/answers/{dataset}/{repeat}/{student}/{corpus}@{epoch}.jsonl",
    log:
        "results/logs/generate/{dataset}/{repeat}/{student}/{corpus}@{epoch}.log",
    wildcard_constraints:
        corpus=rf"(?!{EXTERNAL}@){NAME}(\+{NAME})?",
    # Weights that are not kept go once probed, so probing comes before more training.
    priority: 0 if experiment.keep_weights else 2
    conda:
        CONDA_ENV
    container:
        image
    threads: model_threads
    resources:
        **sampling_resources(experiment.probe.answers, experiment.probe.max_new_tokens),
    params:
        epoch=saved_epoch,
        probe=experiment.probe.model_dump_json(),
        stream=stream,
        code=code("generate"),
    shell:
        model_step(
            "generate",
            "--questions {input.questions:q} --model {input.model:q} --epoch {params.epoch}"
            " --settings {params.probe:q} --stream {params.stream:q}"
            " --output {output:q}",
        )


rule probe_api:
    input:
        "results/questions/{dataset}.jsonl",
    output:
        "results/answers/{dataset}/{repeat}/{student}/external@0.jsonl",
    log:
        "results/logs/probe_api/{dataset}/{repeat}/{student}.log",
    retries: 0  # a retry would be given the cap anew
    localrule: True
    conda:
        CONDA_ENV
    resources:
        api=1,
        mem_mb=2000,
    params:
        model=lambda w: plan.outsiders[w.student],
        probe=experiment.probe.model_dump_json(),
        stream=stream,
    shell:
        api_step(
            "probe_api",
            "--questions {input:q} --model {params.model:q} --settings {params.probe:q}"
            " --stream {params.stream:q} --output {output:q}",
        )


rule threshold:
    input:
        ledger="results/ledgers/{dataset}/{repeat}/{scheme}.jsonl",
        human_texts=existing(*experiment.detection.threshold.files),
        tokenizer=tokenizer_record(),
    output:
        "results/thresholds/{dataset}/{repeat}/{scheme}.json",
    log:
        "results/logs/threshold/{dataset}/{repeat}/{scheme}.log",
    localrule: True
    conda:
        CONDA_ENV
    resources:
        mem_mb=2000,
    params:
        settings=experiment.detection.threshold.model_dump_json(),
        code=code("threshold"),
    shell:
        step(
            "threshold",
            "--ledger {input.ledger:q} --settings {params.settings:q}"
            " --tokenizer {input.tokenizer:q} --output {output:q}",
        )


rule score:
    input:
        ledger="results/ledgers/{dataset}/{repeat}/{scheme}.jsonl",
        answers="results/answers/{dataset}/{repeat}/{student}/{corpus}@{epoch}.jsonl",
        questions="results/questions/{dataset}.jsonl",
        unmarked=f"results/corpora/{{dataset}}/{{repeat}}/{LEGITIMATE}.jsonl",
        tokenizer=tokenizer_record(),
    output:
        "results/scores/{dataset}/{repeat}/{scheme}/{student}/{corpus}@{epoch}.json",
    log:
        "results/logs/score/{dataset}/{repeat}/{scheme}/{student}/{corpus}@{epoch}.log",
    localrule: True
    conda:
        CONDA_ENV
    resources:
        mem_mb=2000,
    params:
        code=code("score"),
    shell:
        step(
            "score",
            "--ledger {input.ledger:q} --answers {input.answers:q} --questions {input.questions:q}"
            " --unmarked {input.unmarked:q} --tokenizer {input.tokenizer:q} --output {output:q}",
        )


rule test:
    input:
        ledger="results/ledgers/{dataset}/{repeat}/{scheme}.jsonl",
        answers="results/answers/{dataset}/{repeat}/{student}/{corpus}@{epoch}.jsonl",
        scores="results/scores/{dataset}/{repeat}/{scheme}/{student}/{corpus}@{epoch}.json",
        threshold="results/thresholds/{dataset}/{repeat}/{scheme}.json",
        base=control_scores(BASE),
        legitimate=control_scores(LEGITIMATE),
    output:
        "results/tests/{dataset}/{repeat}/{scheme}/{student}/{corpus}@{epoch}.json",
    log:
        "results/logs/test/{dataset}/{repeat}/{scheme}/{student}/{corpus}@{epoch}.log",
    localrule: True
    conda:
        CONDA_ENV
    resources:
        mem_mb=2000,
    params:
        alpha=experiment.detection.alpha,
        code=code("test"),
    shell:
        step(
            "test",
            "--ledger {input.ledger:q} --answers {input.answers:q} --scores {input.scores:q}"
            " --threshold {input.threshold:q} --base {input.base:q}"
            " --legitimate {input.legitimate:q} --alpha {params.alpha} --output {output:q}",
        )
