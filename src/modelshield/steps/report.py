"""Gather the results into the page."""

from pathlib import Path

from pydantic import Json

from modelshield.config import Config
from modelshield.detection.findings import ChosenThreshold
from modelshield.files import atomic
from modelshield.models.tuning.settings import TrainingRecord
from modelshield.plan import Plan, Suspect
from modelshield.records import jsonl
from modelshield.records.ledger import Row, read_ledger
from modelshield.records.pairs import Pair
from modelshield.report.page import Example, Marking, Picture, render_page
from modelshield.report.section import Section
from modelshield.report.study import Case, by_kind, by_setting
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
    cases = read_cases(plan, results)
    ledgers = {suspect.ledger_key: suspect for suspect in plan.suspects}
    students = dict.fromkeys(s.student_key for s in plan.suspects if s.trained)
    page = render_page(
        config,
        cases,
        pictures={
            name: Picture((results / f"figures/{name}.svg").read_bytes(), caption)
            for name, caption in captions.items()
            if cases
        },
        sections=[jsonl.read_one(path, Section) for path in sections],
        examples={title: _examples(results, group) for title, group in by_setting(cases).items()},
        markings={key: _marking(results, suspect) for key, suspect in ledgers.items()},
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


def _ledger(results: Path, suspect: Suspect) -> list[Row]:
    return read_ledger(results / f"ledgers/{suspect.ledger_key}.jsonl")


def _examples(results: Path, cases: list[Case]) -> list[Example]:
    examples = [Example(row, {}) for row in _ledger(results, cases[0].suspect)[:_EXAMPLES]]
    for name, (first_repeat, *_) in by_kind(cases).items():
        pairs = jsonl.read(results / f"answers/{first_repeat.suspect.answers_key}.jsonl", Pair)
        for example in examples:
            answers = (pair.answer for pair in pairs if pair.question == example.row.question)
            example.answers[name] = next(answers, None) or ""
    return examples


def _marking(results: Path, suspect: Suspect) -> Marking:
    rows = _ledger(results, suspect)
    return Marking(
        questions=len(jsonl.read(results / f"questions/{suspect.dataset}.jsonl", Pair)),
        answered=len(rows),
        redrawn=sum(row.redrawn for row in rows),
        unmarked=sum(row.unmarked for row in rows),
        threshold=jsonl.read_one(
            results / f"thresholds/{suspect.ledger_key}.json", ChosenThreshold
        ),
    )
