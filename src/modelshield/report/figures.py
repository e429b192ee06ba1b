"""The figures. Each has a panel for each setting, and one colour for each role."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from itertools import cycle
from statistics import fmean
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator, StrMethodFormatter

from modelshield.config import BASE, EXTERNAL, LEGITIMATE
from modelshield.plan import IMITATION
from modelshield.report.study import Case, by_kind, by_setting

# From Okabe and Ito's palette, which colour-blind readers can tell apart.
_COLOURS = {BASE: "#555555", LEGITIMATE: "#0072B2", IMITATION: "#D55E00", EXTERNAL: "#009E73"}
_LINES = ["solid", "dashed", "dotted", "dashdot", (0, (6, 1.5, 1, 1.5, 1, 1.5))]
_MARKERS = "os^Dv<>"
_WORD_SETS = {"WM": "All words", "WM_Q": "Not in the question", "WM_H": "And rare"}


def draw(cases: list[Case], alpha: float) -> Iterator[tuple[str, Figure]]:
    yield "evidence", _panels(cases, partial(_evidence, alpha=alpha), needs_words=False)
    yield "distributions", _panels(cases, _distributions, needs_words=True)
    yield "word-sets", _panels(cases, _word_sets, needs_words=True)


def _panels(
    cases: list[Case], paint: Callable[[Axes, list[Case]], None], *, needs_words: bool
) -> Figure:
    settings = by_setting(cases)
    heights = [max(3.6, 0.24 * len(by_kind(group)) + 1) for group in settings.values()]
    figure = Figure(figsize=(9, sum(heights)), layout="constrained")
    panels = figure.subplots(len(settings), squeeze=False, height_ratios=heights)[:, 0]
    for axes, (title, group) in zip(panels, settings.items(), strict=True):
        axes.set_title(title, loc="left", fontsize=11)
        axes.spines[["top", "right"]].set_visible(False)
        if not needs_words or all(case.scores.by_word_set for case in group):
            paint(axes, group)
            axes.legend(loc="upper left", bbox_to_anchor=(1.01, 1), frameon=False, handlelength=3.5)
        else:
            axes.text(0.5, 0.5, "This scheme has no watermark words.", ha="center")
            axes.set_axis_off()
    return figure


def _styled(cases: list[Case]) -> Iterator[tuple[list[Case], dict[str, Any]]]:
    patterns = {role: zip(cycle(_LINES), cycle(_MARKERS)) for role in _COLOURS}
    for name, repeats in by_kind(cases).items():
        role = repeats[0].suspect.role
        line, marker = next(patterns[role])
        style = {"label": name, "color": _COLOURS[role], "linestyle": line, "marker": marker}
        yield repeats, style | {"markersize": 5}


def _evidence(axes: Axes, cases: list[Case], alpha: float) -> None:
    for repeats, style in _styled(cases):
        curves = [np.array(case.finding.by_probes) for case in repeats]
        probes = curves[0][:, 0]
        # A repeat whose victim left a question unanswered has other steps.
        evidence = [-np.interp(probes, *curve.T) for curve in curves]
        axes.plot(probes, np.median(evidence, axis=0), **style)
        low, high = np.min(evidence, axis=0), np.max(evidence, axis=0)
        axes.fill_between(probes, low, high, color=style["color"], alpha=0.15, linewidth=0)
    axes.axhline(-math.log10(alpha), color="black", linewidth=0.8, label=f"level: p = {alpha:g}")
    axes.set_yscale("function", functions=(np.arcsinh, np.sinh))
    top = 1.3 * axes.dataLim.y1
    axes.set_yticks([0, *(m * 10**e for e in range(6) for m in (1, 3) if m * 10**e < top)])
    axes.set(xscale="log", ylim=(-0.1, top), xlabel="Questions probed")
    axes.set_ylabel("Evidence, −log₁₀ p")
    axes.set_xticks(probes[::-2])
    axes.xaxis.set_minor_locator(NullLocator())
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))


def _distributions(axes: Axes, cases: list[Case]) -> None:
    for repeats, style in _styled(cases):
        scores = [score for case in repeats for score in case.scores.by_word_set["WM"]]
        axes.ecdf(scores, compress=True, markevery=0.15, **style)
    axes.set(xlabel="Sentence watermark score", ylabel="Share of questions at or below")
    axes.set_ylim(0, 1.03)


def _word_sets(axes: Axes, cases: list[Case]) -> None:
    for repeats, style in _styled(cases):
        means = [
            fmean(fmean(case.scores.by_word_set[name]) for case in repeats) for name in _WORD_SETS
        ]
        axes.plot([f"{text}\n({name})" for name, text in _WORD_SETS.items()], means, **style)
    axes.set(xlabel="Word set", ylabel="Average sentence watermark score", ylim=(0, None))
