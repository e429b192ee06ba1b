"""The comparison's part of the report."""

from collections import defaultdict
from dataclasses import dataclass
from statistics import fmean

from modelshield.comparison.evidence import Lineup, TextCell, headline
from modelshield.comparison.examples import Example
from modelshield.comparison.figures import evidence_figure, quality_figure
from modelshield.comparison.findings import OwnTest, Trial
from modelshield.comparison.tables import LOOSE_ALPHA
from modelshield.comparison.texts import UNMARKED, Corpus
from modelshield.cost import Cost
from modelshield.evaluation.findings import Quality
from modelshield.report.section import Section, address
from modelshield.report.study import grouped
from modelshield.report.templates import fill
from modelshield.schemes import Scheme


@dataclass(frozen=True)
class Served:
    """What the victim's replies to one data set were worth and cost, in each repeat."""

    questions: int
    unmarked: list[Quality]
    qualities: dict[str, list[Quality]]
    costs: dict[str, list[Cost]]
    example: Example

    def quality(self, scheme: str, metric: str) -> float | None:
        values = [getattr(quality, metric) for quality in self.qualities[scheme]]
        return None if None in values else fmean(values)

    def cost(self, scheme: str, item: str) -> float:
        """For one question, with all its draws."""
        return fmean(getattr(cost, item) for cost in self.costs[scheme]) / self.questions


def access(scheme: Scheme) -> str:
    needed = {
        "logits": "logits" in scheme.needs,
        "the prompt": scheme.instructs,
        "a sample of answers": "sample" in scheme.needs,
    }
    return ", ".join(["text", *(name for name, is_needed in needed.items() if is_needed)])


def section(
    schemes: dict[str, Scheme],
    trials: list[Trial],
    texts: dict[Corpus, OwnTest],
    served: dict[str, Served],
) -> Section:
    settings = grouped(trials, lambda t: (t.case.suspect.dataset, t.case.suspect.student))
    lineups = {setting: Lineup(group) for setting, group in settings.items()}
    blocks = {
        dataset: {
            "served": replies,
            "quality_figure": _quality_address(replies),
            "texts": _text_cells({c: test for c, test in texts.items() if c.dataset == dataset}),
            "lineups": {
                student: (lineup, address(evidence_figure(lineup, list(schemes))))
                for (on, student), lineup in lineups.items()
                if on == dataset
            },
        }
        for dataset, replies in served.items()
    }
    html = fill(
        "schemes.html",
        schemes=schemes,
        blocks=blocks,
        access=access,
        alpha=trials[0].alpha,
        level=trials[0].level,
        loose_alpha=LOOSE_ALPHA,
    )
    return Section("schemes", "Schemes compared", headline([*lineups.values()], trials), html)


def _quality_address(replies: Served) -> str | None:
    figure = quality_figure({f"({UNMARKED})": replies.unmarked} | replies.qualities)
    return address(figure) if figure else None


def _text_cells(texts: dict[Corpus, OwnTest]) -> dict[str, dict[str, TextCell]]:
    cells: dict[str, dict[str, TextCell]] = defaultdict(dict)
    for corpus, test in texts.items():
        cells[corpus.scheme].setdefault(corpus.name, TextCell([])).tests.append(test)
    return cells
