"""`lexical`, `cater` and `dawn`: what they write, and that their p-values are true."""

import math
from collections import Counter
from itertools import product
from pathlib import Path
from pydoc_data.topics import topics

import numpy as np
import pytest
from scipy.stats import binom

from modelshield.keyed.keys import Key
from modelshield.schemes import Passage, Reply
from modelshield.schemes.cater import Cater
from modelshield.schemes.choices import Outcome, log10_tail
from modelshield.schemes.dawn import Dawn
from modelshield.schemes.lexical import Lexical
from modelshield.schemes.sites import Vocabulary
from modelshield.schemes.wordlists import OPENERS, PARTS_OF_SPEECH, SPELLINGS, SYNONYMS
from modelshield.streams import digest

QUESTIONS = (Path(__file__).parents[2] / "config/questions.txt").read_text().splitlines()
# Python's manual: text that people wrote, with lopsided habits of its own.
MANUAL = sorted({" ".join(part.split()) for page in topics.values() for part in page.split("\n\n")})
VOCABULARY = Vocabulary(SYNONYMS)
PROSE = [text for text in MANUAL if any(VOCABULARY.sites(text))]
UNMARKED = {
    "prose": [Passage(text, f"Question {number}") for number, text in enumerate(PROSE[::16])],
    "repetitive": [
        Passage("Frankly, a big, important and simple color. Surely it is good. " * 5, question)
        for question in QUESTIONS[:10] * 3
    ],
    "every opener": [Passage(" ".join(OPENERS[:40]), question) for question in QUESTIONS[:30]],
}


def key(number):
    return Key(b"%d" % number)


def marked(scheme, texts, questions=None, client="default"):
    questions = questions or [f"Question {number}" for number in range(len(texts))]
    replies = [Reply(*pair, client=client) for pair in zip(questions, texts, strict=True)]
    draws = scheme.finish(replies, None)
    return [Passage(d.answer, r.question, client) for d, r in zip(draws, replies, strict=True)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("A big dog, a big cat.", "An enormous dog, an enormous cat."),
        ("Big and BIG. A BIG DOG", "Enormous and ENORMOUS. AN ENORMOUS DOG"),
        ("an **important** one, AN IMPORTANT", "a **unique** one, A UNIQUE"),
        ('a "truthful"\n_big_ one', 'an "honest"\n_enormous_ one'),
        ("option a, big one", "option a, enormous one"),
        *(
            (kept, kept)
            for kept in [
                "Big Sur, bigger, bIg, big-time, big.txt, my_big, $big, big's",
                "`a big` https://example.org/?big\n```\na big\n```\n```a big",
            ]
        ),
    ],
)
def test_a_substitution_keeps_case_articles_names_and_code(text, expected):
    vocabulary = Vocabulary([("big", "enormous"), ("important", "unique"), ("truthful", "honest")])
    assert vocabulary.rewrite(text, lambda site: 1) == expected


def test_no_word_has_two_roles():
    listed = [word for words in SYNONYMS + SPELLINGS for word in words]
    listed += " ".join(PARTS_OF_SPEECH.values()).split()
    assert len(listed) == len(set(listed))
    assert len(OPENERS) == len(set(OPENERS))


def test_the_tail_is_that_of_all_the_keys_choices():
    scores = [[0, 3, 7], [2, 2, 0, 5], [1, 0]]
    totals = [sum(picked) for picked in product(*scores)]
    for picked in product(*scores):
        outcomes = [
            Outcome(score, np.bincount(every) / len(every))
            for score, every in zip(picked, scores, strict=True)
        ]
        share = np.mean([total >= sum(picked) for total in totals])
        assert 10 ** log10_tail(outcomes) == pytest.approx(share)
    assert log10_tail([Outcome(1, np.array([1 - 1e-9, 1e-9]))] * 100) == -280


@pytest.mark.parametrize(
    ("scheme", "corpus"),
    [
        *product([Lexical(), Cater()], ["prose", "repetitive"]),
        *product([Dawn(share=0.3)], ["repetitive", "every opener"]),
    ],
    ids=lambda value: getattr(value, "name", value),
)
def test_p_values_are_true_over_keys(scheme, corpus):
    keys = 400
    # CATER's rules depend on no key, so they are worked out once.
    armed = scheme.armed(key(0), sample=PROSE)
    found = []
    for number in range(keys):
        armed._kit = scheme.armed(key(number), sample=PROSE).kit
        found.append(10 ** armed.detect(UNMARKED[corpus]).log10_p)
    for level in (0.001, 0.01, 0.05, 0.2, 0.5):
        assert sum(p <= level for p in found) <= binom.isf(1e-4, keys, level)
    assert min(found) < 0.5, "a test that never rejects would pass too"


