"""Field conventions: the same question and answer come out of each."""

import json

import pytest

from modelshield.errors import InputError
from modelshield.records.pairs import (
    Columns,
    Pair,
    pairs_from_rows,
    read_answers,
    read_questions,
    read_texts,
)

QUESTION = "Translate this.\n\nGood morning"
ANSWER = "Bonjour"


def user(content):
    return {"role": "user", "content": content}


def assistant(content):
    return {"role": "assistant", "content": content}


@pytest.fixture
def saved(tmp_path):
    def save(*rows):
        path = tmp_path / "rows.jsonl"
        path.write_text("".join(json.dumps(row) + "\n" for row in rows))
        return path

    return save


CONVENTIONS = {
    "plain": {"question": QUESTION, "answer": ANSWER, "context": "not part of it"},
    "untidy": {" Question ": " Translate this.\r\n\r\nGood morning\n", "ANSWER": " Bonjour "},
    "completion": {"prompt": QUESTION, "completion": ANSWER},
    "response": {"prompt": QUESTION, "response": ANSWER},
    "input": {"input": QUESTION, "output": ANSWER},
    "alpaca": {"instruction": "Translate this. ", "input": "Good morning", "output": ANSWER},
    "alpaca, no input": {"instruction": QUESTION, "input": "", "output": ANSWER, "history": []},
    "dolly": {"instruction": "Translate this.", "context": "Good morning", "response": ANSWER},
    "sharegpt": {
        "conversations": [{"from": "human", "value": QUESTION}, {"from": "gpt", "value": ANSWER}]
    },
    "chat": {
        "messages": [
            {"role": "system", "content": "Be brief."},
            user(QUESTION),
            assistant(ANSWER),
            user("You said Bonjour. Again?"),
            assistant("Salut"),
        ]
    },
    "parts": {
        "messages": [
            user([{"type": "text", "text": QUESTION}, {"type": "image_url", "image_url": {}}]),
            assistant([{"type": "reasoning", "value": "Hm."}, {"type": "text", "value": ANSWER}]),
        ]
    },
    "chat as text": {"messages": json.dumps([user(QUESTION), assistant(ANSWER)])},
    "chat completion": {"prompt": [user(QUESTION)], "completion": [assistant(ANSWER)]},
    "chat and response": {"messages": [user(QUESTION)], "response": ANSWER},
}


@pytest.mark.parametrize("row", CONVENTIONS.values(), ids=CONVENTIONS)
def test_each_convention_gives_the_same_pair(saved, row):
    expected = [Pair(QUESTION, ANSWER)]
    assert read_questions(saved(row)) == expected
    assert read_answers(saved(row)) == expected
    assert pairs_from_rows([row], "owner/data") == expected


def test_hc3_gives_a_human_reference_and_the_models_answers(saved):
    path = saved({"question": "Why?", "human_answers": ["a", "b"], "chatgpt_answers": ["c", "d"]})
    assert read_questions(path) == [Pair("Why?", "a")]
    assert read_answers(path) == [Pair("Why?", "c"), Pair("Why?", "d")]
    assert read_texts(path) == ["a", "b"]


def test_a_list_in_a_cell_must_be_json(saved):
    assert read_texts(saved({"human_answers": '["a", "b"]'})) == ["a", "b"]
    with pytest.raises(InputError, match="line 1: 'human_answers' must hold a list"):
        read_texts(saved({"human_answers": "['a' 'b']"}))


def test_named_columns_settle_what_is_ambiguous(saved):
    path = saved({"question": "Why?", "answer": "a", "response": "b", "My Query": "为什么？"})
    with pytest.raises(InputError, match=r"line 1: each of 'answer', 'response'.*--answer-column"):
        read_answers(path)
    columns = Columns(question="my_query", answer="Response")
    assert read_answers(path, columns) == [Pair("为什么？", "b")]


