"""The answers that others are held against."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from modelshield.records import jsonl
from modelshield.records.pairs import Pair
from modelshield.streams import digest

DATA_SET = "the data set's answers"
UNMARKED = "the victim's unmarked answers"


@dataclass(frozen=True)
class Reference:
    name: str
    # By question.
    answers: dict[str, str]


def read_reference(questions: Path, unmarked: Path) -> Reference:
    """The data set's answers if it has any, and otherwise the victim's unmarked ones."""
    if given := _answers(questions):
        return Reference(DATA_SET, given)
    return Reference(UNMARKED, _answers(unmarked))


def first_answers(path: Path) -> dict[str, str]:
    """By question, in the file's order."""
    answers: dict[str, str] = {}
    for pair in jsonl.read(path, Pair):
        answers.setdefault(pair.question, pair.answer or "")
    return answers


def some_questions(questions: Iterable[str], most: int) -> list[str]:
    """A sample that is the same for every ledger and model, whatever the order of the file."""
    return sorted(questions, key=digest)[:most]


def _answers(path: Path) -> dict[str, str]:
    return {question: answer for question, answer in first_answers(path).items() if answer}
