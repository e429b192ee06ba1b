"""What every scheme must do, a user's own included."""

import re
import textwrap
from collections import Counter
from datetime import UTC, datetime
from functools import cache
from itertools import product
from random import Random

import numpy as np
import pytest
from keyed_schemes import ALL, IN_LOGITS, PROSE, QUESTIONS, VICTIM, armed, title, write
from scipy.stats import chisquare

from modelshield.errors import InputError
from modelshield.marking import Marker, Victim
from modelshield.models.journaled import open_model
from modelshield.schemes import Passage, Reply, Signal
from modelshield.schemes.green_list import GreenList
from modelshield.schemes.none import Unmarked

pytestmark = pytest.mark.xdist_group("contract")

DETECTABLE = [scheme for scheme in ALL if scheme.has_detector]
# Sixty-four equally likely tokens: six bits of entropy.
OPEN = np.arange(1000, 1064), np.full(64, 1 / 64)
SKEWED = np.array([262, 318, 40_000]), np.array([0.1, 0.82, 0.08])


class Quoter:
    """A victim that answers with prose. Text schemes need far more of it than a model writes."""

    def sample(self, prompts, sampling):
        return ((at, Random(prompt.seed).choice(PROSE)) for at, prompt in enumerate(prompts))


@cache
def real_model():
    return open_model(VICTIM, "victim")


@cache
def served(scheme, real):
    # GINSEW moves less probability than the others do, and needs more text.
    few = QUESTIONS[:: 8 if scheme.name == "ginsew" else 16]
    model, questions = (real_model(), few) if real else (Quoter(), QUESTIONS * 5)
    questions = [f"{question} ({number})" for number, question in enumerate(questions)]
    victim = Victim(model=VICTIM, max_new_tokens=64, temperature=1.3, draws=1)
    marker = Marker(victim, armed(scheme), "acme")
    rows = marker.mark(
        marker.requests(questions), model, stream="s", coin=lambda *_: 0, asked_at=datetime.now(UTC)
    )
    return [Passage(row.reply.answer, row.question, row.client) for row in rows]


def marked(scheme):
    return served(GreenList() if scheme.title == "winmax" else scheme, "logits" in scheme.needs)


@pytest.mark.parametrize("scheme", DETECTABLE, ids=title)
def test_only_marked_text_under_the_right_key_is_detected(scheme):
    assert armed(scheme).detect(marked(scheme)).log10_p < -6
    assert armed(scheme, 1).detect(marked(scheme)).log10_p > -3
    assert armed(scheme).detect(served(Unmarked(), "logits" in scheme.needs)).log10_p > -3


@pytest.mark.parametrize("scheme", DETECTABLE, ids=title)
def test_each_text_is_tested_as_if_it_came_alone(scheme):
    detector = armed(scheme)
    odd = [Passage(text) for text in ("", " ", "a", "水印 🙂" * 3, "<|endoftext|>")]
    passages = [*odd[:2], *marked(scheme)[:4], *odd, Passage(marked(scheme)[0].text)]
    together = detector.detect_each(passages)
    alone = [detector.detect_each([passage])[0] for passage in passages]
    assert [one.scored for one in together] == [one.scored for one in alone]
    assert [one.log10_p for one in together] == pytest.approx(
        [one.log10_p for one in alone], abs=1e-4
    )
    assert all(one.log10_p <= 0 for one in together)
    assert together[0] == detector.detect([]) == detector.detect(odd[:1]) == Signal(0, 0)
    assert detector.detect_each([]) == []


@pytest.mark.parametrize("scheme", IN_LOGITS, ids=title)
def test_repeats_are_no_evidence(scheme):
    detector, passages = armed(scheme), marked(scheme)
    assert detector.detect(passages * 3).log10_p >= detector.detect(passages).log10_p - 1e-4


@pytest.mark.parametrize("scheme", IN_LOGITS, ids=title)
@pytest.mark.parametrize(
    "spoil",
    [
        str,
        str.upper,
        lambda text: textwrap.fill(text, 20),
        lambda text: re.sub(r"[^\w ]", "", text),
        lambda text: re.sub(r"((?:\S+\s+){8})", r"\1x", text),
    ],
    ids=["as it is", "capitals", "wrapped", "no punctuation", "typos"],
)
def test_mending_a_marked_text_is_no_evidence(scheme, spoil):
    echoes = [Passage(one.text, f"Proofread this: {spoil(one.text)}") for one in marked(scheme)]
    assert armed(scheme).detect(echoes) == Signal(pytest.approx(0), 0)


@pytest.mark.parametrize(
    "scheme", [one for one in IN_LOGITS if one.name == "kuditipudi"], ids=title
)
def test_kuditipudi_survives_edits(scheme):
    random = Random(0)

    def edited(text):
        changes = ([], ["thing"], ["quite", None])
        words = [
            new or word
            for word in text.split(" ")[3:]
            for new in (random.choice(changes) if random.random() < 0.15 else [None])
        ]
        return " ".join(words)

    passages = [Passage(edited(passage.text)) for passage in marked(scheme)]
    assert armed(scheme).detect(passages).log10_p < (-50 if scheme.sampler == "exp" else -3)


def test_winmax_finds_a_marked_stretch_that_the_plain_test_misses():
    plain = GreenList()
    stretch = " ".join(passage.text for passage in marked(plain)[:4])
    buried = [Passage(" ".join([*PROSE[:1000:10], stretch, *PROSE[5:1000:10]]))]
    (winmax,) = armed(plain).other_detectors()
    assert winmax.detect(buried).log10_p < -6 < armed(plain).detect(buried).log10_p


@pytest.mark.parametrize(
    "scheme", [Unmarked(), *(s for s in IN_LOGITS if s.title != "winmax")], ids=title
)
def test_the_distribution_is_kept_by_exactly_the_schemes_that_claim_it(scheme):
    keys = 1000
    replies = (write(armed(scheme, n), [n], [OPEN] * 3 + [SKEWED] * 2)[0] for n in range(keys))
    counts = Counter(tuple(reply[3:]) for reply in replies)
    observed = [counts[pair] for pair in product(SKEWED[0], repeat=2)]
    p = chisquare(observed, keys * np.outer(SKEWED[1], SKEWED[1]).ravel()).pvalue
    assert (p > 1e-3) == scheme.keeps_distribution
    if scheme.keeps_distribution:
        assert scheme.finish([Reply("Why?", PROSE[0])], None)[0].answer == PROSE[0]


@pytest.mark.parametrize("scheme", IN_LOGITS, ids=title)
def test_a_draw_depends_on_its_own_seed_alone_so_twins_are_exchangeable(scheme):
    steps, seeds = [OPEN, SKEWED] * 6, list(range(40))
    replies = write(armed(scheme), seeds, steps)
    assert write(armed(scheme), seeds[::-1], steps) == replies[::-1]
    assert write(armed(scheme), seeds[7:8], steps) == replies[7:8]
    assert len(set(map(tuple, replies))) > 30


@pytest.mark.parametrize("scheme", [one for one in ALL if not one.has_detector], ids=title)
def test_a_scheme_without_a_detector_says_so(scheme):
    with pytest.raises(InputError, match="no detector"):
        scheme.detect([Passage("Text")])