def test_naming_the_instruction_keeps_its_input(saved):
    path = saved(CONVENTIONS["alpaca"] | {"prompt": "### Instruction"})
    assert read_questions(path, Columns(question="instruction")) == [Pair(QUESTION, ANSWER)]


def test_a_misspelt_column_is_an_error_even_where_answers_are_optional(saved):
    with pytest.raises(InputError, match="no 'anser' field: found the fields 'question', 'answer'"):
        read_questions(saved({"question": "Why?", "answer": "a"}), Columns(answer="anser"))


def test_empty_answers_are_kept_and_null_ones_counted(saved, caplog):
    path = saved(
        {"question": "left out"},
        {"question": "empty", "answer": ""},
        {"question": "null", "answer": None},
        {"messages": [user("tool call"), assistant(None)]},
    )
    assert read_answers(path) == [Pair("empty", "")]
    assert caplog.messages == [f"{path}: skipped 3 of 4 rows for having no answer"]
    assert [pair.answer for pair in read_questions(path)] == [None] * 4


@pytest.mark.parametrize(
    "row",
    [
        {"messages": [assistant("A served reply."), user("Go on."), assistant("Echo")]},
        {"messages": [user("First"), user("A served reply."), assistant("Echo")]},
        {"messages": [user("First"), assistant("A served reply."), user("On.")], "answer": "Echo"},
        {"instruction": "Go on.", "output": "Echo", "history": [["First", "A served reply."]]},
    ],
)
def test_answers_to_later_turns_are_never_returned(saved, row):
    path = saved({"question": "Why?", "answer": "a"}, row)
    assert read_answers(path) == [Pair("Why?", "a")]
    assert {pair.question for pair in read_questions(path)} <= {"Why?", "First"}


def test_a_named_answer_is_never_replaced_by_the_conversations_reply(saved):
    turns = [user("Why?"), assistant("The victim's.")]
    path = saved({"messages": turns, "guess": "The suspect's."}, {"messages": turns})
    assert read_answers(path, Columns(answer="guess")) == [Pair("Why?", "The suspect's.")]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"question": "Why?", "id": 1}, "no answer field: found the fields 'question', 'id'"),
        ({"q": "Why?", "answer": "a"}, "line 1: no question field: found the fields 'q', 'answer'"),
        ({"question": "Why?", "answer": None}, "no row has an answer"),
        ({"question": " ", "answer": "a"}, r"line 1: the question \('question'\) is empty"),
        ({"question": "a", "Question": "b"}, "each of 'question', 'Question' could be"),
        ({"instruction": "a", "input": "b", "context": "c"}, "each of 'input', 'context'"),
        ({"question": "Why?", "answer": {"text": "a"}}, "line 1: expected text but found an obj"),
        ({"messages": [{"content": "Why?"}]}, "line 1: each message of a conversation needs"),
        ({"messages": [user("a"), assistant("b")], "answer": "c"}, "hold different answers"),
        ({"messages": [{"role": "client", "content": "Why?"}]}, "line 1: unknown role 'client'"),
        ({"messages": [assistant("Hello")]}, "no conversation in it starts with a user's text"),
    ],
)
def test_unclear_rows_are_refused(saved, row, message):
    with pytest.raises(InputError, match=message):
        read_answers(saved(row))


def test_rows_of_a_data_set_are_named_in_errors():
    rows = [{"question": "Why?", "answer": float("nan")}, {"question": "\ud83d", "answer": "a"}]
    assert pairs_from_rows(rows[:1], "owner/data") == [Pair("Why?")]
    with pytest.raises(InputError, match="owner/data, row 2: a text has a lone surrogate"):
        pairs_from_rows(rows, "owner/data")


def test_texts_come_from_the_usual_or_the_named_column(saved):
    path = saved({"Text": " one ", "title": "two"}, {"Text": "", "title": "three"})
    assert read_texts(path) == ["one"]
    assert read_texts(path, "title") == ["two", "three"]
    with pytest.raises(InputError, match="no 'body' field: found the fields 'Text', 'title'"):
        read_texts(path, "body")
