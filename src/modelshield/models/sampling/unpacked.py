"""Decoding through transformers' `generate`, for architectures whose rows cannot be packed."""

from collections.abc import Collection, Iterator, Sequence
from itertools import groupby
from typing import Any, cast

import torch
from torch import Tensor
from transformers import GenerationConfig, PreTrainedModel

from modelshield.models.sampling.rows import Pick, Row

# The size of such a model's state is unknown, so a batch holds no more than one long row would.
_BATCH_TOKENS = 4096
_BATCH_ROWS = 32


def decode_unpacked(
    network: PreTrainedModel, rows: Sequence[Row], pick: Pick, ends: Collection[int]
) -> Iterator[Row]:
    """As `decode`. Only rows of one length share a batch: not every model can ignore padding."""

    def shape(row: Row) -> tuple[int, int]:
        return len(row.prompt), row.limit

    # `generate` would otherwise apply the model's own penalties and banned tokens.
    network.generation_config = GenerationConfig(
        eos_token_id=list(ends) or None, pad_token_id=min(ends, default=None)
    )
    for (length, limit), group in groupby(sorted(rows, key=shape), key=shape):
        alike = list(group)
        size = max(1, min(_BATCH_ROWS, _BATCH_TOKENS // (length + limit)))
        for start in range(0, len(alike), size):
            yield from _generate(network, alike[start : start + size], pick, ends)


def _generate(
    network: PreTrainedModel, rows: list[Row], pick: Pick, ends: Collection[int]
) -> list[Row]:
    going = list(range(len(rows)))

    def force_picked(_: Tensor, logits: Tensor) -> Tensor:
        tokens = pick([rows[at] for at in going], logits[going])
        forced = torch.zeros_like(logits)
        forced[going, tokens] = 1
        kept = [(at, token) for at, token in zip(going, tokens, strict=True) if token not in ends]
        going[:] = [at for at, _token in kept]
        for at, token in kept:
            rows[at].reply.append(token)
        return forced

    prompts = torch.tensor([row.prompt for row in rows], device=network.device)
    cast(Any, network).generate(
        prompts,
        attention_mask=torch.ones_like(prompts),
        max_new_tokens=rows[0].limit,
        logits_processor=[force_picked],
    )
    return rows
