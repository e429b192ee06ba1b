"""The comparison's figures. Each has a row for each scheme."""

from itertools import cycle

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from modelshield.comparison.evidence import Lineup
from modelshield.evaluation.findings import Quality
from modelshield.report.figures.drawing import LABELS, add_legend, measure_axis, panels
from modelshield.report.palette import COLOURS, MARKERS
from modelshield.report.spread import spread

_TESTS = {"own": "The scheme's own test", "twins": "The twin test"}
_METRICS = {"perplexity": "Perplexity (lower is better)"} | {
    m: LABELS[m] for m in ("rouge", "bleu")
}


def evidence_figure(lineup: Lineup, schemes: list[str]) -> Figure:
    height = 0.45 * len(schemes) + 0.25 * (len(lineup.kinds) // 5) + 1
    figure, grid = panels(len(_TESTS), len(_TESTS), height, sharex=True, sharey=True)
    offsets = np.linspace(-0.27, 0.27, len(lineup.kinds))
    for axes, (test, title) in zip(grid, _TESTS.items(), strict=True):
        for (kind, cells), offset, marker in zip(lineup.kinds.items(), offsets, cycle(MARKERS)):
            evidence = [-cells[scheme].medians.get(test, np.nan) for scheme in schemes]
            rows, colour = np.arange(len(schemes)) + offset, COLOURS[lineup.roles[kind]]
            axes.plot(evidence, rows, marker, color=colour, label=kind)
        for row, scheme in enumerate(schemes):
            if all(test not in cells[scheme].medians for cells in lineup.kinds.values()):
                axes.text(0, row, "has none", va="center", color=COLOURS["base"], fontsize=9)
        _name_rows(axes, schemes, title)
    # They share an axis, so the panel that reaches furthest must set it last.
    for axes in sorted(grid, key=lambda axes: axes.dataLim.x1):
        measure_axis(axes, "x", "log10_p", lineup.alpha)
        axes.set_xlabel("Evidence, −log₁₀ p")
    return add_legend(figure)


def quality_figure(qualities: dict[str, list[Quality]]) -> Figure | None:
    """The paper's Figure 7. The first row is of unmarked replies."""
    measured = {
        title: {
            row: found
            for row, repeats in enumerate(qualities.values())
            if (found := spread(getattr(quality, metric) for quality in repeats))
        }
        for metric, title in _METRICS.items()
    }
    measured = {title: rows for title, rows in measured.items() if rows}
    if not measured:
        return None
    figure, grid = panels(len(measured), len(measured), 0.3 * len(qualities) + 0.4, sharey=True)
    for axes, (title, rows) in zip(grid, measured.items(), strict=True):
        means, lows, highs = zip(*rows.values(), strict=True)
        colours = [COLOURS["victim" if row else "legitimate"] for row in rows]
        axes.bar_label(axes.barh([*rows], means, color=colours), fmt="%#.3g", padding=3, fontsize=9)
        axes.hlines([*rows], lows, highs, "black")
        axes.margins(x=0.2)
        axes.locator_params(axis="x", nbins=4)
        _name_rows(axes, list(qualities), title)
    return figure


def _name_rows(axes: Axes, names: list[str], title: str) -> None:
    axes.set_title(title, loc="left", fontsize=11)
    axes.set_yticks(range(len(names)), names)
    axes.set_ylim(len(names) - 0.5, -0.5)
    for row in range(1, len(names)):
        axes.axhline(row - 0.5, color="#d9dee3", linewidth=0.6, zorder=0)
