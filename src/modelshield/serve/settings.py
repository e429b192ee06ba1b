"""What an owner decides about the proxy."""

from pathlib import Path

from pydantic import Field

from modelshield.records.ledger import MAX_DRAWS
from modelshield.settings import Settings

MAX_TEMPERATURE = 2


class Serving(Settings):
    ledger: Path
    keys: Path
    host: str = Field(default="127.0.0.1", min_length=1)
    port: int = Field(default=8000, ge=0, le=65_535)
    workers: int = Field(default=1, ge=1, le=256)
    draws: int = Field(default=2, ge=1, le=MAX_DRAWS)
    twin_rate: float = Field(default=1, ge=0, le=1)
    structured: bool = True
    # For requests that state none. A server's own default may be greedy.
    temperature: float = Field(default=1, ge=0, le=MAX_TEMPERATURE)
    min_temperature: float = Field(default=0, ge=0, le=MAX_TEMPERATURE)
    max_new_tokens: int | None = Field(default=None, ge=1)
    max_request_bytes: int = Field(default=4_000_000, ge=1, le=16_000_000)
