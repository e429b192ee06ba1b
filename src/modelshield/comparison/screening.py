"""Verdicts on a file of texts, and on each of them, that share one rate of false accusation."""

import math
from collections.abc import Sequence
from typing import Literal

import msgspec

from modelshield.report.numbers import format_p
from modelshield.schemes import Passage, Scheme

Outcome = Literal["marked", "no evidence", "untestable"]
_OPENING = 60


class TextVerdict(msgspec.Struct):
    # From 1, among the texts that are not empty.
    number: int
    opening: str
    verdict: Outcome
    log10_p: float
    uncorrected_log10_p: float
    scored: int


class Screening(msgspec.Struct):
    verdict: Outcome
    # Corrected for the number of tests, as is each text's.
    log10_p: float
    scheme: str
    # `key_id` and `sample_id`, which a ledger row's settings also have.
    ids: dict[str, str]
    alpha: float
    scored: int
    texts: list[TextVerdict]


def screen(scheme: Scheme, passages: Sequence[Passage], alpha: float) -> Screening:
    """Half of alpha goes to the texts taken together, and the distinct texts share the rest."""
    distinct = list(dict.fromkeys(passages))
    signals = dict(zip(distinct, scheme.detect_each(distinct), strict=True))
    several = len(distinct) > 1
    together = scheme.detect(distinct) if several else signals[distinct[0]]
    halving = math.log10(1 + several)

    def outcome(log10_p: float, scored: int) -> Outcome:
        if log10_p <= math.log10(alpha):
            return "marked"
        return "no evidence" if scored else "untestable"

    texts = []
    for number, passage in enumerate(passages, 1):
        signal = signals[passage]
        log10_p = min(0.0, signal.log10_p + halving + math.log10(len(distinct)))
        verdict = outcome(log10_p, signal.scored)
        opening = " ".join(passage.text[: 4 * _OPENING].split())[:_OPENING]
        texts.append(TextVerdict(number, opening, verdict, log10_p, signal.log10_p, signal.scored))
    log10_p = min(together.log10_p + halving, *(text.log10_p for text in texts))
    verdict = outcome(log10_p, together.scored)
    return Screening(verdict, log10_p, scheme.title, scheme.kit_ids, alpha, together.scored, texts)


def in_plain_words(found: Screening) -> str:
    lines = [f"{'Text':>6}  {'Verdict':<11}  {'p':>9}  Opening"]
    for text in found.texts:
        # A stranger's text must not steer the terminal.
        opening = "".join(filter(str.isprintable, text.opening))
        lines.append(
            f"{text.number:>6}  {text.verdict:<11}  {format_p(text.log10_p):>9}  {opening}"
        )
    marked = sum(text.verdict == "marked" for text in found.texts)
    meaning = {
        "marked": f"It carries the {found.scheme} mark of this key.",
        "no evidence": "That does not show that the text is unmarked.",
        "untestable": f"It holds nothing that {found.scheme} can score.",
    }
    return "\n".join(
        [
            *lines,
            "",
            f"The file: {found.verdict}, p = {format_p(found.log10_p)}. {meaning[found.verdict]}",
            f"{marked:,} of {len(found.texts):,} texts are marked on their own evidence.",
            f"Each p allows for all the tests of this call. The level is {found.alpha:g}.",
            *(f"{name}: {value}" for name, value in found.ids.items()),
        ]
    )
