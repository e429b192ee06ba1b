"""Reading the texts to test, with their questions where the file has them."""

from pathlib import Path

from modelshield.errors import InputError
from modelshield.records import fields
from modelshield.records.fields import Wanted
from modelshield.records.pairs import Columns, read_answers, read_texts
from modelshield.records.tables import read_rows
from modelshield.schemes import Passage


def read_passages(path: Path, columns: Columns, client: str) -> list[Passage]:
    how = "name the one to read with --{}-column"
    question = Wanted("question", fields.QUESTIONS, columns.question, how.format("question"))
    text = Wanted("text", fields.HUMAN_TEXTS[:1], columns.answer, how.format("text"))
    names = fields.field_names(question, text)
    rows = (row for _, row in read_rows(path, lambda name: fields.fold(name) in names))
    # Of all rows: to overlook a question would let its echo count as evidence.
    keys = list({key: None for row in rows if not isinstance(row, str) for key in row})
    named = text.find(keys) or columns.answer
    if columns.question or question.find([key for key in keys if key != named]):
        pairs = read_answers(path, Columns(question=columns.question, answer=named))
        if not any(pair.answer for pair in pairs):
            raise InputError(f"{path}: there are no texts in it")
        return [Passage(pair.answer, pair.question, client) for pair in pairs if pair.answer]
    return [Passage(text, client=client) for text in read_texts(path, columns.answer)]
