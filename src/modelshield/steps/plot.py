"""Draw the figures."""

from pathlib import Path

from pydantic import Json

from modelshield.config import Config
from modelshield.files import atomic
from modelshield.plan import Plan
from modelshield.report.figures import draw
from modelshield.steps.cases import read_cases


def run(config: Json[Config], results: Path) -> None:
    cases = read_cases(Plan(config), results)
    for name, figure in draw(cases, config.detection.alpha):
        with atomic(results / f"figures/{name}.svg") as draft:
            figure.savefig(draft, metadata={"Date": None})
