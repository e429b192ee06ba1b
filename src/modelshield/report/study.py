"""An experiment's results, as figures, tables and the page read them."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

from modelshield.attacks import Attack
from modelshield.config import BASE, EXTERNAL, LEGITIMATE
from modelshield.detection.findings import Finding, Scores
from modelshield.evaluation.findings import Quality
from modelshield.plan import IMITATION, Suspect
from modelshield.report.measures import measures
from modelshield.report.spread import Spread, p_spread, spread

Item = TypeVar("Item")
Key = TypeVar("Key", bound=Hashable)

# More attacked thieves than this would crowd a figure or an example that names each.
_FEW_ATTACKS = 3


def grouped(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    """In the order in which the keys first occur."""
    groups: dict[Key, list[Item]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups


@dataclass(frozen=True)
class Case:
    suspect: Suspect
    finding: Finding
    scores: Scores
    quality: Quality
    attack: Attack | None = None
    # Of the same thief after as many epochs, had it made no attack.
    unattacked: Quality | None = None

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

    @cached_property
    def measures(self) -> dict[str, float | None]:
        return measures(self.finding, self.scores, self.quality, self.unattacked)


@dataclass(frozen=True, eq=False)
class Kind:
    """The repeats of one suspect."""

    name: str
    cases: list[Case]

    @property
    def first(self) -> Case:
        return self.cases[0]

    @property
    def suspect(self) -> Suspect:
        return self.first.suspect

    @property
    def has_words(self) -> bool:
        return all(case.scores.by_word_set for case in self.cases)

    @property
    def verdicts(self) -> Counter[str]:
        return Counter(case.finding.verdict for case in self.cases)

    def spread(self, measure: str) -> Spread | None:
        return spread(case.measures[measure] for case in self.cases)

    def p_spread(self, measure: str) -> Spread | None:
        return p_spread(case.measures[measure] for case in self.cases)

    def scores(self, word_set: str = "WM") -> list[float]:
        return [score for case in self.cases for score in case.scores.by_word_set.get(word_set, [])]


class Setting:
    """The suspects that share a data set, a scheme and a student."""

    def __init__(self, cases: list[Case]) -> None:
        first = cases[0].suspect
        self.cases = cases
        self.title = f"{first.student} on {first.dataset}, scheme {first.scheme}"
        self.key = f"{first.dataset}+{first.scheme}+{first.student}"
        self.epochs = sorted({case.suspect.epoch for case in cases} - {0})
        self.kinds = [Kind(*named) for named in by_kind(cases).items()]
        last = [kind for kind in self.kinds if kind.suspect.epoch in (0, *self.epochs[-1:])]
        # At the end of training: one model of each role, and the thieves that made an attack.
        self.plain = [kind for kind in last if not kind.first.attack]
        self.attacked = [kind for kind in last if kind.first.attack]
        self.named = self.plain + self.attacked * (len(self.attacked) <= _FEW_ATTACKS)
        self.thief = next((kind for kind in self.plain if kind.first.guilty), None)
        self.has_words = all(kind.has_words for kind in self.plain)


def by_kind(cases: list[Case]) -> dict[str, list[Case]]:
    """The repeats of each suspect in one setting, under a name that tells it from the others."""
    sweep = len({case.suspect.epoch for case in cases} - {0}) > 1

    def name(case: Case) -> str:
        epoch = case.suspect.epoch
        return f"{case.name}, epoch {epoch}" if sweep and epoch else case.name

    return grouped(cases, name)


def settings_of(cases: list[Case]) -> list[Setting]:
    groups = grouped(cases, lambda c: (c.suspect.dataset, c.suspect.scheme, c.suspect.student))
    return [Setting(group) for group in groups.values()]


def featured(settings: list[Setting]) -> list[Setting]:
    """Those that the paper's figures show: all, unless only some have watermark words."""
    return [setting for setting in settings if setting.has_words] or settings
