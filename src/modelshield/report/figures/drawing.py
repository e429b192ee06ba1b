"""What the figures share: a look for each role, panels, and the marks for repeats."""

import math
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, NullLocator, StrMethodFormatter

from modelshield.config import BASE, EXTERNAL, LEGITIMATE
from modelshield.detection.scores import top_scores
from modelshield.plan import IMITATION
from modelshield.report.palette import COLOURS
from modelshield.report.study import Kind

WIDTH = 10.5
LABELS = {
    "log10_p": "Twin test's evidence,\n−log₁₀ p",
    "asws": "Average sentence\nwatermark score",
    "rouge": "ROUGE-Lsum",
    "bleu": "BLEU",
}
TOP_SCORES = "Top k sentence\nwatermark scores"
WORD_SETS = {"asws": "WM: all words", "asws_q": "WM_Q: not in the question", "asws_h": "WM_H: rare"}
# A role has a shape and a line too, so that no reader needs its colour.
_LOOKS = {
    BASE: ("s", "dotted"),
    LEGITIMATE: ("o", "dashed"),
    IMITATION: ("D", "solid"),
    EXTERNAL: ("P", "dashdot"),
}

# The axis that shows the measure. The other one tells the suspects apart.
Along = Literal["x", "y"]


def look(role: str, **changes: Any) -> dict[str, Any]:
    marker, line = _LOOKS[role]
    style = {"color": COLOURS[role], "marker": marker, "linestyle": line}
    return style | {"markersize": 5, "label": role} | changes


def panels(
    count: int, columns: int, row_height: float, *, width: float = WIDTH, **shared: Any
) -> tuple[Figure, list[Axes]]:
    columns = min(columns, count)
    rows = math.ceil(count / columns)
    figure = Figure(figsize=(width, rows * row_height + 0.5))
    figure.set_layout_engine("constrained", wspace=0.05, hspace=0.05)
    grid = list(figure.subplots(rows, columns, squeeze=False, **shared).flat)
    for axes in grid:
        axes.spines[["top", "right"]].set_visible(False)
        axes.tick_params(labelsize=9)
        axes.xaxis.label.set_fontsize(9.5)
        axes.yaxis.label.set_fontsize(9.5)
    for spare in grid[count:]:
        spare.remove()
    return figure, grid[:count]


def add_legend(figure: Figure, columns: int = 5) -> Figure:
    """One legend for all the panels."""
    named = {
        label: handle
        for axes in figure.axes
        for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    figure.legend(
        named.values(),
        named.keys(),
        loc="outside lower center",
        ncols=columns,
        frameon=False,
        handlelength=3.5,
        fontsize=9.5,
    )
    return figure


def spreads(kinds: Sequence[Kind], measure: str) -> tuple[Any, Any]:
    """Each kind's mean, and how far its repeats reach below and above that."""
    unknown = (math.nan,) * 3
    found = np.array([kind.spread(measure) or unknown for kind in kinds])
    mean, low, high = (-found[:, [0, 2, 1]] if measure == "log10_p" else found).T
    return mean, [mean - low, high - mean]


def curve(
    axes: Axes, places: Sequence[Any], kinds: Sequence[Kind], measure: str, **style: Any
) -> None:
    mean, reach = spreads(kinds, measure)
    style = look(kinds[-1].suspect.role, **style)
    axes.plot(places, mean, clip_on=False, **style)
    axes.errorbar(places, mean, yerr=reach, linestyle="none", color=style["color"], linewidth=1)


def dot(axes: Axes, row: float, kind: Kind, measure: str) -> None:
    mean, reach = spreads([kind], measure)
    style = look(kind.suspect.role, linestyle="none")
    axes.plot(mean, [row], clip_on=False, **style)
    axes.errorbar(mean, [row], xerr=reach, linestyle="none", color=style["color"], linewidth=1)


def boxes(axes: Axes, kinds: Sequence[Kind], along: Along) -> None:
    """Quartiles and extremes of the scores that the paper's rapid test looks at."""
    for place, kind in enumerate(kinds):
        line = {"color": COLOURS[kind.suspect.role]}
        axes.boxplot(
            [s for case in kind.cases for s in top_scores(case.scores.by_word_set.get("WM", []))],
            positions=[place],
            widths=0.55,
            whis=(0, 100),
            orientation="horizontal" if along == "x" else "vertical",
            manage_ticks=False,
            boxprops=line,
            whiskerprops=line,
            capprops=line,
            medianprops=line | {"linewidth": 2},
        )
    name_axis(axes, along, TOP_SCORES)


def name_axis(axes: Axes, along: Along, label: str) -> None:
    """Start it at 0, so that a small difference looks small. Call this after drawing."""
    axis = axes.xaxis if along == "x" else axes.yaxis
    axis.set_major_locator(MaxNLocator(4))
    axes.set(**{f"{along}label": label, f"{along}lim": (0, 1.08 * _top(axes, along) or 1)})


def measure_axis(axes: Axes, along: Along, measure: str, alpha: float) -> None:
    if measure != "log10_p":
        name_axis(axes, along, LABELS[measure])
        return
    line = axes.axvline if along == "x" else axes.axhline
    line(-math.log10(alpha), color="black", linewidth=0.8, label=f"level: p = {alpha:g}")
    top = 1.4 * _top(axes, along)
    (axes.set_xscale if along == "x" else axes.set_yscale)(
        "function", functions=(np.arcsinh, np.sinh)
    )
    steps = (1,) if along == "x" and top > 300 else (1, 3)
    ticks = [0, *(m * 10**e for e in range(7) for m in steps if m * 10**e < top)]
    axes.set(**{f"{along}ticks": ticks})
    axes.set(**{f"{along}lim": (-0.1, top), f"{along}label": LABELS[measure]})


def count_axis(axes: Axes, label: str, ticks: Any) -> None:
    """A logarithmic x-axis of questions or replies."""
    axes.set(xscale="log", xlabel=label, xticks=ticks)
    axes.xaxis.set_minor_locator(NullLocator())
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))


def _top(axes: Axes, along: Along) -> float:
    return max(0.0, axes.dataLim.x1 if along == "x" else axes.dataLim.y1)
