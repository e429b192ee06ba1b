"""Draw the figures."""

from pathlib import Path

from pydantic import Json

from modelshield.config import Config
from modelshield.evaluation.findings import Likeness
from modelshield.evaluation.subjects import bertscore_thieves
from modelshield.files import atomic
from modelshield.plan import Plan
from modelshield.records import jsonl
from modelshield.report.figures import draw
from modelshield.report.study import settings_of
from modelshield.steps.cases import read_cases


def run(config: Json[Config], results: Path) -> None:
    plan = Plan(config)
    likenesses = {
        thief.answers_key: jsonl.read(results / f"bertscores/{thief.answers_key}.jsonl", Likeness)
        for thief in bertscore_thieves(plan)
    }
    settings = settings_of(read_cases(plan, results))
    for name, figure in draw(settings, likenesses, config.detection.alpha):
        with atomic(results / f"figures/{name}.svg") as draft:
            figure.savefig(draft, dpi=150, metadata={"Date": None})
