"""File formats, as people and spreadsheets save them."""

import csv
import json
import subprocess
import sys

import pyarrow
import pyarrow.parquet
import pytest
from hypothesis import given
from hypothesis import strategies as st

from modelshield.errors import InputError
from modelshield.records.pairs import Pair, read_answers, read_questions, read_texts
from modelshield.records.tables import MAX_FILE_BYTES, MAX_TEXT_CHARACTERS

PAIRS = [Pair("Why, then?", 'It is "so";\nyes.'), Pair("NA", "007"), Pair("猫\u2028狗", "null")]
ROWS = [{"question": pair.question, "answer": pair.answer} for pair in PAIRS]
LINES = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in ROWS)
TABLE = 'question|answer\n"Why, then?"|"It is ""so"";\nyes."\nNA|007\n猫\u2028狗|null\n'
CSV = TABLE.replace("|", ",")

SAME = {
    "lines.jsonl": LINES,
    "lines.json": LINES,
    "blank.JSONL": "\n" + LINES.replace("}\n", "} \n\n{}\n"),
    "array.json": json.dumps(ROWS, indent=2),
    "array.jsonl": json.dumps(ROWS),
    "indented.json": "\n".join(json.dumps(row, indent=2) for row in ROWS),
    "plain.csv": CSV,
    "plain.tsv": TABLE.replace("|", "\t"),
    "tabs.csv": TABLE.replace("|", "\t"),
    "semicolons.csv": TABLE.replace("|", ";"),
    "spaces.csv": TABLE.replace("|", " , ").replace("question", " QUESTION"),
    "blank.csv": "\n" + CSV.replace("007\n", "007\n\n,\n  \n"),
    "title.csv": "Answers of March\n\n" + CSV,
    "titles.csv": "Results;\nSaved on;Monday\n" + TABLE.replace("|", ";"),
    "known title.csv": "Output\n" + CSV,
    "trailing.csv": CSV.replace("answer", "answer,,").replace("007", "007,,"),
    "joined.csv": CSV.replace("NA", "question,answer\nNA"),
}


@pytest.fixture
def saved(tmp_path):
    def save(name, content):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.mark.parametrize("name", SAME)
def test_each_form_gives_the_same_pairs(saved, name):
    assert read_answers(saved(name, SAME[name])) == PAIRS
    assert read_answers(saved(name, "\ufeff" + SAME[name].replace("\n", "\r\n"))) == PAIRS


def test_parquet(tmp_path):
    path = tmp_path / "rows.parquet"
    rows = [row | {"image": b"\xff"} for row in ROWS]
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), path)
    assert read_answers(path) == PAIRS
    with pytest.raises(InputError, match=r"row 1: no 'body' field: .*'answer', 'image'"):
        read_texts(path, "body")


def test_plain_lines(saved):
    path = saved("lines.txt", '\ufeff Why, then? \r\n\r\n"NA\n猫\u2028狗')
    assert read_texts(path) == ["Why, then?", '"NA', "猫\u2028狗"]
    assert read_questions(path) == [Pair("Why, then?"), Pair('"NA'), Pair("猫\u2028狗")]


def test_an_array_of_strings_holds_questions(saved):
    assert read_questions(saved("a.json", '["Why?", "How?"]')) == [Pair("Why?"), Pair("How?")]


def test_a_number_is_read_as_it_was_written(saved):
    numbers = ["42", "1.50", "1e3", "123456789012345678901234567890"]
    lines = "".join(f'{{"question": "Sum?", "answer": {number}}}\n' for number in numbers)
    assert [pair.answer for pair in read_answers(saved("a.jsonl", lines))] == numbers


def test_a_value_is_not_taken_for_the_header(saved):
    path = saved("a.csv", 'id,question\n1,prompt\n2,"Order these:\ninput,output,context"\n')
    assert read_questions(path) == [Pair("prompt"), Pair("Order these:\ninput,output,context")]
    with pytest.raises(InputError, match="found the fields 'q', 'kind'"):
        read_questions(saved("b.csv", "q,kind\nWhy?,question\nGo.,order\n"))


@given(st.lists(st.text('ab ,;\t"\n'), min_size=1, max_size=4), st.sampled_from(",;\t"))
def test_whatever_a_csv_writer_saves_is_read_back(tmp_path_factory, answers, delimiter):
    path = tmp_path_factory.getbasetemp() / "written.csv"
    with path.open("w", newline="") as file:
        rows = [("question", "answer"), *(("Why?", answer) for answer in answers)]
        csv.writer(file, delimiter=delimiter).writerows(rows)
    assert read_answers(path) == [Pair("Why?", answer.strip()) for answer in answers]