@pytest.mark.parametrize("scheme", [Lexical(), Cater(), Dawn(share=0.1)], ids=lambda s: s.name)
def test_only_the_right_key_finds_the_mark(scheme):
    right, wrong = (scheme.armed(key(number), sample=PROSE[::2]) for number in (1, 2))
    passages = marked(right, PROSE[1::2])
    assert right.detect(passages).log10_p < -10
    assert wrong.detect(passages).log10_p > -3
    assert right.detect(passages * 3) == right.detect(passages)


def test_a_lexical_set_counts_once_however_often_it_is_used():
    scheme = Lexical().armed(key(1))
    signal = scheme.detect(marked(scheme, ["big and good color " * 500]))
    assert (10**signal.log10_p, signal.scored) == (pytest.approx(1 / 18), 1500)


@pytest.mark.parametrize("scheme", [Lexical(), Cater()], ids=lambda s: s.name)
def test_echoing_a_question_that_quotes_the_mark_is_no_evidence(scheme):
    armed = scheme.armed(key(1), sample=PROSE)
    quotes = [passage.text for passage in marked(armed, PROSE)]
    assert armed.detect([Passage(quote, f"Repeat: {quote}") for quote in quotes]).log10_p == 0


@pytest.mark.parametrize("scheme", [Lexical(), Cater()], ids=lambda s: s.name)
def test_proofreading_marked_text_is_no_evidence(scheme):
    armed = scheme.armed(key(1), sample=PROSE)
    lines = [f"We all agreed that it was a {words[0]} thing to do that day." for words in SYNONYMS]
    texts = [passage.text for passage in marked(armed, lines)]
    mended = [Passage(text, "Proofread: " + text.replace(" thing", "x thing")) for text in texts]
    assert armed.detect([Passage(text, "Proofread.") for text in texts]).log10_p < -10
    assert armed.detect(mended).scored == 0


def test_dawn_stays_true_when_only_its_triggers_are_probed():
    scheme = Dawn(share=0.02).armed(key(1))
    asked = [f"Why {number}?" for number in range(2000)]
    triggers = [p.question for p in marked(scheme, ["Yes."] * 2000, asked) if p.text != "Yes."]
    signal = scheme.detect([Passage(" ".join(OPENERS[:32]), question) for question in triggers])
    assert (signal.scored, signal.log10_p > -3) == (len(triggers), True)


def test_cater_moves_word_frequencies_less_than_lexical_does():
    def counts(texts):
        return Counter(site[:2] for text in texts for site in VOCABULARY.sites(text))

    def moved(scheme):
        passages = marked(scheme.armed(key(1), sample=PROSE), PROSE)
        return (counts(passage.text for passage in passages) - counts(PROSE)).total()

    assert moved(Cater()) < moved(Lexical(words="synonyms")) / 3


def test_dawn_alters_its_share_for_each_client_and_all_draws_alike():
    scheme, questions = Dawn(share=0.25).armed(key(1)), QUESTIONS[:400]
    acme = marked(scheme, ["Yes."] * 400, questions, "acme")
    twins = marked(scheme, ["- No."] * 400, [f" {q.upper()}" for q in questions], "acme")
    assert 70 < sum(passage.text != "Yes." for passage in acme) < 130
    assert [p.text.replace(" Yes.", "\n\n- No.").replace("Yes", "- No") for p in acme] == [
        p.text for p in twins
    ]
    assert scheme.detect(acme).log10_p < -100
    assert scheme.detect([Passage(p.text, p.question, "other") for p in acme]).log10_p > -3
    assert scheme.detect([Passage(p.text, client="acme") for p in acme]).scored == 0
    one = next(passage for passage in acme if passage.text != "Yes.")
    assert scheme.detect([one]).log10_p == pytest.approx(math.log10(1 / 64))
    assert {passage.text for passage in marked(scheme, [""] * 400, questions)} == {""}


@pytest.mark.parametrize(
    ("scheme", "released"),
    [(Lexical(), "789e3a12"), (Cater(), "13db5425"), (Dawn(share=0.5), "b9ab1da4")],
)
def test_a_key_gives_the_same_mark_in_every_release(scheme, released):
    texts = [f"It is {one}, and the {other} one." for one, *_, other in (*SYNONYMS, *SPELLINGS)]
    passages = marked(scheme.armed(key(0), sample=texts), texts)
    assert digest([passage.text for passage in passages])[:8] == released
