"""The p-value is true for any model that does not depend on the coins."""

from dataclasses import replace
from itertools import product
from random import Random

import numpy as np
import pytest
import torch

from modelshield.ownership import evidence
from modelshield.ownership.marks import certified
from modelshield.ownership.names import MARKS
from modelshield.ownership.owner import claim, make_key
from modelshield.ownership.settings import Marking


@pytest.mark.parametrize(
    "margins",
    [
        np.arange(1.0, 12),
        np.ones(11),
        np.array([3, 0, np.nan, -1, np.inf, 2, 2, 0, -5, 1, -np.inf]),
    ],
)
def test_over_all_coins_no_level_is_reached_too_often(margins):
    p = 10 ** np.array(
        [evidence.log10_p(margins, np.array(coins)) for coins in product((0, 1), repeat=11)]
    )
    assert p.min() < 0.05
    assert all((p <= level).mean() <= level for level in np.unique(p))


@pytest.mark.parametrize("margin", [0.0, np.nan])
@pytest.mark.parametrize("coin", [0, 1])
def test_ties_and_nans_earn_nothing(margin, coin):
    margins, coins = np.full(128, margin), np.full(128, coin)
    assert (evidence.log10_p(margins, coins), evidence.agreeing(margins, coins)) == (0, 0)


def test_several_readings_are_paid_for():
    assert evidence.combine([-8.0] + [0.0] * 9, rank=1) == pytest.approx(-7)
    assert evidence.combine([-9.0, -8.0, 0.0, 0.0], rank=2) == pytest.approx(-8 + np.log10(2))


@pytest.mark.parametrize("name", MARKS)
def test_all_that_scores_the_candidates_is_made_without_the_coins(name, digits, marked):
    """A verifier that went on learning, or weights kept from after marking, would fail this."""
    _, key = marked(name)
    unused = make_key(digits.original, Marking(mark=name), np.random.default_rng(1), Random(2))
    assert not torch.equal(key.coins, unused.coins)
    torch.testing.assert_close(key.candidates, unused.candidates, rtol=0, atol=0)


@pytest.mark.parametrize("name", MARKS)
def test_many_keys_accuse_innocents_no_more_than_chance(name, digits, marked, monkeypatch):
    monkeypatch.setattr(certified, "_COPIES", 4)
    suspects = [digits.original, next(digits.independents())[1], marked(name)[0]]
    how, random, coin = Marking(mark=name, bits=32), np.random.default_rng(5), Random(5)
    keys = [make_key(digits.original, how, random, coin) for _ in range(10)]
    keys = [
        replace(key, coins=torch.from_numpy(random.integers(2, size=32))) if tossed_anew else key
        for key in keys
        for tossed_anew in range(6)
    ]
    for suspect in suspects:
        p = 10 ** np.array([claim(key, suspect).log10_p for key in keys])
        # Of 60 uniform p-values, more than 14 are below 0.1 once in a thousand times.
        assert (p <= 0.1).sum() <= 14
        assert p.min() > 1e-4


@pytest.mark.parametrize("name", MARKS)
@pytest.mark.parametrize("value", [0.0, float("nan")])
def test_a_broken_model_is_untestable(name, value, marked):
    host, key = marked(name)
    broken = host.copy()
    for weight in broken.weights():
        weight.fill_(value)
    found = claim(key, broken)
    # Noise makes a model of zeros decide, by chance.
    expected = "no evidence" if (name, value) == ("certified", 0) else "untestable"
    assert found.verdict == expected
