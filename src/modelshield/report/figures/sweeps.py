"""Figures of one setting's thieves: over epochs, and under attacks."""

from collections.abc import Iterator

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from modelshield.config import BASE, LEGITIMATE
from modelshield.plan import IMITATION
from modelshield.report.figures import drawing
from modelshield.report.figures.drawing import LABELS, WORD_SETS, look
from modelshield.report.study import Kind, Setting, grouped

_EDITS = {"insert", "delete", "replace", "scramble"}
_SHORT_NAMES = {BASE: "base", LEGITIMATE: "legit."}
_SHARES = {
    "subset": "η, the share of served replies trained on",
    "mix": "ρ, the share of training rows that were stolen",
}


def epochs(setting: Setting, alpha: float) -> Figure:
    measures = [*(WORD_SETS if setting.has_words else ()), "log10_p", "rouge", "bleu"]
    figure, grid = drawing.panels(len(measures), 3, 2.9)
    by_role = grouped((k for k in setting.kinds if not k.first.attack), lambda k: k.suspect.role)
    for axes, measure in zip(grid, measures, strict=True):
        _level(axes, by_role[BASE][0], measure)
        for role in (LEGITIMATE, IMITATION):
            drawing.curve(axes, setting.epochs, by_role[role], measure)
        if measure in WORD_SETS:
            axes.set_title(WORD_SETS[measure], loc="left", fontsize=10)
            drawing.name_axis(axes, "y", LABELS["asws"])
        else:
            drawing.measure_axis(axes, "y", measure, alpha)
        axes.set_xlabel("Epochs of training")
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    return drawing.add_legend(figure)


def attacks(setting: Setting, alpha: float) -> Iterator[tuple[str, Figure]]:
    for family, kinds in grouped(setting.attacked, _family).items():
        if family in _SHARES:
            yield family, _against_share(setting, kinds, _SHARES[family], alpha)
        else:
            yield family, _side_by_side(setting, kinds, alpha)


def _family(kind: Kind) -> str:
    attack = kind.first.attack
    if attack and not attack.after and attack.name in _EDITS | _SHARES.keys():
        return "edits" if attack.name in _EDITS else attack.name
    return "other-attacks"


def _against_share(setting: Setting, kinds: list[Kind], share: str, alpha: float) -> Figure:
    """The unattacked thief is the one whose share is 1."""
    controls = [kind for kind in setting.plain if not kind.first.guilty]
    ordered = sorted(kinds, key=lambda kind: (kind.suspect.attack, kind.suspect.ratio or 1))
    by_title = grouped(ordered, lambda kind: kind.suspect.attack)
    names = [
        f"{kind.suspect.ratio:g}" + f"\n{kind.suspect.attack}" * (len(by_title) > 1)
        for kind in ordered
    ] + ["1\n(no attack)"]
    thieves = [*ordered, *(kind for kind in setting.plain if kind.first.guilty)]
    measures = ["log10_p", "rouge", *["asws"] * setting.has_words]
    figure, grid = drawing.panels(len(measures) + setting.has_words, 2, 3)
    for axes, measure in zip(grid, measures, strict=False):
        for control in controls:
            _level(axes, control, measure)
        # A line would join the last of one title to the first of the next.
        line = "solid" if len(by_title) == 1 else "none"
        drawing.curve(axes, range(len(thieves)), thieves, measure, linestyle=line)
        drawing.measure_axis(axes, "y", measure, alpha)
        axes.set_xticks(range(len(names)), names)
        axes.set(xlabel=share, xlim=(-0.5, len(names) - 0.5))
    if setting.has_words:
        drawing.boxes(grid[-1], controls + thieves, "y")
        names = [_SHORT_NAMES[kind.suspect.role] for kind in controls] + names
        grid[-1].set_xticks(range(len(names)), names)
        grid[-1].set_xlabel(share)
    return drawing.add_legend(figure)


def _side_by_side(setting: Setting, attacked: list[Kind], alpha: float) -> Figure:
    kinds = setting.plain + attacked
    measures = ["log10_p", "rouge", *["asws"] * setting.has_words]
    count = len(measures) + setting.has_words
    figure, grid = drawing.panels(count, count, 0.27 * len(kinds) + 1.1, sharey=True)
    for axes, measure in zip(grid, measures, strict=False):
        for row, kind in enumerate(kinds):
            drawing.dot(axes, row, kind, measure)
        drawing.measure_axis(axes, "x", measure, alpha)
    if setting.has_words:
        drawing.boxes(grid[-1], kinds, "x")
    for axes in grid:
        axes.grid(axis="y", color="#e6e9ec")
        axes.set_axisbelow(True)
    names = [kind.first.name.removeprefix(f"{IMITATION}, ") for kind in kinds]
    grid[0].set_yticks(range(len(kinds)), names)
    grid[0].set(ylim=(len(kinds) - 0.5, -0.5), ylabel="Suspect")
    return drawing.add_legend(figure)


def _level(axes: Axes, kind: Kind, measure: str) -> None:
    """A model that is the same at every step of the sweep."""
    (mean,), ((below,), (above,)) = drawing.spreads([kind], measure)
    style = look(kind.suspect.role, marker="")
    axes.axhline(mean, **style)
    axes.axhspan(mean - below, mean + above, color=style["color"], alpha=0.12, linewidth=0)
