"""What real servers do to requests and replies."""

import pytest
from remote.stand_in import capable, completion, error, prose, structured, wants_words

from modelshield.errors import InputError
from modelshield.marking import Victim
from modelshield.models.journaled import JournaledModel, open_model
from modelshield.probing import Probe, probe
from modelshield.records import jsonl
from modelshield.records.journal import Journal
from modelshield.records.ledger import read_ledger
from modelshield.records.pairs import Pair
from modelshield.schemes.self_watermark import SelfWatermark
from modelshield.steps import query_victim


def draws(ledger):
    return [draw for row in read_ledger(ledger) for draw in row.draws]


@pytest.mark.parametrize("wrapping", ["{}", "```json\n{}\n```", "Sure!\n```\n{}\n```\nEnjoy."])
def test_answer_and_words_come_in_one_reply(server, protect, ledger, wrapping):
    server.answer = lambda request: completion(wrapping.format(structured(request)))
    assert protect()[0] == 0
    assert {draw.answer for draw in draws(ledger)} == set(map(prose, server.requests))
    assert all(draw.words == draw.answer.split()[:1] for draw in draws(ledger))
    assert len({request["seed"] for request in server.requests}) == len(server.requests) == 20
    assert not any("n" in request for request in server.requests)


@pytest.mark.parametrize(
    "broken",
    [
        completion('{"answer": "The sky is'),
        completion('```json\n{"ans'),
        completion("```"),
        completion('Here: {"answ'),
        completion('{"answer": null, "watermark_words": []}'),
        completion('{"answer": " ", "watermark_words": []}'),
        completion('{"reply": "Blue"}'),
        completion('["Blue"]'),
        completion(None),
        (200, {"choices": []}),
        (200, b"<html>\xff"),
    ],
)
def test_a_broken_reply_is_counted_and_drawn_again(server, protect, ledger, broken):
    server.answer = lambda request: broken if wants_words(request) else capable(request)
    assert "20 structured replies were unusable" in protect()[1]
    assert [(row.redrawn, row.unmarked) for row in read_ledger(ledger)] == [(2, False)] * 10
    assert {draw.answer for draw in draws(ledger)} <= set(map(prose, server.requests))


def test_a_small_model_answers_in_prose_and_is_then_asked_for_its_words(server, protect, ledger):
    def small(request):
        if request["messages"][-1]["content"].startswith("Name the"):
            return completion("They are scatters, zebra and AZURE.")
        return completion("The azure sky scatters the", "length")

    server.answer = small
    protect()
    assert [(draw.answer, draw.words) for draw in draws(ledger)] == [
        ("The azure sky scatters the", ["scatters", "azure"])
    ] * 20
    assert not any("json" in str(request["messages"]).lower() for request in server.requests)


def test_a_server_that_ignores_the_temperature_is_pointed_out(server, protect):
    server.answer = lambda _: completion("Always the same.")
    assert "10 of 10 requests got equal twins" in protect()[1]


def test_structure_can_be_turned_off(server, protect):
    protect("--no-structured")
    assert not any(map(wants_words, server.requests))


def test_fields_that_a_server_refuses_are_left_out_from_then_on(server, protect, ledger):
    complaints = {
        "max_tokens": "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.",
        "temperature": "Unsupported value: 'temperature' does not support 0.8 with this model.",
        "generation_config": "Unknown parameter: 'generation_config'.",
        "top_k": "Unknown parameter: 'top_k'.",
        "response_format": "'response_format' of type 'json_schema' is not supported.",
    }

    def strict(request):
        wrong = [complaints[name] for name in complaints if name in request]
        return error(400, wrong[0]) if wrong else completion("Blue. Watermark words: blue")

    server.answer = strict
    protect("--concurrency", "1")
    assert (len(draws(ledger)), len(server.requests)) == (20, 25)
    assert server.requests[-1]["max_completion_tokens"] == 256


def test_a_question_that_is_too_long_does_not_end_the_run(server, protect, ledger):
    too_long = error(400, "Too long.", "context_length_exceeded")
    server.answer = lambda request: too_long if "3?" in str(request) else capable(request)
    status, said = protect()
    assert (status, len(read_ledger(ledger)), "1 left unanswered" in said) == (0, 9, True)


def test_null_content_is_no_answer_of_a_suspect_and_is_paid_for_once(server, tmp_path, caplog):
    server.answer = lambda request: completion(None if "Why?" in str(request) else " So. ")
    for _ in range(2):
        suspect = JournaledModel(server.url, Journal(tmp_path / "journal"), "suspect")
        assert probe(suspect, ["Why?", "How?"], Probe(), "stream") == [Pair("How?", "So.")]
    assert len(server.requests) == 2
    assert "1 of 2 replies had no content" in caplog.text


def test_a_url_without_a_name_means_the_only_model(server):
    assert open_model(server.base + "/", "victim").name == "small"
    server.models = ["small", "large"]
    with pytest.raises(InputError, match="lists 'large', 'small'"):
        open_model(server.base, "victim")


def test_the_workflow_needs_no_download_for_an_api(server, tmp_path, ledger):
    questions = tmp_path / "questions.jsonl"
    jsonl.write(questions, [Pair("Why?")])
    for _ in range(2):
        victim = Victim(model=server.url)
        query_victim.run(questions, victim, SelfWatermark(), "stream", tmp_path / "state", ledger)
    assert len(draws(ledger)) == len(server.requests) == 2
