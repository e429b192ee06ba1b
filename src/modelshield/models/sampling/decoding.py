"""Continuous batching: at every step finished rows leave, and waiting ones take their room."""

from collections import deque
from collections.abc import Collection, Iterator, Sequence
from itertools import groupby

import torch
from torch import Tensor
from transformers import PreTrainedModel

from modelshield.models.sampling.attention import Prefill, Prefix, Span, forward
from modelshield.models.sampling.memory import free_memory
from modelshield.models.sampling.pages import PAGE, PagedAttention, Pages, pages_for
from modelshield.models.sampling.rows import Pick, Row

# Rows, and prompt tokens, in one step. More would be no faster, and would delay the first replies.
_ENOUGH = {"cpu": (256, 1024), "cuda": (1024, 8192)}


@torch.inference_mode()
def decode(
    network: PreTrainedModel, rows: Sequence[Row], pick: Pick, ends: Collection[int]
) -> Iterator[Row]:
    """Write the rows' replies, and yield each row when it meets an end token or its limit."""
    batch = _Batch(network, rows)
    while batch.waiting or batch.running:
        logits = batch.step()
        going: list[Row] = []
        finished: list[Row] = []
        for row, token in zip(batch.running, pick(batch.running, logits), strict=True):
            if token not in ends:
                row.reply.append(token)
            (finished if token in ends or len(row.reply) == row.limit else going).append(row)
        batch.running = going
        for row in finished:
            batch.release(row)
            yield row


class _Batch:
    def __init__(self, network: PreTrainedModel, rows: Sequence[Row]) -> None:
        self._network = network
        # Half of the memory is for the cache, and a quarter for one step's passing tensors.
        memory = free_memory(network.device)
        most_rows, most_tokens = _ENOUGH[network.device.type]
        self._most_rows = _fit(most_rows, memory // 8, 24 * network.config.vocab_size)
        self._most_tokens = _fit(most_tokens, memory // 8, 128 * network.config.hidden_size)
        needs = sorted(map(_need, rows), reverse=True)
        wanted = sum(needs[: self._most_rows])
        self._pages = Pages(network, wanted=wanted, least=needs[0], memory=memory // 2)
        self._unpromised = self._pages.count
        self._tables: dict[int, list[int]] = {}
        self.running: list[Row] = []
        self.waiting = deque(self._twins(rows))
        self._shared = _shared_length([row.prompt for row in rows])
        self._prefix = Prefix(self._shared) if self._shared else None
        if self._prefix:
            shared = rows[0].prompt[: self._shared]
            forward(network, [self._prefix], shared, range(self._shared), read=[])

    def step(self) -> Tensor:
        """Read the running rows' last tokens and newcomers' prompts. Returns logits a row."""
        tokens = [row.reply[-1] for row in self.running]
        positions = [len(row.prompt) + len(row.reply) - 1 for row in self.running]
        spans: list[Span] = [self._continue(positions)] if self.running else []
        read = list(range(len(tokens)))
        readers = read.copy()
        for length, alike in groupby(self._admit(), key=lambda twins: len(twins[0].prompt)):
            tables = []
            for twins in alike:
                tokens += twins[0].prompt[self._shared :]
                positions += range(self._shared, length)
                readers += [len(read)] * len(twins)
                read.append(len(tokens) - 1)
                tables.append([self._tables[row.index] for row in twins])
            spans.append(Prefill(length - self._shared, self._prefix, self._pages, tables))
        logits = forward(self._network, spans, tokens, positions, read)
        return logits if len(readers) == len(read) else logits[readers]

    def release(self, row: Row) -> None:
        self._pages.give_back(self._tables.pop(row.index))
        self._unpromised += _need(row)

    def _continue(self, positions: list[int]) -> PagedAttention:
        tables = [self._tables[row.index] for row in self.running]
        full = [table for table, at in zip(tables, positions, strict=True) if at % PAGE == 0]
        fresh = self._pages.take(len(full))
        self._pages.clear(fresh)
        for table, page in zip(full, fresh, strict=True):
            table.append(page)
        return PagedAttention(self._pages, tables, positions)

    def _admit(self) -> list[list[Row]]:
        """Start the waiting rows that fit. Each is promised all the pages that it may need."""
        admitted: list[list[Row]] = []
        tokens = 0
        while self.waiting:
            twins = self.waiting[0]
            need = sum(map(_need, twins))
            tokens += len(twins[0].prompt) - self._shared
            if (
                need > self._unpromised
                or len(self.running) + len(twins) > self._most_rows
                or (admitted and tokens > self._most_tokens)
            ):
                break
            self._unpromised -= need
            for row in twins:
                self._tables[row.index] = self._pages.take(
                    pages_for(len(row.prompt)) if need else 0
                )
            self.running += twins
            admitted.append(self.waiting.popleft())
        return admitted

    def _twins(self, rows: Sequence[Row]) -> Iterator[list[Row]]:
        """Rows with equal prompts, in groups that fit a batch. Equal lengths come together."""
        ordered = sorted(rows, key=lambda row: (-len(row.prompt), row.prompt))
        for _, equal in groupby(ordered, key=lambda row: row.prompt):
            twins = list(equal)
            size = _fit(self._most_rows, self._pages.count, max(1, *map(_need, twins)))
            yield from (twins[start : start + size] for start in range(0, len(twins), size))


def _need(row: Row) -> int:
    """Pages for a row at its longest. A reply's last token is never read back."""
    return pages_for(len(row.prompt) + row.limit - 1) if row.limit > 1 else 0


def _fit(wanted: int, room: int, each: int) -> int:
    return max(1, min(wanted, room // each))


def _shared_length(prompts: Sequence[list[int]]) -> int:
    """How many tokens all prompts start with, short of any prompt's last."""
    first, last = min(prompts), max(prompts)
    most = min(map(len, prompts)) - 1
    return next((at for at in range(most) if first[at] != last[at]), most)