ROW = '{"question": "Why?", "answer": "So."}'
LONG = "x" * (MAX_TEXT_CHARACTERS + 1)
REFUSED = {
    "empty.jsonl": ("", "it is empty"),
    "blank.txt": ("\n \n", "it is empty"),
    "header.csv": ("question,answer\n", "only a header"),
    "nothing.csv": ("", "it is empty"),
    "nothing.json": ("[]", "it is empty"),
    "latin.txt": (b"Why?\n" * 5000 + b"caf\xe9?\n", "line 5001: this is not UTF-8"),
    "latin.json": (b'[\n"Why?",\n"caf\xe9?"]', "line 3: this is not UTF-8"),
    "wide.csv": (CSV.encode("utf-16"), "line 1: this is not UTF-8"),
    "wide.txt": ("Why?".encode("utf-16-le"), "line 1: this is not UTF-8"),
    "cut.jsonl": (f"{ROW}\n\n{ROW[:-5]}", "line 3: broken JSON"),
    "cut.json": (f"[\n{ROW},\n{ROW}\n", "line 3: broken JSON"),
    "comma.json": (f"[\n{ROW}\n{ROW}\n]", "line 3: broken JSON"),
    "deep.json": ("[" * 100_000, "line 1: broken JSON"),
    "half.jsonl": (f'{ROW}\n{{"question": "a \\ud83d"}}', "line 2: .*surrogate"),
    "half.json": (f'[{ROW},\n{{"question": "a \\ud83d and more"}}]', "line 2: .*surrogate"),
    "number.json": (f"[\n{ROW},\n\n  7\n]", "line 4: a row must be"),
    "more.csv": (
        'question,answer\na,"b\nc"\nWhy, then?,So.\n',
        "line 4: .*2 columns and this row has 3",
    ),
    "fewer.csv": ("question,answer\nWhy?\n", "line 2: .*2 columns and this row has 1"),
    "open.csv": ('question,answer\na,b\nc,"d\ne,f\n', "line 3: a quote is not closed"),
    "swallow.csv": ('question,answer\na,"b\nc,"d"\n', "line 2: a quote is not closed"),
    "twice.csv": ("question,answer,answer\na,b,c\n", "line 1: two columns are named 'answer'"),
    "json.txt": (ROW, "line 1: this looks like JSON or a table"),
    "table.txt": ("question\tanswer\na\tb\n", "line 1: this looks like JSON or a table"),
    "text.parquet": (CSV, "cannot be read as Parquet"),
    "long.txt": (f"Why?\n{LONG}\n", "line 2: .*limit"),
    "long.csv": (f"question\n{LONG}\n", "line 2: .*limit"),
    "long.jsonl": (f'{ROW}\n{{"question": "{LONG}"}}', "line 2: .*limit"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_what_cannot_be_read_is_named_with_its_line_and_cause(saved, name):
    content, message = REFUSED[name]
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        read_questions(saved(name, content))


@pytest.mark.parametrize("name", ["a.txt", "a.csv"])
def test_a_text_at_the_limit_is_read(saved, name):
    assert read_texts(saved(name, f"text\n{LONG[1:]}\n"))[-1] == LONG[1:]


def test_plain_lines_hold_no_answers(saved):
    with pytest.raises(InputError, match="no answer field: found plain text"):
        read_answers(saved("a.txt", "So.\n"))


def test_paths_that_are_not_readable_files(tmp_path):
    with pytest.raises(InputError, match=r"gone\.csv: No such file"):
        read_questions(tmp_path / "gone.csv")
    with pytest.raises(InputError, match="this is a folder"):
        read_questions(tmp_path)
    with (tmp_path / "huge.json").open("wb") as sparse:
        sparse.truncate(MAX_FILE_BYTES + 1)
    with pytest.raises(InputError, match="over the limit of 2,000,000,000 bytes"):
        read_questions(tmp_path / "huge.json")


def test_reading_text_imports_no_heavy_library(saved):
    code = (
        "import pathlib, sys; from modelshield.records.pairs import read_answers;"
        "read_answers(pathlib.Path(sys.argv[1]));"
        "assert not {'pandas', 'pyarrow', 'torch'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code, saved("a.csv", CSV)], check=True)
