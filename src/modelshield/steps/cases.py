"""Reading every suspect's results. A large study has more paths than a command line holds."""

from pathlib import Path

from modelshield.detection.findings import Finding, Scores
from modelshield.plan import Plan
from modelshield.records import jsonl
from modelshield.report.study import Case


def read_cases(plan: Plan, results: Path) -> list[Case]:
    return [
        Case(
            suspect,
            jsonl.read_one(results / f"tests/{suspect.key}.json", Finding),
            jsonl.read_one(results / f"scores/{suspect.key}.json", Scores),
        )
        for suspect in plan.suspects
    ]
