import json

from modelshield.fingerprints import files_digest

FIGURES = ["evidence", "distributions", "word-sets"]
CAPTIONS = Path(workflow.current_basedir.join("../report").get_path_or_uri(secret_free=True))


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
    output:
        [
            report(
                f"results/figures/{name}.svg",
                caption=f"../report/{name}.rst",
                category="Figures",
                labels={"figure": name},
            )
            for name in FIGURES
        ],
    log:
        "results/logs/plot.log",
    localrule: True
    conda:
        CONDA_ENV
    resources:
        mem_mb=2000,
    params:
        config=config_json,
        code=code("plot"),
    shell:
        step("plot", "--config {params.config:q} --results results")


rule report:
    input:
        FINDINGS,
        SECTIONS,
        expand("results/figures/{figure}.svg", figure=FIGURES) if plan.suspects else [],
        "results/results.tsv" if plan.suspects else [],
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
        captions=json.dumps({name: (CAPTIONS / f"{name}.rst").read_text() for name in FIGURES}),
        sections=json.dumps(SECTIONS),
        code=code("report"),
        template=files_digest("report/pages/*"),
    shell:
        step(
            "report",
            "--config {params.config:q} --results results --captions {params.captions:q}"
            " --sections {params.sections:q} --output {output:q}",
        )
