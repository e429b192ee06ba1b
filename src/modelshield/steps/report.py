"""Gather the results into the page."""

from pathlib import Path

from pydantic import Json

from modelshield.config import Config
from modelshield.detection.findings import ChosenThreshold
from modelshield.evaluation.findings import read_victim_quality
from modelshield.evaluation.reference import first_answers
from modelshield.evaluation.subjects import ledger_keys
from modelshield.files import atomic
from modelshield.models.tuning.settings import TrainingRecord
from modelshield.plan import Plan
from modelshield.records import jsonl
from modelshield.records.ledger import read_ledger
from modelshield.report.ledgers import Ledgers, Marking, marking
from modelshield.report.page import Example, Picture, render_page
from modelshield.report.section import Section
from modelshield.report.study import Setting, grouped, settings_of
from modelshield.schemes.self_watermark import SelfWatermark
from modelshield.steps.cases import read_cases
from modelshield.steps.fetch_model import read_fetched

_EXAMPLES = 3


def run(
    config: Json[Config],
    results: Path,
    captions: Json[dict[str, str]],
    sections: Json[list[Path]],
    output: Path,
) -> None:
    plan = Plan(config)
    settings = settings_of(read_cases(plan, results))
    students = dict.fromkeys(s.student_key for s in plan.suspects if s.trained)
    page = render_page(
        config,
        settings,
        pictures={name: _pictures(results, name, settings) for name in captions},
        captions=captions,
        sections=[jsonl.read_one(path, Section) for path in sections],
        examples={setting.title: _examples(results, setting) for setting in settings},
        ledgers=_ledgers(results, plan),
        trainings={
            key: jsonl.read_one(results / f"students/{key}/training.json", TrainingRecord)
            for key in students
        },
        revisions={
            name: read_fetched(results / f"models/{key}.json").revision
            for key, name in plan.models.items()
        },
    )
    with atomic(output) as draft:
        draft.write_text(page, encoding="utf-8")


def _pictures(results: Path, figure: str, settings: list[Setting]) -> list[Picture]:
    """Without settings nothing was drawn, and the folder may hold an earlier config's figures."""
    titles = {figure: ""} | {f"{figure}@{setting.key}": setting.title for setting in settings}
    files = {title: results / f"figures/{name}.svg" for name, title in titles.items() if settings}
    return [Picture(title, file.read_bytes()) for title, file in files.items() if file.exists()]


def _examples(results: Path, setting: Setting) -> list[Example]:
    ledger_key = setting.cases[0].suspect.ledger_key
    answers = {
        kind.name: first_answers(results / f"answers/{kind.suspect.answers_key}.jsonl")
        for kind in setting.named
        if kind.suspect.ledger_key == ledger_key
    }
    return [
        Example(row, {name: answered.get(row.question, "") for name, answered in answers.items()})
        for row in read_ledger(results / f"ledgers/{ledger_key}.jsonl")[:_EXAMPLES]
    ]


def _ledgers(results: Path, plan: Plan) -> list[Ledgers]:
    judged = {suspect.ledger_key for suspect in plan.suspects}
    asked = {
        name: len(first_answers(results / f"questions/{name}.jsonl")) for name in plan.datasets
    }
    instructions = {
        title: scheme.instruction
        for title, scheme in plan.ledger_schemes.items()
        if isinstance(scheme, SelfWatermark)
    }

    def read(key: str, questions: int) -> Marking:
        threshold = results / f"thresholds/{key}.json"
        return marking(
            read_ledger(results / f"ledgers/{key}.jsonl"),
            questions,
            read_victim_quality(results, key),
            jsonl.read_one(threshold, ChosenThreshold) if key in judged else None,
        )

    repeats = grouped(ledger_keys(plan), lambda key: tuple(key.split("/")[::2]))
    return [
        Ledgers(dataset, source, instructions.get(source), [read(key, count) for key in keys])
        for name, count in asked.items()
        for (dataset, source), keys in repeats.items()
        if dataset == name
    ]
