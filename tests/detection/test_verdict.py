import math
from random import Random

import pytest
from builders import copier, forgetful, ledger, row, stranger
from msgspec.structs import replace

from modelshield.detection.verdict import judge
from modelshield.records.ledger import Draw
from modelshield.records.pairs import Pair


def test_a_copier_gives_nearly_a_bit_a_row_and_p_does_not_underflow():
    rows = ledger(1500)
    verdict = judge(rows, copier(rows))
    assert (verdict.verdict, verdict.client, verdict.rows) == ("imitation", "acme", 1500)
    assert -1500 * math.log10(2) < verdict.log10_p < -440


def test_a_stranger_is_not_accused():
    rows = ledger(400)
    verdict = judge(rows, stranger(rows))
    assert (verdict.verdict, verdict.client, verdict.accused) == ("no evidence", None, [])


@pytest.mark.parametrize("stolen", [slice(None, None, 10), slice(-100, None)])
def test_a_thief_of_a_tenth_is_caught(stolen):
    rows = ledger(1000)
    answers = stranger(rows)
    answers[stolen] = copier(rows[stolen])
    assert judge(rows, answers).verdict == "imitation"


def test_answers_to_other_questions_of_a_batch_are_evidence():
    rows = ledger(200)
    muddled = [Pair(a.question, b.reply.answer) for a, b in zip(rows, rows[::-1], strict=True)]
    assert judge(rows, muddled).log10_p < -40


def test_watermark_words_are_evidence():
    """The draws have the same words and no n-gram of the answers; only their lists differ."""
    random = Random(0)
    rows = [
        row(
            f"q{n}",
            Draw(f"red{n} and blue{n}", [f"red{n}"]),
            Draw(f"blue{n} and red{n}", [f"blue{n}"]),
            served=random.randrange(2),
        )
        for n in range(60)
    ]
    assert judge(rows, [Pair(r.question, r.reply.words[0]) for r in rows]).verdict == "imitation"


def test_the_order_and_spacing_of_answers_change_nothing():
    rows = ledger(100)
    answers = forgetful(rows, 0.2) + forgetful(rows[:50], 0.2, seed=1)
    untidy = [Pair(f" {pair.question.replace(' ', '  ')}\n", pair.answer) for pair in answers[::-1]]
    assert judge(rows, untidy).log10_p == pytest.approx(judge(rows, answers).log10_p)


def test_rows_counts_only_those_with_an_answer():
    rows = ledger(400)
    verdict = judge(rows, copier(rows[::8]) * 2)
    assert (verdict.verdict, verdict.rows) == ("imitation", 50)


@pytest.mark.parametrize(
    "rows",
    [
        pytest.param(ledger(19), id="too few rows"),
        pytest.param(ledger(100, draws=1), id="no twins"),
        pytest.param([replace(r, draws=[r.draws[0]] * 2) for r in ledger(100)], id="equal twins"),
    ],
)
def test_untestable(rows):
    verdict = judge(rows, copier(rows))
    assert (verdict.verdict, verdict.client) == ("untestable", None)


@pytest.mark.parametrize("count", range(19, 27))
def test_a_perfect_copier_is_caught_or_untestable(count):
    rows = ledger(count)
    assert judge(rows, copier(rows)).verdict == ("imitation" if count >= 23 else "untestable")


def test_the_papers_score_takes_every_answer():
    rows = [row(f"q{n}", Draw("azure sky", ["azure"]), "grey") for n in range(2)]
    answers = [Pair("q0", "azure"), Pair("q1", "azure"), Pair("q1", "blue")]
    assert judge(rows, answers).paper.asws == (1 + 0.5) / 2


def test_the_level_decides_what_is_testable():
    rows = ledger(19)
    assert judge(rows, copier(rows), alpha=0.001).verdict == "imitation"


def test_empty_answers_give_no_evidence():
    rows = ledger(100)
    verdict = judge(rows, [Pair(row.question, "") for row in rows])
    assert (verdict.verdict, verdict.paper.asws) == ("no evidence", 0)
    assert verdict.log10_p == pytest.approx(0)


def test_theft_is_traced_to_each_client_that_took_part():
    rows = ledger(300, clients=("a", "b", "c"))
    answers = copier(rows[::3]) + forgetful(rows[1::3][:50], 0.8) + stranger(rows[2::3])
    verdict = judge(rows, answers)
    assert (verdict.client, list(verdict.accused)) == ("a", ["a", "b"])
    assert judge(rows, answers, client="c").verdict == "no evidence"


def test_a_thief_with_many_accounts_is_caught_by_the_pool():
    rows = ledger(200, clients=[f"account {n}" for n in range(40)])
    verdict = judge(rows, copier(rows))
    assert (verdict.verdict, verdict.client, verdict.tests) == ("imitation", None, 41)


def test_a_ledger_without_words_has_no_paper_scores():
    rows = [replace(r, draws=[Draw(d.answer) for d in r.draws]) for r in ledger(60)]
    verdict = judge(rows, copier(rows))
    assert (verdict.verdict, verdict.paper) == ("imitation", None)
