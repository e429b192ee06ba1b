from modelshield.comparison.texts import corpora
from modelshield.fingerprints import files_digest

TESTED = [title for title, scheme in plan.schemes.items() if scheme.has_detector]
OWN_TEST = {
    "scheme": lambda w: scheme_for(w.scheme).model_dump_json(),
    "code": lambda w: code("own_test", scheme_for(w.scheme)),
}
OWN_TEST_ARGUMENTS = (
    "--texts {input.texts:q} --scheme {params.scheme:q} --key {input.key:q}"
    " --sample {input.sample:q} --victim {input.victim:q} --ledger {input.ledger:q}"
    " --output {output:q}"
)


rule own_test:
    input:
        unpack(detector_inputs),
        texts="results/answers/{dataset}/{repeat}/{student}/{corpus}@{epoch}.jsonl",
    output:
        "results/own-tests/suspects/{dataset}/{repeat}/{scheme}/{student}/{corpus}@{epoch}.json",
    log:
        "results/logs/own_test/{dataset}/{repeat}/{scheme}/{student}/{corpus}@{epoch}.log",
    localrule: True
    conda:
        CONDA_ENV
    resources:
        mem_mb=2000,
    params:
        **OWN_TEST,
    shell:
        step("own_test", OWN_TEST_ARGUMENTS)


rule text_test:
    input:
        unpack(detector_inputs),
        texts="results/corpora/{dataset}/{repeat}/{corpus}.jsonl",
    output:
        "results/own-tests/texts/{dataset}/{repeat}/{scheme}/{corpus}.json",
    log:
        "results/logs/text_test/{dataset}/{repeat}/{scheme}/{corpus}.log",
    localrule: True
    conda:
        CONDA_ENV
    resources:
        mem_mb=2000,
    params:
        **OWN_TEST,
    shell:
        step("own_test", f"{OWN_TEST_ARGUMENTS} --each true")


if plan.suspects and (TESTED or len(experiment.schemes) > 1):
    SECTIONS.append("results/sections/schemes.json")
    COMPARED = [f"{s.dataset}/{s.repeat}/{s.scheme}" for s in plan.suspects]

    rule compare:
        input:
            FINDINGS,
            [
                f"results/own-tests/suspects/{s.key}.json"
                for s in plan.suspects
                if s.scheme in TESTED
            ],
            [f"results/own-tests/texts/{corpus.key}.json" for corpus in corpora(plan)],
            expand(
                ["results/costs/{key}.json", "results/quality/ledgers/{key}.json"],
                key=dict.fromkeys(COMPARED),
            ),
            expand(
                "results/quality/ledgers/{dataset}/{repeat}/{source}.json",
                dataset=plan.datasets,
                repeat=range(1, experiment.repeats + 1),
                source=LEGITIMATE,
            ),
        output:
            suspects=report(
                "results/schemes.tsv", caption="../report/schemes.rst", category="Verdicts"
            ),
            texts="results/scheme-texts.tsv",
            section="results/sections/schemes.json",
        log:
            "results/logs/compare.log",
        localrule: True
        conda:
            CONDA_ENV
        resources:
            mem_mb=2000,
        params:
            config=config_json,
            code=code("compare"),
            template=files_digest("report/pages/schemes.html"),
        shell:
            step(
                "compare",
                "--config {params.config:q} --results results --suspects {output.suspects:q}"
                " --texts {output.texts:q} --output {output.section:q}",
            )
