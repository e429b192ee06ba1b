"""The `calibration` part of a config."""

from pydantic import Field

from modelshield.settings import Settings


class Calibration(Settings):
    # Fresh sets of coins for each innocent model.
    coins: int = Field(default=500, ge=1, le=1_000_000)
    # Random choices of probes, for each thief that made no attack.
    orders: int = Field(default=11, ge=1, le=1000)
