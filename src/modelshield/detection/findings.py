"""What an experiment records about each suspect."""

import msgspec

from modelshield.detection.paper import Contrast, Rapid
from modelshield.evaluation.recall import Recall


class HumanScore(msgspec.Struct):
    file: str
    texts: int
    # The mean and the standard deviation of the top 1% of its texts' scores.
    score: float
    deviation: float


class ChosenThreshold(msgspec.Struct):
    value: float
    corpora: list[HumanScore] = []


class Scores(msgspec.Struct):
    # For WM, WM_Q and WM_H, each ledger row's sentence watermark score. Empty without words.
    by_word_set: dict[str, list[float]]
    # For the same sets and rows, how many watermark words the served reply had.
    word_counts: dict[str, list[int]] = {}
    recall: Recall | None = None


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
