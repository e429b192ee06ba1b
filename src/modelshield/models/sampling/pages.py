"""A cache of keys and values in fixed pages, so that rows come and go without moving the rest."""

import heapq
from collections.abc import Sequence
from functools import cache
from itertools import accumulate

import torch
from torch import Tensor
from torch.nn.functional import embedding_bag, pad
from transformers import PreTrainedModel

PAGE = 64  # tokens


def pages_for(tokens: int) -> int:
    return -(-tokens // PAGE)


def mask(distance: Tensor, window: int | None) -> Tensor:
    """What to add to the score of a key that lies `distance` tokens before its query."""
    hidden = distance < 0 if window is None else (distance < 0) | (distance >= window)
    return torch.where(hidden, -torch.inf, 0.0)


class Pages:
    """Room for up to `wanted` pages in `memory` bytes, and never for fewer than `least`."""

    def __init__(self, network: PreTrainedModel, *, wanted: int, least: int, memory: int) -> None:
        config, dtype, device = network.config, network.dtype, network.device
        layers, queries = config.num_hidden_layers, config.num_attention_heads
        heads = getattr(config, "num_key_value_heads", queries)
        width = getattr(config, "head_dim", None) or config.hidden_size // queries
        # Scores come out in the keys' precision. Some families, such as Qwen2, have huge ones.
        rounding_is_safe = dtype == torch.bfloat16 and config.model_type in ("gpt2", "llama")
        key_dtype = dtype if rounding_is_safe else torch.float32
        page_bytes = layers * heads * width * PAGE * (key_dtype.itemsize + dtype.itemsize)
        self.count = max(least, min(wanted, memory // page_bytes))
        shape = (layers, self.count, heads)
        self.keys = torch.empty(*shape, width, PAGE, dtype=key_dtype, device=device)
        self.values = torch.empty(*shape, PAGE, width, dtype=dtype, device=device)
        self._free = list(range(self.count))

    def take(self, count: int) -> list[int]:
        """The lowest free pages, which keeps those in use close together."""
        return [heapq.heappop(self._free) for _ in range(count)]

    def give_back(self, pages: Sequence[int]) -> None:
        for page in pages:
            heapq.heappush(self._free, page)

    def clear(self, pages: list[int]) -> None:
        """Unwritten slots get no weight, but a NaN left in one would spread all the same."""
        self.keys[:, pages] = 0
        self.values[:, pages] = 0

    def write(
        self, layer: int, pages: Tensor, sources: Tensor, keys: Tensor, values: Tensor
    ) -> None:
        """Fill pages from [prompt, head, token, width]; `sources` counts through prompts' pages."""

        def cut(states: Tensor) -> Tensor:
            whole = pad(states, (0, 0, 0, -states.shape[2] % PAGE))
            paged: Tensor = whole.unflatten(2, (-1, PAGE)).transpose(1, 2).flatten(0, 1)
            return paged.index_select(0, sources)

        self.keys[layer].index_copy_(0, pages, cut(keys).mT.contiguous().to(self.keys.dtype))
        self.values[layer].index_copy_(0, pages, cut(values))


class PagedAttention:
    """Attention for one new token a row. The work is by page, so short rows pay for no padding."""

    def __init__(self, pages: Pages, tables: Sequence[list[int]], positions: list[int]) -> None:
        device = pages.keys.device
        self._cache = pages
        self.tokens = len(tables)
        counts = [len(table) for table in tables]
        used = [page for table in tables for page in table]
        self._extent = max(used) + 1
        self._pages = torch.tensor(used, device=device)
        self._each_page = torch.arange(len(used), device=device)
        self._starts = torch.tensor([0, *accumulate(counts[:-1])], device=device)
        self._rows = torch.repeat_interleave(torch.tensor(counts)).to(device)
        position = torch.tensor(positions, device=device)
        self._newest = self._pages[self._starts + position // PAGE], position % PAGE
        first = (self._each_page - self._starts[self._rows]) * PAGE
        distance = (position[self._rows] - first)[:, None] - torch.arange(PAGE, device=device)
        self._masks = cache(lambda window: mask(distance, window)[:, None, None])
        self._bags: dict[int, tuple[Tensor, Tensor]] = {}

    def __call__(
        self,
        layer: int,
        query: Tensor,
        key: Tensor,
        value: Tensor,
        scale: float,
        window: int | None,
    ) -> Tensor:
        """Takes and returns [row, head, width]."""
        keys, values = self._cache.keys[layer], self._cache.values[layer]
        page, slot = self._newest
        keys[page, :, :, slot] = key.to(keys.dtype)
        values[page, :, slot] = value
        # Query heads that share a key head are rows of one product: nothing is repeated.
        grouped = query.unflatten(1, (key.shape[1], -1)).to(keys.dtype)
        scores = self._times(grouped.index_select(0, self._rows), keys).float()
        scores = torch.add(self._masks(window), scores, alpha=scale, out=scores)
        peak = self._by_row(scores.amax(-1, keepdim=True), "max")
        weights = scores.sub_(peak.index_select(0, self._rows)).exp_()
        total = self._by_row(weights.sum(-1, keepdim=True), "sum")
        weights = weights.div_(total.index_select(0, self._rows)).to(values.dtype)
        return self._by_row(self._times(weights, values), "sum").flatten(1, 2)

    def _by_row(self, by_page: Tensor, reduction: str) -> Tensor:
        # Unlike index_add, this adds in a fixed order on a GPU.
        rows = embedding_bag(self._each_page, by_page.flatten(1), self._starts, mode=reduction)
        return rows.view(-1, *by_page.shape[1:])

    def _times(self, vectors: Tensor, matrices: Tensor) -> Tensor:
        """`vectors @ matrices[pages]`, without copying the pages."""
        product = self._bag_product if vectors.is_cpu else self._batched_product
        return product(vectors, matrices)

    def _batched_product(self, vectors: Tensor, matrices: Tensor) -> Tensor:
        spread = vectors.new_zeros(self._extent, *vectors.shape[1:])
        spread[self._pages] = vectors
        return (spread @ matrices[: self._extent])[self._pages]

    def _bag_product(self, vectors: Tensor, matrices: Tensor) -> Tensor:
        """A weighted sum of matrix rows: on a CPU several times as fast as SDPA or bmm."""
        _, heads, group, height = vectors.shape
        if height not in self._bags:
            within = torch.arange(heads * height).view(heads, 1, height).expand(-1, group, -1)
            lines = (self._pages[:, None, None, None] * (heads * height) + within).flatten()
            self._bags[height] = lines, torch.arange(0, len(lines) + 1, height)
        lines, starts = self._bags[height]
        sums = embedding_bag(
            lines,
            matrices.flatten(0, 2),
            starts,
            mode="sum",
            per_sample_weights=vectors.flatten(),
            include_last_offset=True,
        )
        return sums.view(*vectors.shape[:3], -1)
