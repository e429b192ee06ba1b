"""Which rows each optimiser step learns from, and how they are cut up to fit in memory."""

import random
from collections.abc import Sequence
from typing import Any

import torch

from modelshield.models.tuning.examples import Example
from modelshield.models.tuning.settings import Training
from modelshield.streams import derive_seed

_CPU_ACTIVATION_BYTES = 2 * 2**30


def plan_steps(rows: int, training: Training, seed: int) -> list[list[int]]:
    """The row numbers of every step of every epoch."""
    steps = []
    for epoch in range(training.epochs):
        order = random.Random(derive_seed(seed, "order", epoch)).sample(range(rows), rows)
        steps += [
            order[at : at + training.batch_size] for at in range(0, rows, training.batch_size)
        ]
    return steps


def tokens_that_fit(config: Any, device: torch.device, precision: torch.dtype) -> int:
    """How many tokens one pass may hold: their activations get an eighth of a GPU's memory."""
    # Total memory, not free memory, so that a resumed job cuts its steps as before.
    memory = _CPU_ACTIVATION_BYTES
    if device.type == "cuda":
        memory = torch.cuda.get_device_properties(device).total_memory // 8
    values = 32 * config.num_hidden_layers * config.hidden_size + 2 * config.vocab_size
    return max(1, int(memory // (values * precision.itemsize)))


def share_out(rows: Sequence[Example], processes: int, tokens: int) -> list[list[list[Example]]]:
    """Cut a step into rounds of one pass a process, evenly, with at most `tokens` in a pass.

    A longer row has a pass to itself. With fewer rows than processes, some passes are empty.
    """
    longest_first = sorted(rows, key=lambda row: -_size([row]))
    passes: list[list[Example]] = []
    while True:
        passes = [[] for _ in range(len(passes) + processes)]
        for row in longest_first:
            min(passes, key=_size).append(row)
        if all(_size(one) <= tokens or len(one) == 1 for one in passes):
            return [passes[at : at + processes] for at in range(0, len(passes), processes)]


def _size(rows: Sequence[Example]) -> int:
    return sum(len(row["input_ids"]) for row in rows)
