"""Checkpoints that a job killed at any moment can resume from, with any number of processes."""

import shutil
import warnings
from pathlib import Path
from typing import Any

import torch
import torch.distributed as dist
import torch.distributed.checkpoint as dcp
from torch import nn

# Torch writes this file last, by renaming, after every process has synced its part.
_SEAL = ".metadata"

warnings.filterwarnings("ignore", "torch.distributed is disabled", module=dcp.__name__)


def last_step(state: Path) -> int:
    """The step of the newest whole checkpoint, or 0."""
    seals = state.glob(f"checkpoint-*/{_SEAL}")
    return max((int(seal.parent.name.removeprefix("checkpoint-")) for seal in seals), default=0)


def discard_all_but(state: Path, step: int) -> None:
    """Delete the other checkpoints, and any epoch that a killed job left half written."""
    for folder in [*state.glob("checkpoint-*"), *state.glob(".epoch-*")]:
        if folder != _folder(state, step):
            shutil.rmtree(folder)


def save(state: Path, step: int, weights: dict[str, nn.Parameter], adam: torch.optim.AdamW) -> None:
    dcp.save(_tensors(weights, adam), checkpoint_id=_folder(state, step))  # type: ignore[attr-defined]
    if not dist.is_initialized() or dist.get_rank() == 0:
        discard_all_but(state, step)


def restore(
    state: Path, step: int, weights: dict[str, nn.Parameter], adam: torch.optim.AdamW
) -> None:
    dcp.load(_tensors(weights, adam), checkpoint_id=_folder(state, step))  # type: ignore[attr-defined]


def _tensors(weights: dict[str, nn.Parameter], adam: torch.optim.AdamW) -> dict[str, Any]:
    for weight in weights.values():
        # Adam makes its state at a weight's first update, and loading needs it to be there.
        if not adam.state[weight]:
            adam.state[weight] = {
                "step": torch.zeros((), device=weight.device),
                "exp_avg": torch.zeros_like(weight),
                "exp_avg_sq": torch.zeros_like(weight),
            }
    return {name: {"weight": p.detach(), **adam.state[p]} for name, p in weights.items()}


def _folder(state: Path, step: int) -> Path:
    return state / f"checkpoint-{step}"
