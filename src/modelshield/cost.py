"""What marking costs. Code adds to a meter where the work is done, and a step reads it."""

import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager

import msgspec

from modelshield.records.journal import Journal

meter: defaultdict[str, float] = defaultdict(float)


class Cost(msgspec.Struct):
    """Of all draws, redrawn ones too. An API's tokens and time are not seen here."""

    replies: int
    prompt_tokens: int
    reply_tokens: int
    # CPU time without loading the model, and the part of it that went to the scheme's hooks.
    seconds: float
    marking_seconds: float


@contextmanager
def timed(account: str) -> Iterator[None]:
    started = time.process_time()
    try:
        yield
    finally:
        meter[account] += time.process_time() - started


@contextmanager
def billed(journal: Journal, work: str) -> Iterator[None]:
    """Keep the block's cost beside the replies that it paid for, which a rerun gets for free."""
    meter.clear()
    try:
        with timed("seconds"):
            yield
    finally:
        meter["seconds"] -= meter["loading_seconds"]
        if meter["replies"]:
            journal.keep(f"cost {work} {len(journal.known)}", dict(meter))


def total_cost(journal: Journal, work: str) -> Cost:
    bills = [bill for key, bill in journal.known.items() if key.startswith(f"cost {work} ")]
    sums = {name: sum(bill.get(name, 0) for bill in bills) for name in Cost.__struct_fields__}
    return msgspec.convert(sums, Cost, strict=False)
