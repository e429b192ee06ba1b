"""Progress of long loops, on standard error."""

from collections.abc import Iterable
from typing import TypeVar

from tqdm import tqdm

Item = TypeVar("Item")


def progress(items: Iterable[Item], total: int, what: str) -> Iterable[Item]:
    # Replies finish in bursts, so the rate is the mean since the start.
    return tqdm(items, total=total, desc=what, smoothing=0, miniters=1, delay=3, leave=None)
