"""The report: one page that needs no other file and no network."""

import math
import platform
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version

import yaml

from modelshield.config import Config
from modelshield.evaluation.reference import UNMARKED
from modelshield.models.tuning.settings import TrainingRecord
from modelshield.records.ledger import Row
from modelshield.report.highlight import highlight
from modelshield.report.ledgers import Ledgers
from modelshield.report.section import Section, svg_address
from modelshield.report.spread import Spread, spread
from modelshield.report.study import Case, Setting, grouped
from modelshield.report.templates import fill
from modelshield.schemes.self_watermark import INSTRUCTIONS

_PACKAGES = [
    *("modelshield", "snakemake", "torch", "transformers", "trl", "peft", "numpy", "scipy"),
    *("rouge-score", "sacrebleu", "torchmetrics"),
]


@dataclass(frozen=True)
class Picture:
    # Of the setting that it shows. Empty when it shows them all.
    title: str
    svg: bytes

    @property
    def address(self) -> str:
        return svg_address(self.svg)


@dataclass(frozen=True)
class Example:
    row: Row
    # By the suspect's name.
    answers: dict[str, str]


def render_page(
    config: Config,
    settings: list[Setting],
    *,
    pictures: dict[str, list[Picture]],
    captions: dict[str, str],
    sections: list[Section],
    examples: dict[str, list[Example]],
    ledgers: list[Ledgers],
    trainings: dict[str, TrainingRecord],
    revisions: dict[str, str],
) -> str:
    cases = [case for setting in settings for case in setting.cases]
    return fill(
        "experiment.html",
        highlight=highlight,
        config=config,
        cases=cases,
        settings=settings,
        missed=_mistakes([case for case in cases if case.guilty]),
        wronged=_mistakes([case for case in cases if case.guilty is False]),
        log10_paper_alpha=math.log10(config.detection.paper_alpha),
        pictures=pictures,
        captions=captions,
        sections=sections,
        examples=examples,
        ledgers=ledgers,
        instructions=INSTRUCTIONS,
        thieves_p=partial(_thieves_p, settings),
        unmarked_reference=UNMARKED,
        trainings=trainings,
        config_text=yaml.safe_dump(
            config.model_dump(mode="json", exclude_none=True), sort_keys=False, allow_unicode=True
        ),
        versions={"Python": platform.python_version()}
        | {package: version(package) for package in _PACKAGES}
        | revisions,
    )


def _thieves_p(settings: list[Setting], ledger: Ledgers) -> Spread | None:
    return spread(
        case.finding.log10_p
        for setting in settings
        for case in (setting.thief.cases if setting.thief else ())
        if (case.suspect.dataset, case.suspect.scheme) == (ledger.dataset, ledger.source)
    )


def _mistakes(cases: list[Case]) -> list[tuple[str, int, int]]:
    """The suspects with wrong verdicts, over all settings: how many, of how many. Worst first."""
    tallies = [
        (name, sum(case.accused != case.guilty for case in group), len(group))
        for name, group in grouped(cases, lambda case: case.name).items()
    ]
    return sorted((tally for tally in tallies if tally[1]), key=lambda tally: -tally[1] / tally[2])
