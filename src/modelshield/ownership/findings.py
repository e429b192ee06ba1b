"""What a claim finds, and what the experiment records. This file imports no torch."""

from typing import Literal

import msgspec

STOLEN, INDEPENDENT = "stolen", "independent"


class Claim(msgspec.Struct):
    verdict: Literal["stolen", "no evidence", "untestable"]
    # Corrected for the number of readings.
    log10_p: float
    alpha: float
    mark: str
    bits: int
    # In the reading that decided.
    agreeing: int
    readings: int
    certified_radius: float | None


class Receipt(msgspec.Struct):
    output: str
    key: str
    key_sha256: str
    # The rise on text that the original wrote, and that marking did not see.
    perplexity_percent: float
    claim: Claim


class Exposure(msgspec.Struct):
    """What a thief learns from the statistics of the weights."""

    # The layer that stands out most from others of its shape, and by how many standard deviations.
    layer: str
    z: float
    detected: bool


class Trial(msgspec.Struct):
    """One suspect, tested against one key."""

    host: str
    role: str
    suspect: str
    claim: Claim
    metric: Literal["accuracy", "perplexity"]
    attack: str = "none"
    strength: float | None = None
    quality: float | None = None
    # Points of accuracy, or percent of perplexity. A mark's is counted from the original, and an
    # attack's from the marked model.
    cost: float | None = None
    exposure: Exposure | None = None
