"""Figures with a point for each of a thief's answers."""

import numpy as np
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from modelshield.evaluation.findings import Likeness
from modelshield.report.figures import drawing
from modelshield.report.figures.drawing import WORD_SETS, look
from modelshield.report.palette import COLOURS
from modelshield.report.study import Kind, grouped

_MOST_POINTS = 2000
_FEWEST_FOR_A_MEAN = 5


def word_counts(thief: Kind) -> Figure:
    figure, grid = drawing.panels(4, 2, 2.4, sharex="col", sharey="row", height_ratios=[2, 1])
    colour = COLOURS[thief.suspect.role]
    random = np.random.default_rng(0)
    for column, (word_set, measure) in enumerate([("WM", "asws"), ("WM_Q", "asws_q")]):
        axes, below = grid[column::2]
        counts = np.concatenate([case.scores.word_counts[word_set] for case in thief.cases])
        scores = np.array(thief.scores(word_set))
        shown = random.permutation(len(scores))[:_MOST_POINTS]
        axes.plot(
            counts[shown] + random.uniform(-0.25, 0.25, len(shown)),
            scores[shown],
            ".",
            color=colour,
            alpha=0.3,
            markeredgewidth=0,
            rasterized=True,
            label="imitation, one question",
        )
        found, often = np.unique(counts, return_counts=True)
        common = found[often >= _FEWEST_FOR_A_MEAN]
        means = [scores[counts == count].mean() for count in common]
        axes.plot(common, means, color="black", marker="_", markersize=22, label="mean")
        axes.set_title(WORD_SETS[measure], loc="left", fontsize=10)
        axes.set_ylabel("Sentence watermark score")
        below.bar(found, often / often.sum(), width=0.5, color=COLOURS["victim"])
        below.set(xlabel="Watermark words of the served reply", ylabel="Share of replies")
        below.set_xlim(-0.5, found[-1] + 0.5)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    return drawing.add_legend(figure)


def bertscore(found: list[Likeness]) -> Figure:
    by_role = grouped(sorted(found, key=lambda one: one.score), lambda one: one.role)
    figure, grid = drawing.panels(len(by_role), 2, 3.8, sharex=True, sharey=True)
    highest = max(one.score for one in found) or 1
    for axes, (role, points) in zip(grid, sorted(by_role.items()), strict=True):
        style = look(role)
        drawn = axes.scatter(
            [one.precision for one in points],
            [one.recall for one in points],
            c=[one.score for one in points],
            s=22,
            cmap=LinearSegmentedColormap.from_list(role, ["white", style["color"], "black"]),
            vmin=0,
            vmax=highest,
            marker=style["marker"],
            edgecolors=style["color"],
            linewidths=0.4,
        )
        figure.colorbar(drawn, label="Sentence watermark score")
        axes.set_title(role, loc="left", fontsize=10)
        axes.set(xlabel="BERTScore's precision", ylabel="BERTScore's recall")
    return figure
