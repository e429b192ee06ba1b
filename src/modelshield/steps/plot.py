"""Draw one figure."""

from pathlib import Path

from pydantic import Json

from modelshield.config import Config
from modelshield.files import atomic
from modelshield.plan import Plan
from modelshield.report.figures import draw
from modelshield.steps.cases import read_cases


def run(config: Json[Config], results: Path, output: Path) -> None:
    figure = draw(output.stem, read_cases(Plan(config), results), config.detection.alpha)
    with atomic(output) as draft:
        figure.savefig(draft, metadata={"Date": None})
