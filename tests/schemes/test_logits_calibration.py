"""The p-values of marks in the logits are true over keys, for any text."""

import math
from itertools import product

import numpy as np
import pytest
from keyed_schemes import IN_LOGITS, PROSE, QUESTIONS, armed, title
from scipy.stats import binom, chisquare, gamma

from modelshield.keyed.alignment import log_evidence
from modelshield.keyed.hashing import Hasher, bits, uniforms
from modelshield.keyed.keys import Key
from modelshield.keyed.tails import binomial_tail, gamma_tail, signs_tail
from modelshield.keyed.tokens import Tokens
from modelshield.schemes import Passage

KEYS = 300
UNMARKED = {
    "prose": [
        Passage(text[:130], asked) for text, asked in zip(PROSE[::150], QUESTIONS, strict=False)
    ],
    "repetitive": [
        *(Passage("It is what it is, and it is so. " * 3, question) for question in QUESTIONS[:4]),
        Passage("It is what it is, and no more."),
        Passage("Paris. " * 12),
    ],
}


@pytest.mark.parametrize("corpus", UNMARKED)
@pytest.mark.parametrize("scheme", IN_LOGITS, ids=title)
def test_p_values_are_true_over_keys(scheme, corpus):
    passages = UNMARKED[corpus]
    found = []
    for number in range(KEYS):
        detector = armed(scheme, number)
        signals = (
            detector.detect(passages),
            *detector.detect_each([passages[number % len(passages)]]),
        )
        found.append([10**signal.log10_p for signal in signals])
    for level in (1e-4, 0.01, 0.05, 0.2, 0.5):
        assert (np.array(found) <= level).sum(0).max() <= binom.isf(1e-4, KEYS, level)
    assert np.min(found) < 1, "the texts must give the test something to score"


def test_tails_agree_with_scipy_and_go_on_where_floats_end():
    for hits, trials in [(0, 0), (0, 9), (3, 9), (9, 9), (2900, 10_000)]:
        expected = math.log10(binom.sf(hits - 1, trials, 0.25))
        assert binomial_tail(hits, trials, 0.25) == pytest.approx(expected, abs=1e-8)
    assert binomial_tail(5000, 5000, 0.1) == pytest.approx(-5000)
    assert gamma_tail([3, 700], [2, 500]) == pytest.approx(np.log10(gamma.sf([3, 700], [2, 500])))
    # With two terms, the tail is (1 + x) / e ** x.
    assert gamma_tail(5000, 2) == pytest.approx(math.log10(5001) - 5000 / math.log(10), abs=1e-6)


@pytest.mark.parametrize("weights", [[1], [1, 1], [1] * 12, [9, 1, 1, 1], [0.3, 1, 2, 2, 5, 5, 6]])
def test_the_bound_on_signs_holds_for_every_outcome(weights):
    totals = np.array([*product((-1, 1), repeat=len(weights))]) @ weights
    for total in np.unique(totals):
        assert np.mean(totals >= total) <= 10 ** signs_tail(total, np.square(weights).sum())


def test_the_alignments_evidence_has_mean_one_over_all_keys():
    """Three tokens, with a repeat between them, and a key of four steps with one bit a cell."""
    texts, keys = 2**12, np.array([*product((0.2, 1.8), repeat=12)], dtype=np.float32)
    tokens = Tokens([[3 * n, 3 * n + 1, 3 * n, 3 * n + 2] for n in range(texts)])
    counted = np.flatnonzero(tokens.positions != 2)
    evidence = np.exp(log_evidence(tokens, counted, 4, lambda ids: keys.reshape(-1, 4)[ids]))
    assert (evidence.mean(), evidence.max()) == pytest.approx((1, 1.8**3), rel=0.1)
    assert evidence.mean() == pytest.approx(1, abs=1e-5)


def test_neighbouring_tokens_contexts_and_keys_get_independent_numbers():
    def table(secret):
        seeds = Hasher(Key(secret), "test").seeds(np.arange(300))
        return (uniforms(seeds[:, None], np.arange(300)) * 8).astype(int)

    one, other = table(b"a"), table(b"b")
    for left, right in [(one[::2], one[1::2]), (one[:, ::2], one[:, 1::2]), (one, other)]:
        assert chisquare(np.bincount((left * 8 + right).ravel())).pvalue > 1e-3


def test_the_stream_is_splitmix64():
    """The reference generator's first outputs from the seed 0."""
    assert bits(np.zeros(1, np.uint64), [1, 2]).tolist() == [0xE220A8397B1DCDAF, 0x6E789E6AA1B965F4]
