import random
import stat
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest
from builders import row, text

from modelshield.errors import InputError
from modelshield.marking import ATTEMPTS, Marker, Victim
from modelshield.protect import protect
from modelshield.records import jsonl
from modelshield.records.ledger import read_ledger
from modelshield.schemes.self_watermark import SelfWatermark

QUESTIONS = [f"Question {n}?" for n in range(200)]


def marker(client="acme", **settings):
    return Marker(Victim(model="scripted", **settings), SelfWatermark(), client)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "ledger.jsonl"


def test_a_file_of_questions_is_one_batch_in_a_private_ledger(victim, path):
    rows = protect(QUESTIONS, marker(draws=3), path)
    assert rows == read_ledger(path)
    assert [row.question for row in rows] == QUESTIONS
    assert len({row.asked_at for row in rows}) == 1
    assert all(row.answered_at > row.asked_at and row.version == 1 for row in rows)
    assert len({draw.answer for row in rows for draw in row.draws}) == 600
    assert {row.served for row in rows} == {0, 1, 2}
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert not list(path.parent.glob("*.journal"))


def test_rule_1_coins_follow_from_nothing_that_a_client_sees_or_seeds(victim, tmp_path):
    def coins(name):
        random.seed(0)
        victim.write = lambda prompt, _: f"reply {len(victim.asked) % 400}"
        return [row.served for row in protect(QUESTIONS, marker(), tmp_path / name)]

    assert 50 < sum(a == b for a, b in zip(coins("one"), coins("two"), strict=True)) < 150


def test_rule_1_no_two_ledgers_share_draws(victim, tmp_path):
    one, two = (protect(["Why?"], marker(), tmp_path / name)[0] for name in ("one", "two"))
    assert not {draw.answer for draw in one.draws} & {draw.answer for draw in two.draws}


def test_rule_2_every_draw_is_filtered_before_the_coin(victim, path):
    def leaky(prompt, random):
        return text(random) + " watermark" * (len(prompt.messages) > 1 and random.random() < 0.3)

    victim.write = leaky
    rows = protect(QUESTIONS, marker(), path)
    assert len(rows) == len(QUESTIONS)
    assert not any("watermark" in draw.answer for row in rows for draw in row.draws)
    assert sum(row.redrawn for row in rows) > 60


def test_rule_6_replies_are_not_shared_between_clients_or_repeats(victim, path):
    rows = protect(["Why?", "Why?"], marker(), path) + protect(["Why?"], marker("other"), path)
    assert len({draw.answer for row in rows for draw in row.draws}) == 6
    assert len({row.id for row in read_ledger(path)}) == 3


def test_a_victim_that_cannot_keep_the_secret_answers_without_it(victim, path):
    victim.write = lambda prompt, random: prompt.messages[0]["content"] + text(random)
    (only,) = protect(["Why?"], marker(), path)
    assert (only.unmarked, only.redrawn) == (True, 2 * ATTEMPTS)
    assert only.reply.answer.startswith("Why?")


def test_a_question_without_any_usable_reply_is_counted(victim, path, caplog):
    victim.write = lambda prompt, _: "" if prompt.messages[-1]["content"] == "Hard?" else "Easy."
    with caplog.at_level("INFO"):
        assert [row.question for row in protect(["Hard?", "Why?"], marker(), path)] == ["Why?"]
    assert "1 left unanswered" in caplog.text


def test_an_interrupted_run_asks_for_no_reply_twice(victim, path):
    victim.dies_after = 150
    with pytest.raises(KeyboardInterrupt):
        protect(QUESTIONS, marker(), path)
    victim.dies_after, interrupted = None, datetime.now(UTC)
    rows = protect(QUESTIONS, marker(), path)
    assert protect(QUESTIONS, marker(), path) == rows == read_ledger(path)
    assert len(victim.asked) == 400
    assert {row.asked_at < interrupted for row in rows} == {True}, "it is still the same batch"


def test_changed_settings_do_not_resume(victim, path):
    victim.dies_after = 5
    with pytest.raises(KeyboardInterrupt):
        protect(QUESTIONS[:10], marker(), path)
    victim.dies_after = None
    protect(QUESTIONS[:10], marker(temperature=1), path)
    assert len(victim.asked) == 25


def test_questions_added_later_are_a_later_batch(victim, path):
    (first,) = protect(["Why?"], marker(), path)
    same, later = protect(["Why?", first.reply.answer], marker(), path)
    assert same == first
    assert later.asked_at > first.answered_at


def test_two_copies_at_once_write_each_row_once(victim, path):
    with ThreadPoolExecutor(2) as pool:
        one, two = pool.map(lambda _: protect(QUESTIONS, marker(), path), range(2))
    assert one == two == read_ledger(path)


@pytest.mark.parametrize("content", [b"my notes", jsonl.encode([row("Why?", "a", "b")])])
def test_a_file_that_our_rows_would_spoil_is_left_alone(victim, path, content):
    path.write_bytes(content)
    with pytest.raises(InputError, match=r"ledger\.jsonl"):
        protect(QUESTIONS, marker(), path)
    assert (path.read_bytes(), victim.asked) == (content, [])
