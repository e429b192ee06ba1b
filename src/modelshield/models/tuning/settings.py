"""The settings of a fine-tuning, and the record that it leaves."""

from pathlib import Path
from typing import Literal, Self

import msgspec
from pydantic import Field, PositiveInt, model_validator

from modelshield.settings import Settings


class Lora(Settings):
    rank: PositiveInt = 16
    alpha: PositiveInt = 32
    dropout: float = Field(default=0.05, ge=0, lt=1)


class Training(Settings):
    method: Literal["full", "lora", "qlora"] = "full"
    epochs: PositiveInt = 3
    # Earlier epochs after which a copy is kept too, so that one training serves a sweep.
    save_epochs: list[PositiveInt] = []
    learning_rate: float = Field(default=2e-4, gt=0)
    # Rows in one optimiser step, over all devices.
    batch_size: PositiveInt = 16
    warmup_steps: int = Field(default=0, ge=0)
    max_length: int = Field(default=1024, ge=8)
    # The model's own dropout. LoRA's is set apart from it.
    dropout: bool = False
    lora: Lora = Lora()
    checkpoint_seconds: float = Field(default=600, gt=0)

    @model_validator(mode="after")
    def _saves_only_epochs_that_run(self) -> Self:
        if self.kept_epochs[-1] > self.epochs:
            raise ValueError(f"save_epochs has {self.kept_epochs[-1]}, but epochs is {self.epochs}")
        return self

    @property
    def kept_epochs(self) -> list[int]:
        return sorted({*self.save_epochs, self.epochs})


class TrainingRecord(msgspec.Struct):
    rows: int
    # Rows whose answer lost its end, and rows whose question alone filled `max_length`.
    rows_truncated: int
    rows_lost: int
    steps: int
    resumed_from_step: int
    # Mean loss of the saved models on the first answer tokens of the first few training rows.
    loss_before: float
    loss_after: float
    device: str
    precision: str
    processes: int
    seconds: float


def last_epoch(weights: Path) -> Path:
    """The finished model among those that a fine-tuning kept."""
    return max(weights.glob("epoch-*"), key=lambda folder: int(folder.name.rpartition("-")[2]))
