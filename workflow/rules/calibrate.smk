from modelshield.fingerprints import files_digest
from modelshield.plan import IMITATION

TRIAL = {
    "ledger": "results/ledgers/{dataset}/{repeat}/{scheme}.jsonl",
    "answers": "results/answers/{dataset}/{repeat}/{student}/{corpus}@{epoch}.jsonl",
}
TRIAL_ARGUMENTS = (
    "--ledger {input.ledger:q} --answers {input.answers:q} --stream {params.stream:q}"
    " --output {output:q}"
)


if experiment.calibration and plan.suspects:
    SECTIONS.append("results/sections/calibration.json")

    rule retoss:
        input:
            **TRIAL,
            base=base_answers,
            tokenizer=tokenizer_record(),
            threshold="results/thresholds/{dataset}/{repeat}/{scheme}.json",
        output:
            "results/retossed/{dataset}/{repeat}/{scheme}/{student}/{corpus}@{epoch}.json",
        log:
            "results/logs/retoss/{dataset}/{repeat}/{scheme}/{student}/{corpus}@{epoch}.log",
        localrule: True
        conda:
            CONDA_ENV
        resources:
            mem_mb=2000,
        params:
            coins=experiment.calibration.coins,
            stream=stream,
            code=code("retoss"),
        shell:
            step(
                "retoss",
                TRIAL_ARGUMENTS,
                "--base {input.base:q} --threshold {input.threshold:q} --coins {params.coins}",
                "--tokenizer {input.tokenizer:q}",
            )

    rule needs:
        input:
            **TRIAL,
        output:
            "results/needs/{dataset}/{repeat}/{scheme}/{student}/{corpus}@{epoch}.jsonl",
        log:
            "results/logs/needs/{dataset}/{repeat}/{scheme}/{student}/{corpus}@{epoch}.log",
        localrule: True
        conda:
            CONDA_ENV
        resources:
            mem_mb=2000,
        params:
            alpha=experiment.detection.alpha,
            orders=probe_orders,
            stream=stream,
            code=code("needs"),
        shell:
            step("needs", TRIAL_ARGUMENTS, "--alpha {params.alpha} --orders {params.orders}")

    rule calibrate:
        input:
            FINDINGS,
            [
                f"results/retossed/{s.key}.json"
                for s in plan.suspects
                if s.role in (BASE, LEGITIMATE)
            ],
            [f"results/needs/{s.key}.jsonl" for s in plan.suspects if s.role == IMITATION],
        output:
            "results/sections/calibration.json",
        log:
            "results/logs/calibrate.log",
        localrule: True
        conda:
            CONDA_ENV
        resources:
            mem_mb=2000,
        params:
            config=config_json,
            code=code("calibrate"),
            template=files_digest("report/pages/calibration.html"),
        shell:
            step("calibrate", "--config {params.config:q} --results results --output {output:q}")
