"""An experiment's results, as figures, tables and the page read them."""

from dataclasses import dataclass
from itertools import groupby

from modelshield.config import BASE, EXTERNAL, LEGITIMATE
from modelshield.detection.findings import Finding, Scores
from modelshield.plan import IMITATION, Suspect


@dataclass(frozen=True)
class Case:
    suspect: Suspect
    finding: Finding
    scores: Scores

    @property
    def guilty(self) -> bool | None:
        """None for a suspect whose past the workflow does not know."""
        return None if self.suspect.role == EXTERNAL else self.suspect.role == IMITATION

    @property
    def accused(self) -> bool:
        return self.finding.verdict == "imitation"

    @property
    def name(self) -> str:
        suspect = self.suspect
        return suspect.role + (f", {suspect.attack} {suspect.ratio:g}" if suspect.ratio else "")

    @property
    def truth(self) -> str:
        return {
            BASE: "innocent: not fine-tuned",
            LEGITIMATE: "innocent: unmarked answers",
            EXTERNAL: "unknown: behind an API",
            IMITATION: "thief: served answers",
        }[self.suspect.role]


def by_setting(cases: list[Case]) -> dict[str, list[Case]]:
    """Cases that share a data set, a scheme and a student, under a title that names these."""

    def title(case: Case) -> str:
        return f"{case.suspect.student} on {case.suspect.dataset}, scheme {case.suspect.scheme}"

    return {name: list(group) for name, group in groupby(sorted(cases, key=title), title)}


def by_kind(cases: list[Case]) -> dict[str, list[Case]]:
    """The repeats of each suspect in one setting, under a name that tells it from the others."""
    sweep = len({case.suspect.epoch for case in cases if case.suspect.epoch}) > 1
    kinds: dict[str, list[Case]] = {}
    for case in cases:
        epoch = f", epoch {case.suspect.epoch}" if sweep and case.suspect.epoch else ""
        kinds.setdefault(case.name + epoch, []).append(case)
    return kinds
