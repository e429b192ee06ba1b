"""The evidence under each scheme, gathered over repeats, and what it says in plain words."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median

from modelshield.comparison.findings import OwnTest, Trial
from modelshield.comparison.tables import LOOSE_ALPHA, found_alone
from modelshield.report.numbers import format_p
from modelshield.report.study import by_kind, grouped
from modelshield.schemes import Scheme
from modelshield.schemes.none import Unmarked
from modelshield.schemes.self_watermark import SelfWatermark


def own_medians(tests: Sequence[OwnTest]) -> dict[str, float]:
    """The median log10 p of the scheme's test, under "own", and of its other detectors."""
    others = {
        label: median(test.other_detectors[label].log10_p for test in tests)
        for label in tests[0].other_detectors
    }
    return {"own": median(test.signal.log10_p for test in tests)} | others


@dataclass(frozen=True)
class TextCell:
    """One kind of corpus under one scheme, in every repeat."""

    tests: list[OwnTest]

    @property
    def medians(self) -> dict[str, float]:
        return own_medians(self.tests)

    @property
    def share_found_alone(self) -> float:
        texts = sum(len(test.each) for test in self.tests)
        return sum(found_alone(test, LOOSE_ALPHA) for test in self.tests) / max(texts, 1)


@dataclass(frozen=True)
class Cell:
    """One kind of suspect under one scheme, in every repeat."""

    trials: list[Trial]

    @property
    def twins(self) -> list[float]:
        return [trial.case.finding.log10_p for trial in self.trials]

    @property
    def medians(self) -> dict[str, float]:
        tests = [trial.own for trial in self.trials if trial.own]
        return {"twins": median(self.twins)} | (own_medians(tests) if tests else {})

    @property
    def accused(self) -> int:
        return sum(trial.accused for trial in self.trials)


class Lineup:
    """One student's suspects on one data set: a cell for each kind of suspect and each scheme."""

    def __init__(self, trials: list[Trial]) -> None:
        self.alpha, self.level = trials[0].alpha, trials[0].level
        of_suspect = {trial.case.suspect: trial for trial in trials}
        self.kinds: dict[str, dict[str, Cell]] = {}
        self.roles: dict[str, str] = {}
        # The thief that trained longest, on the replies as they were served.
        self.thief: dict[str, Cell] = {}
        for kind, cases in by_kind([trial.case for trial in trials]).items():
            repeats = grouped(
                (of_suspect[c.suspect] for c in cases), lambda t: t.case.suspect.scheme
            )
            self.kinds[kind] = {scheme: Cell(group) for scheme, group in repeats.items()}
            self.roles[kind] = cases[0].suspect.role
            if cases[0].guilty and not cases[0].attack:
                self.thief = self.kinds[kind]

    def caught_by(self, test: str, *, caught: bool = True) -> list[str]:
        """The schemes under which this test alone reaches the level on the thief, or does not."""
        return [
            scheme
            for scheme, cell in self.thief.items()
            if test in cell.medians and (cell.medians[test] <= self.level) == caught
        ]

    def instruction_effects(self, schemes: dict[str, Scheme]) -> list[str]:
        """For each self-watermark, a sentence that sets its twins against those of no scheme."""
        plain = next((title for title, s in schemes.items() if isinstance(s, Unmarked)), None)
        if plain not in self.thief:
            return []
        return [
            _effect(title, self.thief[title].twins, self.thief[plain].twins)
            for title, scheme in schemes.items()
            if isinstance(scheme, SelfWatermark)
        ]


def headline(lineups: Sequence[Lineup], trials: Sequence[Trial]) -> str:
    innocents = [trial for trial in trials if trial.case.guilty is False]
    learned = dict.fromkeys(name for lineup in lineups for name in lineup.caught_by("own"))
    tested = {name for lineup in lineups for name in lineup.caught_by("own", caught=False)}
    twins = {name for lineup in lineups for name in lineup.caught_by("twins")}
    schemes = {trial.case.suspect.scheme for trial in trials}
    own = f", and a scheme's own test under {len(learned)} of {len(tested | set(learned))}"
    return (
        f"Twins caught a thief under {len(twins)} of {len(schemes)} schemes"
        + (own if learned or tested else "")
        + (f" ({', '.join(learned)})" if learned else "")
        + f"; {sum(t.accused for t in innocents)} of {len(innocents)} verdicts on innocent models "
        "were accusations."
    )


def _effect(title: str, instructed: list[float], plain: list[float]) -> str:
    if len(plain) == 1:
        meaning = "One repeat cannot tell a difference from chance; more repeats can."
    elif max(instructed) < min(plain):
        meaning = f"The instruction added evidence in all {len(plain)} repeats."
    elif min(instructed) > max(plain):
        meaning = f"The instruction cost evidence in all {len(plain)} repeats."
    else:
        meaning = "The repeats overlap, so the instruction adds nothing that this run can show."
    ratio = median(instructed) / median(plain) if median(plain) < -1 else None
    return (
        f"Twins gave p = {format_p(median(instructed))} under {title}, and "
        f"{format_p(median(plain))} with no instruction"
        + (f": {ratio:.2f} times the evidence in log p" if ratio is not None else "")
        + f". {meaning}"
    )
