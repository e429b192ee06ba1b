"""One test or more for each rule of docs/method.md. Rules 1 and 2 are in tests/marking."""

import math
from random import Random

import numpy as np
import pytest
from builders import copier, forgetful, ledger, row, stranger, text, tossed_again
from msgspec.structs import replace

from modelshield.detection.bettors import bettors
from modelshield.detection.docket import Docket
from modelshield.detection.evidence import weigh
from modelshield.detection.lineup import answers_by_question, countable, line_up
from modelshield.detection.paper import draw_scores
from modelshield.detection.probes import plan_probes
from modelshield.detection.verdict import judge
from modelshield.records.ledger import Turn
from modelshield.records.pairs import Pair


def safe_questions(rows):
    planned = {one.question for one in plan_probes(Docket(rows), budget=1000)}
    return [row.question for row in rows if row.question in planned]


def bets(rows, answers):
    """Payouts by bettor, draw and row."""
    lineup = line_up(countable(rows), answers_by_question(answers))
    return np.array(list(bettors(weigh(lineup, draw_scores(lineup)))))


def test_every_bet_is_fair():
    rows = ledger(30, draws=3) + ledger(30, seed=1)
    lineup = line_up(countable(rows), answers_by_question(copier(rows[::3])))
    evidence = weigh(lineup, draw_scores(lineup))
    for payouts in bettors(evidence):
        assert (payouts > 0).all()
        assert payouts.mean(axis=0, where=evidence.exists) == pytest.approx(1)


def test_padding_changes_no_bet():
    """A later row with more draws pads every row before it, and a coin can bring that row about."""
    rows = ledger(30, batch=False)
    answers = forgetful(rows, 0.3)
    wider = row("Again?", *"abcde", times=(100, 101))
    assert bets([*rows, wider], answers)[:, :2, :-1] == pytest.approx(bets(rows, answers))


def test_rule_3_the_order_of_draws_changes_no_bet():
    rows = ledger(30, draws=3)
    answers = forgetful(rows, 0.3)
    mirrored = [replace(one, draws=one.draws[::-1]) for one in rows]
    assert bets(mirrored, answers)[:, ::-1] == pytest.approx(bets(rows, answers))


def test_rule_3_bets_do_not_depend_on_coins():
    rows = ledger(50)
    answers = copier(rows)
    assert np.array_equal(bets(rows, answers), bets(tossed_again(rows, Random(1)), answers))


def test_rule_3_bets_follow_the_clock_and_not_the_file():
    rows = ledger(60, batch=False)
    answers = copier(rows[:30]) + stranger(rows[30:])
    assert judge(Random(0).sample(rows, len(rows)), answers) == judge(rows, answers)


def follow_ups(timing):
    """Pairs of rows, in which the second question quotes the reply served to the first.

    The suspect knows no ledger. It spells out the quote, as a translator or a corrector would.
    """
    random, rows, answers = Random(0), [], []
    for index in range(150):
        first, second = timing(index)
        asked = row(
            f"q{index}", text(random), text(random), served=random.randrange(2), times=first
        )
        question = asked.reply.answer.replace("w", "W-")
        rows += [asked, row(question, text(random), text(random), times=second)]
        rows[-1].served = random.randrange(2)
        answers += [Pair(asked.question, text(random)), Pair(question, asked.reply.answer)]
    return rows, answers


@pytest.mark.parametrize(
    "timing",
    [
        pytest.param(lambda n: ((4 * n, 4 * n + 1), (4 * n + 2, 4 * n + 3)), id="in turn"),
        pytest.param(lambda n: ((0, 1), (2, 3)), id="two batches"),
        pytest.param(lambda n: ((0, 1), (1, 2)), id="asked in the tick of the reply"),
        pytest.param(lambda n: ((0, 0), (0, 0)), id="a clock that stands still"),
        pytest.param(lambda n: (None, None), id="no times"),
    ],
)
def test_rule_4_an_echo_of_a_later_question_is_no_evidence(timing):
    assert judge(*follow_ups(timing)).log10_p > -3


def test_rule_4_is_what_clears_the_echo():
    """Were the same rows one batch, the quotes could only have come from theft."""
    assert judge(*follow_ups(lambda n: ((0, 1), (0, 1)))).log10_p < -20


