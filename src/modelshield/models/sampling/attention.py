"""One forward pass over many rows' tokens laid end to end, through the model's own modules."""

from collections.abc import Sequence
from typing import Protocol, cast

import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention
from transformers import AttentionInterface, PreTrainedConfig, PreTrainedModel

from modelshield.models.sampling.pages import Pages, mask

PACKED = "modelshield_packed"

# In these, tokens meet only in plain or sliding-window attention. Each is tested against
# `generate`. Recurrent layers, ALiBi, soft caps and sinks would go wrong here without a sign.
ARCHITECTURES = frozenset(
    [
        "gemma",
        "gemma3_text",
        "gpt2",
        "gpt_neox",
        "granite",
        "llama",
        "mistral",
        "mixtral",
        "olmo2",
        "phi",
        "phi3",
        "qwen2",
        "qwen3",
        "qwen3_moe",
        "smollm3",
    ]
)


def can_pack(config: PreTrainedConfig) -> bool:
    # These kinds of rotary embedding change with the longest row in the batch.
    rope = str(getattr(config, "rope_parameters", None))
    return config.model_type in ARCHITECTURES and "dynamic" not in rope and "longrope" not in rope


class Span(Protocol):
    """Attention for a run of the packed tokens. Takes and returns [token, head, width]."""

    tokens: int

    def __call__(
        self,
        layer: int,
        query: Tensor,
        key: Tensor,
        value: Tensor,
        scale: float,
        window: int | None,
    ) -> Tensor: ...


class PromptAttention:
    """Attention for `count` prompts that each add `length` tokens to a shared prefix."""

    def __init__(self, count: int, length: int, prefix: "Prefix | None" = None) -> None:
        self.tokens = count * length
        self._count, self._length, self._prefix = count, length, prefix
        self._masks: dict[int | None, Tensor] = {}

    def __call__(
        self,
        layer: int,
        query: Tensor,
        key: Tensor,
        value: Tensor,
        scale: float,
        window: int | None,
    ) -> Tensor:
        query, key, value = (
            states.unflatten(0, (self._count, -1)).transpose(1, 2) for states in (query, key, value)
        )
        if self._prefix is not None:
            key, value = (
                torch.cat([shared.expand(self._count, -1, -1, -1), own], dim=2)
                for shared, own in zip(self._prefix.states[layer], (key, value), strict=True)
            )
        self.keep(layer, key, value)
        if window not in self._masks:
            positions = torch.arange(key.shape[2], device=key.device)
            distance = positions[-self._length :, None] - positions
            self._masks[window] = mask(distance, window).to(query.dtype)
        # Key heads join the batch, so that a view shares each among its query heads.
        grouped = query.reshape(-1, query.shape[1] // key.shape[1], *query.shape[2:])
        key, value = (
            states.flatten(0, 1)[:, None].expand(-1, grouped.shape[1], -1, -1)
            for states in (key, value)
        )
        output = scaled_dot_product_attention(grouped, key, value, self._masks[window], scale=scale)
        return output.reshape(query.shape).transpose(1, 2).flatten(0, 1)

    def keep(self, layer: int, keys: Tensor, values: Tensor) -> None:
        """Put a layer's keys and values where later tokens will look for them."""


class Prefix(PromptAttention):
    """The tokens that all prompts start with."""

    def __init__(self, length: int) -> None:
        super().__init__(1, length)
        self.states: dict[int, tuple[Tensor, Tensor]] = {}

    def keep(self, layer: int, keys: Tensor, values: Tensor) -> None:
        self.states[layer] = keys.clone(), values.clone()


class Prefill(PromptAttention):
    """Prompts of one length. `tables` holds, for each, the pages of every row that continues it."""

    def __init__(
        self,
        length: int,
        prefix: Prefix | None,
        pages: Pages,
        tables: Sequence[Sequence[list[int]]],
    ) -> None:
        super().__init__(len(tables), length, prefix)
        self._cache = pages
        copies = [
            (page, prompt * len(table) + place)
            for prompt, twins in enumerate(tables)
            for table in twins
            for place, page in enumerate(table)
        ]
        self._copies = torch.tensor(copies, device=pages.keys.device)

    def keep(self, layer: int, keys: Tensor, values: Tensor) -> None:
        if len(self._copies):
            self._cache.write(layer, self._copies[:, 0], self._copies[:, 1], keys, values)


def forward(
    network: PreTrainedModel,
    spans: Sequence[Span],
    tokens: Sequence[int],
    positions: Sequence[int],
    read: Sequence[int],
) -> Tensor:
    """The logits that follow the tokens at the places in `read`, and no others."""
    inputs = torch.tensor([tokens, positions], device=network.device)
    output = network(
        input_ids=inputs[:1],
        position_ids=inputs[1:],
        use_cache=False,
        logits_to_keep=torch.tensor(read, dtype=torch.long, device=network.device),
        spans=spans,
    )
    return cast(Tensor, output.logits[0])


def _attend(
    module: torch.nn.Module,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attention_mask: None,
    *,
    spans: Sequence[Span],
    scaling: float,
    sliding_window: int | None = None,
    **_: object,
) -> tuple[Tensor, None]:
    sizes = [span.tokens for span in spans]
    queries, keys, values = (
        states[0].transpose(0, 1).split(sizes) for states in (query, key, value)
    )
    layer = cast(int, module.layer_idx)
    outputs = [
        span(layer, queries[at], keys[at], values[at], scaling, sliding_window)
        for at, span in enumerate(spans)
    ]
    return torch.cat(outputs)[None], None


AttentionInterface.register(PACKED, _attend)
