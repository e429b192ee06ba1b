"""Over fresh coins, an innocent suspect gets p <= a no more often than a."""

from itertools import product
from random import Random

import numpy as np
import pytest
from builders import copier, forgetful, ledger, stranger, tossed_again
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest

from modelshield.detection.bettors import bettors
from modelshield.detection.evidence import weigh
from modelshield.detection.game import log_evidence
from modelshield.detection.lineup import answers_by_question, line_up
from modelshield.detection.paper import draw_scores
from modelshield.detection.verdict import judge
from modelshield.records.pairs import Pair

INNOCENTS = {
    "a stranger": stranger,
    "always like the first draw": lambda rows: [Pair(r.question, r.draws[0].answer) for r in rows],
    "a thief of an earlier toss": lambda rows: forgetful(rows, 0.3),
    "answers a few questions": lambda rows: forgetful(rows[::5], 0.9),
}


def placed_bets(rows, answers):
    lineup = line_up(rows, answers_by_question(answers))
    return list(bettors(weigh(lineup, draw_scores(lineup))))


def assert_calibrated(p_values, levels):
    for level in levels:
        accused = int((np.asarray(p_values) <= level).sum())
        assert binomtest(accused, len(p_values), level, alternative="greater").pvalue > 0.01


@pytest.mark.parametrize(("name", "draws"), list(zip(INNOCENTS, [2, 2, 4, 3], strict=True)))
def test_thousands_of_fresh_coins(name, draws):
    rows = ledger(40, draws=draws)
    bets = placed_bets(rows, INNOCENTS[name](rows))
    coins = np.random.default_rng(0).integers(draws, size=(2000, len(rows)))
    p_values = [np.exp(-log_evidence(bets, served)) for served in coins]
    assert min(p_values) < 0.2, "a test that never bets is calibrated too"
    assert_calibrated(p_values, [0.5, 0.2, 0.05, 0.01, 0.001])


def test_whole_verdicts_among_several_clients():
    rows = ledger(36, clients=("a", "b", "c"), batch=False)
    answers, random = forgetful(rows, 0.5), Random(0)
    p_values = [10 ** judge(tossed_again(rows, random), answers).log10_p for _ in range(200)]
    assert_calibrated(p_values, [0.5, 0.2, 0.05])


def test_a_client_beside_a_real_thief():
    """The thief's rows shape the rarity of every n-gram, and its coins are known to the suspect."""
    rows = ledger(60, clients=("thief", "bystander"))
    answers = copier(rows[::2]) + forgetful(rows[1::2], 0.5)
    random, p_values = Random(0), []
    for _ in range(200):
        rows[1::2] = tossed_again(rows[1::2], random)
        verdict = judge(rows, answers, alpha=1e-3)
        assert verdict.client == "thief"
        p_values.append(10 ** verdict.clients["bystander"].log10_p)
    assert_calibrated(p_values, [0.5, 0.2, 0.05])


@given(st.lists(st.lists(st.floats(0.001, 0.999), min_size=5, max_size=5), min_size=1, max_size=3))
def test_every_outcome_of_any_fair_bets(chances):
    bets = [2 * np.array([chance, 1 - np.array(chance)]) for chance in chances]
    outcomes = [np.array(served) for served in product((0, 1), repeat=5)]
    p_values = np.exp([-log_evidence(bets, served) for served in outcomes])
    for level in p_values:
        assert (p_values <= level).mean() <= level + 1e-12