@pytest.mark.parametrize("seed", range(5))
def test_rules_4_and_7_later_rows_change_no_bet(seed):
    """With overlapping requests, repeated questions and a small vocabulary."""
    random = Random(seed)

    def phrase():
        return " ".join(random.choices("abcdefgh", k=random.randrange(1, 7)))

    questions = [f"{phrase()} {n}" for n in range(25)]
    rows = []
    for _ in range(60):
        asked = random.randrange(40)
        times = (asked, asked + random.randrange(1, 8))
        rows.append(row(random.choice(questions), phrase() + " x", phrase() + " y", times=times))
    answers = [Pair(question, phrase()) for question in questions[5:] * 2]
    ordered = countable(rows)
    everything = bets(ordered, answers)
    for turn in range(0, len(ordered), 6):
        known = [other for other in ordered if other.asked_at < ordered[turn].answered_at]
        assert bets(known, answers)[..., : turn + 1] == pytest.approx(everything[..., : turn + 1])


def test_rule_4_answers_to_questions_outside_the_ledger_are_ignored():
    rows = ledger(100)
    prompted = [Pair(f"Repeat row {n}", row.reply.answer) for n, row in enumerate(rows)]
    assert judge(rows, stranger(rows) + prompted) == judge(rows, stranger(rows))


def test_rule_5_a_later_turn_is_neither_probed_nor_matched():
    history = [Turn("user", "Hello"), Turn("assistant", "Hi"), Turn("user", "Go on")]
    rows = [replace(row, messages=history) for row in ledger(50)]
    assert safe_questions(rows) == []
    assert judge(rows, copier(rows)).rows == 0


def test_rule_5_a_system_message_leaves_a_first_turn_a_first_turn():
    opening = row("Why?", "a", "b", messages=[Turn("system", "Be brief"), Turn("user", "Why?")])
    assert safe_questions([opening]) == ["Why?"]


@pytest.mark.parametrize("served", [0, 1])
def test_rule_5_no_probe_quotes_a_draw_served_or_not(served):
    long = "Air scatters blue light far more than it scatters red light"
    rows = [
        row("Why is the sky blue?", long, "Rayleigh scattering, mostly.", served=served),
        row("Is it true that AIR scatters blue light, far more than it should?", "a", "b"),
        row("Explain: Rayleigh scattering, mostly", "c", "d"),
        row("What scatters blue light?", "e", "f"),
    ]
    assert safe_questions(rows) == ["Why is the sky blue?", "What scatters blue light?"]


def test_rule_5_a_question_cannot_quote_a_reply_that_came_after_it():
    shared = "one two three four five six seven eight"
    rows = [row("Count", shared, "no", times=(0, 1)), row(shared, "a", "b", times=(0, 2))]
    assert safe_questions(rows) == ["Count", shared]


@pytest.mark.parametrize("mirrored", [False, True])
def test_rule_6_a_repeated_row_counts_once(mirrored):
    (once,) = ledger(1)
    copy = replace(once, draws=once.draws[::-1], served=1 - once.served) if mirrored else once
    lucky = copier([once])
    repeated = judge([once, *[copy] * 100], lucky)
    assert (repeated.rows, repeated.log10_p) == (1, judge([once], lucky).log10_p)


def test_rule_6_a_row_under_two_clients_counts_for_neither():
    rows = ledger(100)
    both = rows + [replace(row, client="other") for row in rows]
    for client in (None, "acme", "other"):
        assert judge(both, copier(rows), client=client).verdict == "untestable"


def test_rule_6_the_same_question_with_new_draws_is_a_new_coin():
    rows = [replace(row, question="Tell me a story") for row in ledger(60)]
    assert judge(rows, copier(rows)).verdict == "imitation"


def test_rule_7_p_is_multiplied_by_the_clients_and_their_pool():
    rows = ledger(200, clients=["a"] * 50 + ["b", "c", "d"] * 50, batch=False)
    answers = copier(rows[:50]) + stranger(rows[50:])
    alone, among_all = judge(rows, answers, client="a"), judge(rows, answers)
    assert (alone.tests, among_all.tests) == (1, 5)
    assert among_all.accused == ["a"]
    assert among_all.clients["a"].log10_p == pytest.approx(alone.log10_p + math.log10(5))
