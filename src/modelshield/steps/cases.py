"""Reading every suspect's results. A large study has more paths than a command line holds."""

from dataclasses import replace
from pathlib import Path

from modelshield.detection.findings import Finding, Scores
from modelshield.evaluation.findings import Quality
from modelshield.plan import Plan, Suspect
from modelshield.records import jsonl
from modelshield.report.study import Case


def read_cases(plan: Plan, results: Path) -> list[Case]:
    def quality(suspect: Suspect) -> Quality:
        return jsonl.read_one(results / f"quality/answers/{suspect.answers_key}.json", Quality)

    return [
        Case(
            suspect,
            jsonl.read_one(results / f"tests/{suspect.key}.json", Finding),
            jsonl.read_one(results / f"scores/{suspect.key}.json", Scores),
            quality(suspect),
            plan.attack_of(suspect.corpus),
            quality(replace(suspect, ratio=None)) if suspect.ratio else None,
        )
        for suspect in plan.suspects
    ]
