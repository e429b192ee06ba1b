import math

import numpy as np
import pytest
from scipy import stats

from modelshield.detection.paper import ks_test, rapid_test
from modelshield.detection.scores import (
    Answers,
    Corpus,
    human_scores,
    threshold,
    top_scores,
    word_sets,
)
from modelshield.report.numbers import format_p
from modelshield.words import words


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Don’t STOP, e.g. at 1,000.5 km!", ["don't", "stop", "e.g", "at", "1,000.5", "km"]),
        ("well-known snake_case 'quoted'", ["well", "known", "snake_case", "quoted"]),
        ("Straße cafe\u0301 ＡＢＣ", ["strasse", "café", "abc"]),
        ("我爱GPT4。すし", ["我", "爱", "gpt4", "す", "し"]),
        ("हिन्दी भाषा 한국어 말", ["हिन्दी", "भाषा", "한국어", "말"]),
        ("น้ำ", ["น้ํ", "า"]),
        ("... — 🙂", []),
    ],
)
def test_words(text, expected):
    assert words(text) == expected


@pytest.mark.parametrize(
    ("listed", "answer", "score"),
    [
        (["azure"], "The sky is Azure.", 1 / 4),
        (["azure", "AZURE"], "azure azure sky sky", 1 / 4),
        (["cat"], "Concatenate the cats", 0),
        (["new york", "city"], "New York is big", 2 / 4),
        (["new york"], "York is new", 0),
        (["a.c", "(", ".*", ""], "abc def", 0),
        (["天赋"], "盗贼的天赋", 2 / 5),
        (["azure"], "", 0),
        ([], "anything", 0),
    ],
)
def test_sentence_watermark_score(listed, answer, score):
    assert Answers([answer]).score(listed) == pytest.approx(score)


def test_several_answers_score_their_mean():
    assert Answers(["azure sky", "grey", ""]).score(["azure"]) == pytest.approx(1 / 6)


def test_lengths_can_be_counted_another_way():
    assert Answers(["azure sky"], length=len).score(["azure"]) == pytest.approx(5 / 9)


@pytest.mark.parametrize(("count", "k"), [(40, 40), (4000, 100), (25_000, 250)])
def test_k_is_one_percent_but_at_least_100(count, k):
    assert top_scores(range(count)) == list(range(count - 1, count - 1 - k, -1))


def test_three_word_sets():
    corpus = Corpus(["blue light"] * 5 + ["azure"] * 4 + ["light blue"])
    listed = ["Sky", "blue", "azure", "blue light", "light blue"]
    assert word_sets(listed, "Why the sky?", corpus) == {
        "WM": listed,
        "WM_Q": listed[1:],
        "WM_H": ["azure", "light blue"],
    }


def test_threshold_from_human_text():
    texts = ["azure sky", "an azure new york", *["nothing here"] * 198]
    assert human_scores(texts, {"azure", "New York"}) == pytest.approx([3 / 4, 1 / 2])
    assert threshold([0.02, 0.1], gamma=0.05) == pytest.approx(0.11)
    assert threshold([0.02, 0.1], gamma=None) == 0.1


@pytest.mark.parametrize("level", [0.11, 0.17, 0.19])
def test_rapid_test_is_a_one_sided_t_test_of_the_top(level):
    scores = np.random.default_rng(0).uniform(0, 0.2, 400)
    top = np.sort(scores)[-100:]
    result = rapid_test(scores.tolist(), level)
    expected = stats.ttest_1samp(top, level, alternative="greater").pvalue
    assert result.rapid_p == pytest.approx(expected, rel=1e-6, abs=0)
    assert (result.asws, result.ws) == pytest.approx((scores.mean(), top.mean()))


def test_rapid_p_below_the_smallest_float_keeps_its_logarithm():
    def log10_p(spread):
        return rapid_test([0.5 - spread, 0.5 + spread] * 50, 0.11).rapid_log10_p

    # Far out, the tail falls as t to the power of the degrees of freedom.
    assert log10_p(1e-3) > -290
    assert log10_p(1e-6) == pytest.approx(log10_p(1e-3) - 3 * 99, abs=0.01)
    assert math.isfinite(log10_p(0))


def test_rapid_test_without_spread_or_rows():
    assert rapid_test([0.0] * 200, 0.11).rapid_p == 1
    assert rapid_test([0.9], 0.11).rapid_p == 1


def test_ks_test_says_which_way_the_difference_goes():
    low, high = np.random.default_rng(0).normal([[0], [0.5]], size=(2, 300)).tolist()
    above, below = ks_test(high, low), ks_test(low, high)
    assert above.log10_p == below.log10_p == pytest.approx(np.log10(stats.ks_2samp(low, high)[1]))
    assert (above.suspect_is_higher, below.suspect_is_higher) == (True, False)
    assert -2500 < ks_test([1.0] * 4000, [0.0] * 4000).log10_p < -1000


@pytest.mark.parametrize(
    ("log10_p", "text"),
    [(0, "1"), (-1.301, "0.05"), (-6, "1.0e-6"), (-400.3, "5.0e-401"), (-5.0001, "1.0e-5")],
)
def test_p_is_written_from_its_logarithm(log10_p, text):
    assert format_p(log10_p) == text
