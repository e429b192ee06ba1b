# The second experiment: marks on the model itself. Keys never leave the memory of their job.
from modelshield.fingerprints import files_digest

HOSTS = {host.name: host for host in experiment.ownership.hosts} if experiment.ownership else {}
TRIALS = [
    f"results/ownership/{host.task}/{host.name}/{mark}.jsonl"
    for host in HOSTS.values()
    for mark in host.marks
]
# Generous for a mark and for one strength of an attack, each with its test.
TOKENS_PER_TRIAL = 50_000


TRIAL_COMMAND = offline_step(
    "ownership_trials",
    "--trials {params.trials:q} --mark {wildcards.mark} --alpha {params.alpha}",
    "--stream {params.stream:q} --models {params.models:q} --output {output:q}",
)

if HOSTS:
    SECTIONS.append("results/sections/ownership.json")

    wildcard_constraints:
        host=NAME,

    rule own_classifier:
        input:
            image=image_to_build(),
        output:
            "results/ownership/digits/{host}/{mark}.jsonl",
        log:
            "results/logs/own_classifier/{host}/{mark}.log",
        conda:
            CONDA_ENV
        container:
            image
        resources:
            gpu=0,
            mem_mb=2000,
            runtime=lambda w, attempt: min(site().max_runtime, 20 * attempt),
        params:
            **trial_params(),
        shell:
            TRIAL_COMMAND

    rule own_language_model:
        input:
            models=host_models,
            fetched=lambda w: fetched(HOSTS[w.host].model),
            text=lambda w: existing(HOSTS[w.host].text),
            image=image_to_build(),
        output:
            "results/ownership/text/{host}/{mark}.jsonl",
        log:
            "results/logs/own_language_model/{host}/{mark}.log",
        conda:
            CONDA_ENV
        container:
            image
        threads: model_threads
        resources:
            **model_resources(lambda w: "full", trial_tokens),
        params:
            **trial_params(),
        shell:
            TRIAL_COMMAND

    rule ownership_report:
        input:
            TRIALS,
        output:
            table=report(
                "results/ownership.tsv", caption="../report/ownership.rst", category="Verdicts"
            ),
            section="results/sections/ownership.json",
        log:
            "results/logs/ownership_report.log",
        localrule: True
        conda:
            CONDA_ENV
        resources:
            mem_mb=2000,
        params:
            trials=json.dumps(TRIALS),
            code=code("ownership_report"),
            template=files_digest("report/pages/ownership.html"),
        shell:
            step(
                "ownership_report",
                "--trials {params.trials:q} --table {output.table:q} --section {output.section:q}",
            )
