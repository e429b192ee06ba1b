"""One colour a role, in every figure. Colour-blind readers can tell Okabe and Ito's apart."""

COLOURS = {
    "base": "#555555",
    "legitimate": "#0072B2",
    "independent": "#0072B2",
    "imitation": "#D55E00",
    "stolen": "#D55E00",
    "external": "#009E73",
    "victim": "#CC79A7",
}
MARKERS = "os^Dv<>PX"
LINES = ["solid", "dashed", "dotted", "dashdot", (0, (6, 1.5, 1, 1.5, 1, 1.5))]
