"""The report's part on false accusations, and on the data that a verdict needs."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from modelshield.attacks.dilution import Subset
from modelshield.calibration.fresh_coins import KS, RAPID, TWINS
from modelshield.calibration.needs import Needs, least_enough
from modelshield.calibration.rates import Rate, rate
from modelshield.detection.settings import Detection
from modelshield.plan import IMITATION, Suspect
from modelshield.report.figures import drawing
from modelshield.report.palette import COLOURS, LINES, MARKERS
from modelshield.report.section import Section, address
from modelshield.report.study import Case, Kind, Setting, settings_of
from modelshield.report.templates import fill

Curve = list[tuple[int, float]]


@dataclass(frozen=True)
class Accusations:
    test: str
    level: float
    as_tossed: Rate
    retossed: Rate


@dataclass(frozen=True)
class Demand:
    """One setting at one number of draws. Each log10 p is that of the weakest repeat."""

    by_thief: dict[str, float]
    by_replies: Curve
    by_probes: list[Curve]

    def probes(self, alpha: float) -> int | None:
        """The most that any repeat needed."""
        enough = [least_enough(curve, alpha) for curve in self.by_probes]
        return None if None in enough else max(filter(None, enough))


def section(
    cases: list[Case],
    retossed: dict[Suspect, dict[str, list[float]]],
    needs: dict[Suspect, list[Needs]],
    detection: Detection,
) -> Section:
    rates = _accusations([case for case in cases if case.suspect in retossed], retossed, detection)
    demands = {setting.title: _demands(setting, needs) for setting in settings_of(cases)}
    html = fill(
        "calibration.html",
        rates=rates,
        demands=demands,
        figures={title: address(_figure(by, detection.alpha)) for title, by in demands.items()},
        alpha=detection.alpha,
        least_enough=least_enough,
    )
    shares = ", ".join(
        f"{row.test}: {row.retossed.accused / row.retossed.trials:.1%}"
        for row in rates
        if row.level == detection.paper_alpha
    )
    headline = f"Innocents accused over fresh coins, at level {detection.paper_alpha:g}. {shares}."
    return Section("calibration", "False accusations, and what a verdict needs", headline, html)


def _accusations(
    innocents: list[Case], retossed: dict[Suspect, dict[str, list[float]]], detection: Detection
) -> list[Accusations]:
    real: dict[str, list[float]] = defaultdict(list)
    fresh: dict[str, list[float]] = defaultdict(list)
    for case in innocents:
        finding = case.finding
        found = {
            TWINS: finding.log10_p,
            RAPID: finding.rapid.rapid_log10_p if finding.rapid else 0.0,
            KS: finding.ks_base.log10_p if finding.ks_base else 0.0,
        }
        for test, log10_ps in retossed[case.suspect].items():
            real[test].append(found[test])
            fresh[test] += log10_ps
    levels = sorted({detection.paper_alpha, 0.01, 0.001, detection.alpha}, reverse=True)
    return [
        Accusations(test, level, rate(real[test], level), rate(fresh[test], level))
        for test in real
        for level in levels
    ]


def _demands(setting: Setting, needs: dict[Suspect, list[Needs]]) -> dict[int, Demand]:
    assert setting.thief
    thief, thieves = setting.thief, [kind for kind in setting.kinds if kind.first.guilty]
    subsets = [
        kind
        for kind in setting.attacked
        if isinstance(kind.first.attack, Subset) and not kind.first.attack.after
    ]

    def demand(position: int) -> Demand:
        def weakest(kind: Kind) -> float:
            return max(needs[case.suspect][position].log10_p for case in kind.cases)

        def stolen(kind: Kind) -> int:
            return max(1, round((kind.suspect.ratio or 1) * kind.first.finding.rows))

        return Demand(
            {kind.name: weakest(kind) for kind in thieves},
            sorted((stolen(kind), weakest(kind)) for kind in [*subsets, thief]),
            [needs[case.suspect][position].by_probes for case in thief.cases],
        )

    return {found.draws: demand(position) for position, found in enumerate(needs[thief.suspect])}


def _figure(demands: dict[int, Demand], alpha: float) -> Figure:
    figure, (replies, probes) = drawing.panels(2, 2, 3.2)
    for (draws, demand), line, marker in zip(demands.items(), LINES, MARKERS, strict=False):
        style = {"color": COLOURS[IMITATION], "linestyle": line, "marker": marker}
        _draw(replies, demand.by_replies, style | {"label": f"{draws} draws"})
        for curve in demand.by_probes:
            _draw(probes, curve, style)
    for axes, name in (
        (replies, "Replies that the thief trained on"),
        (probes, "Questions probed"),
    ):
        amounts = np.unique([x for line in axes.lines for x in np.ravel(line.get_xdata())])
        drawing.measure_axis(axes, "y", "log10_p", alpha)
        drawing.count_axis(axes, name, amounts)
    return drawing.add_legend(figure)


def _draw(axes: Axes, curve: Curve, style: dict[str, Any]) -> None:
    axes.plot([amount for amount, _ in curve], [-log10_p for _, log10_p in curve], **style)
