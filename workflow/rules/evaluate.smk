from modelshield.plan import IMITATION

evaluation = experiment.evaluation
THIEVES = {suspect.answers_key: suspect for suspect in plan.suspects if suspect.role == IMITATION}
REFERENCE = {
    "questions": "results/questions/{dataset}.jsonl",
    "unmarked": f"results/corpora/{{dataset}}/{{repeat}}/{LEGITIMATE}.jsonl",
}
QUALITY_ARGUMENTS = (
    "--answers {input.answers:q} --questions {input.questions:q} --unmarked {input.unmarked:q}"
    " --output {output:q}"
)
# All that `steps.cases.read_cases` reads.
FINDINGS = [
    file
    for suspect in plan.suspects
    for file in (
        f"results/scores/{suspect.key}.json",
        f"results/tests/{suspect.key}.json",
        f"results/quality/answers/{suspect.answers_key}.json",
    )
]


rule answer_quality:
    input:
        unpack(loot),
        **REFERENCE,
        answers="results/answers/{dataset}/{repeat}/{student}/{corpus}@{epoch}.jsonl",
    output:
        "results/quality/answers/{dataset}/{repeat}/{student}/{corpus}@{epoch}.json",
    log:
        "results/logs/answer_quality/{dataset}/{repeat}/{student}/{corpus}@{epoch}.log",
    localrule: True
    conda:
        CONDA_ENV
    resources:
        mem_mb=2000,
    params:
        code=code("quality"),
    shell:
        step("quality", QUALITY_ARGUMENTS, "--served {input.served:q} --stolen {input.stolen:q}")


rule victim_quality:
    input:
        **REFERENCE,
        answers="results/corpora/{dataset}/{repeat}/{corpus}.jsonl",
        perplexity=(
            "results/perplexities/{dataset}/{repeat}/{corpus}.json"
            if evaluation.perplexity_model
            else []
        ),
    output:
        "results/quality/ledgers/{dataset}/{repeat}/{corpus}.json",
    log:
        "results/logs/victim_quality/{dataset}/{repeat}/{corpus}.log",
    localrule: True
    conda:
        CONDA_ENV
    resources:
        mem_mb=2000,
    params:
        code=code("quality"),
    shell:
        step("quality", QUALITY_ARGUMENTS, "--perplexity {input.perplexity:q}")


if evaluation.perplexity_model:

    rule perplexity:
        input:
            served="results/corpora/{dataset}/{repeat}/{corpus}.jsonl",
            fetched=fetched(evaluation.perplexity_model),
            image=image_to_build(),
        output:
            "results/perplexities/{dataset}/{repeat}/{corpus}.json",
        log:
            "results/logs/perplexity/{dataset}/{repeat}/{corpus}.log",
        conda:
            CONDA_ENV
        container:
            image
        threads: model_threads
        resources:
            **model_resources(
                lambda w: "sample",
                lambda w, input: evaluation.perplexity_rows * experiment.victim.max_new_tokens,
            ),
        params:
            rows=evaluation.perplexity_rows,
            code=code("perplexity"),
        shell:
            offline_step(
                "perplexity",
                "--served {input.served:q} --model {input.fetched:q} --rows {params.rows}"
                " --output {output:q}",
            )


if evaluation.bertscore_model:

    rule bertscore:
        input:
            ledger="results/ledgers/{dataset}/{repeat}/{scheme}.jsonl",
            base=f"results/answers/{{dataset}}/{{repeat}}/{{student}}/{BASE}@0.jsonl",
            imitation="results/answers/{dataset}/{repeat}/{student}/{scheme}@{epoch}.jsonl",
            fetched=fetched(evaluation.bertscore_model),
            tokenizer=tokenizer_record(),
            image=image_to_build(),
        output:
            "results/bertscores/{dataset}/{repeat}/{student}/{scheme}@{epoch}.jsonl",
        log:
            "results/logs/bertscore/{dataset}/{repeat}/{student}/{scheme}@{epoch}.log",
        conda:
            CONDA_ENV
        container:
            image
        threads: model_threads
        resources:
            # Two models' answers, each beside the served reply.
            **model_resources(
                lambda w: "sample",
                lambda w, input: 4 * evaluation.bertscore_rows * experiment.probe.max_new_tokens,
            ),
        params:
            rows=evaluation.bertscore_rows,
            layer=evaluation.bertscore_layer or "",
            code=code("bertscore"),
        shell:
            offline_step(
                "bertscore",
                "--ledger {input.ledger:q} --base {input.base:q} --imitation {input.imitation:q}"
                " --model {input.fetched:q} --rows {params.rows} --layer {params.layer}"
                " --tokenizer {input.tokenizer:q} --output {output:q}",
            )
