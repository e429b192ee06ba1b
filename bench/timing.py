"""Timing our code against its peers, fairly on a machine whose speed drifts."""

import time
from collections.abc import Callable, Mapping
from statistics import median


def compare(work: str, contenders: Mapping[str, Callable[[], float]], rounds: int) -> None:
    """Print a Markdown row a contender: work, name, units a second, and our ratio to it.

    The first contender is ours. Each does the work once and returns how many units it did, so a
    slow one may do a sample of it. They take turns, and ratios are taken within a round.
    """
    rates: dict[str, list[float]] = {name: [] for name in contenders}
    for _ in range(rounds):
        for name, contender in contenders.items():
            start = time.perf_counter()
            units = contender()
            rates[name].append(units / (time.perf_counter() - start))
    ours = next(iter(rates.values()))
    for name, theirs in rates.items():
        ratios = [our / their for our, their in zip(ours, theirs, strict=True)]
        ratio = f"{median(ratios):.2f}x ({min(ratios):.2f}-{max(ratios):.2f})"
        print_row(work, name, f"{median(theirs):,.1f}", "" if theirs is ours else ratio)


def print_header(unit: str) -> None:
    print()
    print_row("Work", "Contender", f"{unit} a second", "Our ratio (min-max)")
    print_row("---", "---", "--:", "--:")


def print_row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)
