"""The report: one page that needs no other file and no network."""

import base64
import math
import platform
from dataclasses import dataclass
from importlib.metadata import version

import yaml

from modelshield.config import Config
from modelshield.detection.findings import ChosenThreshold
from modelshield.models.tuning.settings import TrainingRecord
from modelshield.records.ledger import Row
from modelshield.report.highlight import highlight
from modelshield.report.section import Section
from modelshield.report.study import Case, by_kind, by_setting
from modelshield.report.templates import fill

_PACKAGES = ["modelshield", "snakemake", "torch", "transformers", "trl", "peft", "numpy", "scipy"]


@dataclass(frozen=True)
class Picture:
    svg: bytes
    caption: str

    @property
    def address(self) -> str:
        return f"data:image/svg+xml;base64,{base64.b64encode(self.svg).decode()}"


@dataclass(frozen=True)
class Example:
    row: Row
    # By the suspect's name.
    answers: dict[str, str]


@dataclass(frozen=True)
class Marking:
    """What it took to fill one ledger."""

    questions: int
    answered: int
    redrawn: int
    unmarked: int
    threshold: ChosenThreshold


def render_page(
    config: Config,
    cases: list[Case],
    *,
    pictures: dict[str, Picture],
    sections: list[Section],
    examples: dict[str, list[Example]],
    markings: dict[str, Marking],
    trainings: dict[str, TrainingRecord],
    revisions: dict[str, str],
) -> str:
    return fill(
        "experiment.html",
        highlight=highlight,
        by_kind=by_kind,
        config=config,
        cases=cases,
        settings=by_setting(cases),
        log10_paper_alpha=math.log10(config.detection.paper_alpha),
        pictures=pictures,
        sections=sections,
        examples=examples,
        markings=markings,
        trainings=trainings,
        config_text=yaml.safe_dump(
            config.model_dump(mode="json", exclude_none=True), sort_keys=False, allow_unicode=True
        ),
        versions={"Python": platform.python_version()}
        | {package: version(package) for package in _PACKAGES}
        | revisions,
    )
