"""What the comparison records, and the verdict that rests on two tests."""

import math
from dataclasses import dataclass

import msgspec

from modelshield.report.study import Case
from modelshield.schemes import Signal


class OwnTest(msgspec.Struct):
    """A scheme's own test of one suspect's answers, or of one corpus."""

    signal: Signal
    # By label. They are shown, and no verdict rests on them.
    other_detectors: dict[str, Signal]
    # Of a corpus: each text's log10 p when tested alone, uncorrected.
    each: list[float]


@dataclass(frozen=True)
class Trial:
    """A suspect, judged by its twins and by the scheme's own test if there is one."""

    case: Case
    own: OwnTest | None
    alpha: float

    @property
    def level(self) -> float:
        return math.log10(self.alpha)

    @property
    def log10_p(self) -> float:
        twins = self.case.finding.log10_p
        if self.own is None:
            return twins
        return min(0.0, math.log10(2) + min(twins, self.own.signal.log10_p))

    @property
    def accused(self) -> bool:
        return self.log10_p <= self.level

    @property
    def verdict(self) -> str:
        if self.accused:
            return "imitation"
        has_scored = self.own is not None and self.own.signal.scored > 0
        untestable = self.case.finding.verdict == "untestable" and not has_scored
        return "untestable" if untestable else "no evidence"
