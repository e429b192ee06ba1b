"""Figures of the whole study, with a panel or a row for each setting."""

from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from modelshield.report.figures import drawing
from modelshield.report.figures.drawing import LABELS, WORD_SETS, look
from modelshield.report.study import Kind, Setting

_ATTACK_MARKERS = "^v>"


def evidence(settings: list[Setting], alpha: float) -> Figure:
    def paint(axes: Axes, setting: Setting) -> None:
        for kind in setting.plain:
            probes = _evidence(axes, kind, look(kind.suspect.role))
        for number, kind in enumerate(setting.attacked):
            style = look(kind.suspect.role, linewidth=0.7)
            if kind in setting.named:
                style |= {"label": kind.first.name, "marker": _ATTACK_MARKERS[number]}
                _evidence(axes, kind, style | {"markerfacecolor": "white", "markersize": 6})
            else:
                style |= {"label": "imitation, after an attack", "marker": "", "alpha": 0.5}
                _evidence(axes, kind, style, band=False)
        drawing.measure_axis(axes, "y", "log10_p", alpha)
        drawing.count_axis(axes, "Questions probed", probes[:: -(len(probes) // 5 + 1)])

    return _panels(settings, paint)


def distributions(settings: list[Setting]) -> Figure:
    def paint(axes: Axes, setting: Setting) -> None:
        # Each curve goes on to here, so that one of zeros alone is still seen.
        end = max(max(kind.scores()) for kind in setting.plain) or 1
        for kind in setting.plain:
            # Not `ecdf`: compressed, it counts one of several equal scores, and many are 0.
            scores, counts = np.unique(kind.scores(), return_counts=True)
            shares = counts.cumsum() / counts.sum()
            style = look(kind.suspect.role, markevery=0.15)
            axes.step([*scores, end], [*shares, 1], where="post", **style)
        axes.set(xlabel="Sentence watermark score", ylabel="Share of questions at or below")
        axes.set_ylim(0, 1.03)

    return _panels(settings, paint)


def word_sets(settings: list[Setting]) -> Figure:
    def paint(axes: Axes, setting: Setting) -> None:
        for number, kind in enumerate(setting.plain):
            for place, measure in enumerate(WORD_SETS):
                aside = place + _aside(number, len(setting.plain))
                drawing.curve(axes, [aside], [kind], measure, linestyle="none")
        names = [
            name.replace(": ", "\n").replace("in the ", "in the\n") for name in WORD_SETS.values()
        ]
        axes.set_xticks(range(len(names)), names)
        axes.set(xlabel="Word set", xlim=(-0.5, len(names) - 0.5))
        drawing.name_axis(axes, "y", LABELS["asws"])

    return _panels(settings, paint)


def scores_and_quality(settings: list[Setting]) -> Figure:
    measures = ["asws"] * settings[0].has_words + ["rouge", "bleu"]
    figure, grid = drawing.panels(len(measures), 3, 0.6 * len(settings) + 0.8, sharey=True)
    for axes, measure in zip(grid, measures, strict=True):
        for row, setting in enumerate(settings):
            axes.axhspan(row - 0.42, row + 0.42, color="#f5f7f9", zorder=0)
            for number, kind in enumerate(setting.plain):
                drawing.dot(axes, row + _aside(number, len(setting.plain)), kind, measure)
        drawing.name_axis(axes, "x", LABELS[measure])
    grid[0].set_yticks(range(len(settings)), [_two_lines(setting) for setting in settings])
    grid[0].set(ylim=(len(settings) - 0.5, -0.5), ylabel="Setting")
    return drawing.add_legend(figure)


def _panels(settings: list[Setting], paint: Callable[[Axes, Setting], None]) -> Figure:
    columns = 2 if len(settings) in (2, 4) else 3
    width = drawing.WIDTH if len(settings) > 1 else 7.5
    figure, grid = drawing.panels(len(settings), columns, 3.2, width=width)
    for axes, setting in zip(grid, settings, strict=True):
        axes.set_title(_two_lines(setting), loc="left", fontsize=10)
        paint(axes, setting)
    return drawing.add_legend(figure, columns=3)


def _evidence(axes: Axes, kind: Kind, style: dict[str, Any], *, band: bool = True) -> Any:
    """Returns the numbers of probes at which the evidence is known."""
    curves = [np.array(case.finding.by_probes) for case in kind.cases]
    probes = curves[0][:, 0]
    # A repeat whose victim left a question unanswered has other steps.
    found = np.array([-np.interp(probes, *curve.T) for curve in curves])
    axes.plot(probes, found.mean(0), **style)
    if band:
        low, high = found.min(0), found.max(0)
        axes.fill_between(probes, low, high, color=style["color"], alpha=0.15, linewidth=0)
    return probes


def _aside(number: int, count: int) -> float:
    return 0.24 * (number - (count - 1) / 2)


def _two_lines(setting: Setting) -> str:
    return setting.title.replace(", ", ",\n")
