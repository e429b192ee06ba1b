"""The ownership experiment as a table, and as a part of the report."""

import math

import msgspec
import pandas as pd
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from modelshield.ownership.findings import INDEPENDENT, STOLEN, Trial
from modelshield.report.palette import COLOURS
from modelshield.report.section import Section, address
from modelshield.report.templates import fill

_UNITS = {"accuracy": "points of accuracy", "perplexity": "percent of perplexity"}
_FOUND = LinearSegmentedColormap.from_list("found", ["#fbe3d0", COLOURS[STOLEN]])


def ownership_table(trials: list[Trial]) -> pd.DataFrame:
    return pd.DataFrame(map(_row, trials))


def ownership_section(table: pd.DataFrame) -> Section:
    table = table.assign(accused=table.verdict == "stolen")
    marked, attacked = (table[table.suspect == name] for name in ("marked", "attacked"))
    innocents = table[table.role == INDEPENDENT]
    survived = f", and {attacked.accused.sum()} of {len(attacked)} after an attack"
    return Section(
        anchor="ownership",
        title="Stolen weights",
        headline=f"{marked.accused.sum()} of {len(marked)} marks found in stolen weights"
        f"{survived * bool(len(attacked))}; {innocents.accused.sum()} of {len(innocents)} "
        "claims on innocent models upheld",
        html=fill(
            "ownership.html",
            alpha=table.alpha.iloc[0],
            hosts=[_host(str(name), rows) for name, rows in table.groupby("host", sort=False)],
        ),
    )


def _row(trial: Trial) -> dict[str, object]:
    claim, exposure = trial.claim, trial.exposure
    return (
        {"mark": claim.mark}
        | {name: getattr(trial, name) for name in ("host", "role", "suspect", "attack", "strength")}
        | {"log10_p": claim.log10_p}
        | msgspec.structs.asdict(claim)
        | {
            "metric": trial.metric,
            "quality": trial.quality,
            "cost": trial.cost,
            "odd_layer": exposure and exposure.layer,
            "odd_layer_z": exposure and exposure.z,
            "mark_detected": exposure and exposure.detected,
        }
    )


def _host(name: str, rows: pd.DataFrame) -> dict[str, object]:
    marks = []
    for _, of_mark in rows.groupby("mark", sort=False):
        attacked = of_mark[of_mark.suspect == "attacked"]
        innocents = of_mark[of_mark.role == INDEPENDENT]
        lost = attacked[~attacked.accused].groupby("attack", sort=False).strength
        marks.append(
            of_mark[of_mark.suspect == "marked"].iloc[0].to_dict()
            | {
                "removed_by": [
                    f"{attack} {', '.join(f'{value:g}' for value in strengths)}"
                    for attack, strengths in lost
                ],
                "innocents": len(innocents),
                "untestable": (innocents.verdict == "untestable").sum(),
                "falsely_accused": innocents.accused.sum(),
                "lowest_innocent": innocents.log10_p.min(),
            }
        )
    return {
        "name": name,
        "original": rows[rows.suspect == "original"].iloc[0].to_dict(),
        "unit": _UNITS[rows.metric.iloc[0]],
        "marks": marks,
        "figure": address(survival_figure(rows[rows.role == STOLEN])),
    }


def survival_figure(thieves: pd.DataFrame) -> Figure:
    """A row for each attack and a column for each mark. A cell is filled if the mark was found."""
    labels = [
        attack if pd.isna(strength) else f"{attack} {strength:g}"
        for attack, strength in zip(thieves.attack, thieves.strength, strict=True)
    ]
    attacks, marks = list(dict.fromkeys(labels)), list(thieves.mark.unique())
    figure = Figure(
        figsize=(1.5 + 1.5 * len(marks), 0.6 + 0.3 * len(attacks)), layout="constrained"
    )
    axes = figure.subplots()
    for label, thief in zip(labels, thieves.itertuples(), strict=True):
        x, y = marks.index(thief.mark), attacks.index(label)
        found = thief.verdict == "stolen"
        # Out of the most that its bits could prove.
        shade = _FOUND(-0.7 * thief.log10_p / (thief.bits * math.log10(2))) if found else "#eef0f2"
        axes.add_patch(Rectangle((x, y), 1, 1, facecolor=shade, edgecolor="white", linewidth=2))
        evidence = f"{abs(thief.log10_p):.1f}" if found else f"lost, {abs(thief.log10_p):.1f}"
        weight = "bold" if found else "normal"
        axes.text(x + 0.06, y + 0.55, evidence, va="center", fontsize=9, fontweight=weight)
        unit = "%" if thief.metric == "perplexity" else ""
        cost = f"{thief.cost:+,.{1 if abs(thief.cost) < 100 else 0}f}{unit}".replace("-", "−")
        axes.text(x + 0.95, y + 0.55, cost, va="center", ha="right", fontsize=8)
    axes.set(xlim=(0, len(marks)), ylim=(len(attacks), 0))
    axes.set_xticks([x + 0.5 for x in range(len(marks))], marks)
    axes.set_yticks([y + 0.5 for y in range(len(attacks))], attacks)
    axes.tick_params(length=0, labeltop=True, labelbottom=False)
    axes.spines[:].set_visible(False)
    return figure
