"""Questions, answers and texts from the files that users bring. docs/files.md has the rules."""

import logging
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import TypeVar

import msgspec

from modelshield.errors import InputError
from modelshield.records import fields
from modelshield.records.fields import Layout, Wanted
from modelshield.records.tables import UTF8, Row, read_rows
from modelshield.records.texts import text_of
from modelshield.settings import Settings

log = logging.getLogger(__name__)

T = TypeVar("T")
PlacedRows = Iterable[tuple[str, Row]]


class Pair(msgspec.Struct):
    question: str
    answer: str | None = None


class Columns(Settings):
    """The names of the fields to read, where they are not the usual ones."""

    question: str | None = None
    answer: str | None = None


USUAL_COLUMNS = Columns()


def read_questions(path: Path, columns: Columns = USUAL_COLUMNS) -> list[Pair]:
    """Read one pair a row, with the row's reference answer if it has one."""
    wanted = _wanted(columns, fields.REFERENCE_ANSWERS)
    return _questions(_rows(path, *wanted), str(path), *wanted)


def pairs_from_rows(
    rows: Iterable[Mapping[str, object]], source: str, columns: Columns = USUAL_COLUMNS
) -> list[Pair]:
    """Do as `read_questions` does, with the rows of the data set that is called `source`."""
    placed = ((f"{source}, row {number}", row) for number, row in enumerate(rows, 1))
    return _questions(placed, source, *_wanted(columns, fields.REFERENCE_ANSWERS))


def read_answers(path: Path, columns: Columns = USUAL_COLUMNS) -> list[Pair]:
    """Read a model's answers, one pair each. An empty answer is one, and a null is not."""
    wanted = _wanted(columns, fields.MODEL_ANSWERS)
    rows = _exchanges(_rows(path, *wanted), str(path), *wanted, needs_answers=True)
    pairs = [Pair(question, answer) for question, answers in rows for answer in answers]
    if not pairs:
        raise InputError(f"{path}: no row has an answer")
    if unanswered := sum(not answers for _, answers in rows):
        log.warning("%s: skipped %d of %d rows for having no answer", path, unanswered, len(rows))
    return pairs


def read_texts(path: Path, column: str | int | None = None, encoding: str = UTF8) -> list[str]:
    """Read a corpus, leaving out empty texts. A numbered column is of a table without a header."""
    has_header = not isinstance(column, int)
    how = (
        "name the `column` to read or, if the table has no header, give its number"
        if has_header
        else "correct `column`, or remove any title above the rows"
    )
    wanted = Wanted("text", fields.HUMAN_TEXTS, None if column is None else str(column), how)
    rows = _rows(path, wanted, encoding=encoding, has_header=has_header)
    find = cache(wanted.find)

    def read(row: Row) -> list[str]:
        if isinstance(row, str) and column is None:
            return [text_of(row) or ""]
        if isinstance(row, str) or (key := find(_keys(row))) is None:
            raise InputError(wanted.missing(_keys(row)))
        return fields.read_field(row, key)

    texts = [text for texts in _each(rows, read) for text in texts if text]
    if not texts:
        raise InputError(f"{path}: there are no texts in it")
    return texts


def _wanted(columns: Columns, answers: fields.Ranks) -> tuple[Wanted, Wanted]:
    how = "name the one to read with --{0}-column, or under `columns` in the config"
    return (
        Wanted("question", fields.QUESTIONS, columns.question, how.format("question")),
        Wanted("answer", answers, columns.answer, how.format("answer")),
    )


def _rows(path: Path, *wanted: Wanted, encoding: str = UTF8, has_header: bool = True) -> PlacedRows:
    names = fields.field_names(*wanted)
    return read_rows(path, lambda name: fields.fold(name) in names, encoding, has_header)


def _questions(rows: PlacedRows, source: str, question: Wanted, answer: Wanted) -> list[Pair]:
    found = _exchanges(rows, source, question, answer, needs_answers=answer.named is not None)
    return [Pair(asked, next(filter(None, answers), None)) for asked, answers in found]


def _exchanges(
    rows: PlacedRows, source: str, question: Wanted, answer: Wanted, *, needs_answers: bool
) -> list[tuple[str, list[str]]]:
    """Return the question and the answers of each row."""
    layouts: dict[tuple[str, ...], Layout] = {}

    def read(row: Row) -> tuple[str, list[str]] | None:
        keys = _keys(row)
        if not isinstance(row, str):
            if keys not in layouts:
                layouts[keys] = Layout(keys, question, answer)
            return layouts[keys].read(row)
        if question.named is not None or needs_answers:
            raise InputError((answer if needs_answers else question).missing(keys))
        return text_of(row) or "", []

    read_all = list(_each(rows, read))
    if not read_all:
        raise InputError(f"{source}: it is empty, or has only a header")
    found = [exchange for exchange in read_all if exchange is not None]
    if not found:
        raise InputError(f"{source}: no conversation in it starts with a user's text")
    # Some writers leave out a null, so only a field that no row has is missing.
    has_field = any(layout.answer is not None for layout in layouts.values())
    if needs_answers and not has_field and not any(answers for _, answers in found):
        raise InputError(f"{source}: {answer.missing(next(iter(layouts)))}")
    if skipped := len(read_all) - len(found):
        log.warning("%s: skipped %d rows that do not start with a user's text", source, skipped)
    return found


def _each(rows: PlacedRows, read: Callable[[Row], T]) -> Iterator[T]:
    """Read each row that is not blank, and add its place to any error."""
    for place, row in rows:
        values = [row] if isinstance(row, str) else row.values()
        if all(value is None or (isinstance(value, str) and not value.strip()) for value in values):
            continue
        try:
            yield read(row)
        except InputError as error:
            raise InputError(f"{place}: {error}") from error


def _keys(row: Row) -> tuple[str, ...]:
    return () if isinstance(row, str) else tuple(row)
