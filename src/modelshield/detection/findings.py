"""What an experiment records about each suspect."""

import msgspec

from modelshield.detection.paper import Contrast, Rapid


class ChosenThreshold(msgspec.Struct):
    value: float
    # Each human corpus's watermark score, by file.
    human_scores: dict[str, float]


class Scores(msgspec.Struct):
    # For WM, WM_Q and WM_H, each ledger row's sentence watermark score. Empty without words.
    by_word_set: dict[str, list[float]]
    # The texts in which a word had to be rare to count in WM_H.
    rare_in: str


class Finding(msgspec.Struct):
    verdict: str
    log10_p: float
    rows: int
    # The twin test's log10 p, had the ledger and the probing ended after so many rows.
    by_probes: list[tuple[int, float]]
    # The paper's tests. All are None without watermark words; no model is its own control.
    rapid: Rapid | None
    ks_base: Contrast | None
    ks_legitimate: Contrast | None
