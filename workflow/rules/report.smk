import json

from modelshield.evaluation.subjects import bertscore_thieves, ledger_keys
from modelshield.fingerprints import files_digest

FIGURES = [
    *("evidence", "scores-and-quality", "distributions", "word-sets", "epochs", "bertscore"),
    *("word-counts", "edits", "subset", "mix", "other-attacks"),
]
CAPTION_FOLDER = Path(workflow.current_basedir.join("../report").get_path_or_uri(secret_free=True))
CAPTIONS = {name: (CAPTION_FOLDER / f"{name}.rst").read_text() for name in FIGURES}


rule tabulate:
    input:
        FINDINGS,
    output:
        report("results/results.tsv", caption="../report/table.rst", category="Verdicts"),
    log:
        "results/logs/tabulate.log",
    localrule: True
    conda:
        CONDA_ENV
    resources:
        mem_mb=2000,
    params:
        config=config_json,
        code=code("tabulate"),
    shell:
        step("tabulate", "--config {params.config:q} --results results --output {output:q}")


rule plot:
    input:
        FINDINGS,
        [f"results/bertscores/{thief.answers_key}.jsonl" for thief in bertscore_thieves(plan)],
    output:
        # Which figures there are depends on the results: not every scheme has watermark words.
        report(
            directory("results/figures"),
            patterns=["{figure}.svg"],
            caption="../report/figure.rst",
            category="Figures",
            labels={"figure": "{figure}"},
        ),
    log:
        "results/logs/plot.log",
    localrule: True
    conda:
        CONDA_ENV
    resources:
        mem_mb=2000,
    params:
        config=config_json,
        captions=CAPTIONS,
        code=code("plot"),
    shell:
        step("plot", "--config {params.config:q} --results results")


rule report:
    input:
        FINDINGS,
        SECTIONS,
        ["results/figures", "results/results.tsv"] if plan.suspects else [],
        expand("results/quality/ledgers/{key}.json", key=ledger_keys(plan)),
        [fetched(model) for model in plan.models.values()],
        [
            f"results/students/{suspect.student_key}/training.json"
            for suspect in plan.suspects
            if suspect.trained
        ],
    output:
        "results/report.html",
    log:
        "results/logs/report.log",
    localrule: True
    conda:
        CONDA_ENV
    resources:
        mem_mb=2000,
    params:
        config=config_json,
        captions=json.dumps(CAPTIONS),
        sections=json.dumps(SECTIONS),
        code=code("report"),
        template=files_digest("report/pages/*"),
    shell:
        step(
            "report",
            "--config {params.config:q} --results results --captions {params.captions:q}"
            " --sections {params.sections:q} --output {output:q}",
        )
