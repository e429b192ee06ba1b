"""Whole processes that users wait for: verdicts on files, `--help` and a dry run."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path
from statistics import median

import numpy as np

from bench.timing import print_row
from modelshield.records import jsonl
from modelshield.records.ledger import Draw, Row
from modelshield.records.pairs import Pair

BIN = Path(sys.executable).parent
# About as many words as 48 and 512 tokens hold.
SHORT, LONG = 37, 390
_PASSAGE = 6
_BLOCK = 10_000


def run(pairs: list[tuple[str, str]], rounds: int, full: bool) -> None:
    print()
    print_row("Command", "Seconds (min-max)", "Peak MiB")
    print_row("---", "--:", "--:")
    _time("`modelshield --help`", [BIN / "modelshield", "--help"], rounds)
    _time("`snakemake --dry-run`", [BIN / "snakemake", "--dry-run", "--forceall"], rounds)
    sizes = [
        (20, SHORT, 1),
        (4000, SHORT, 1),
        (4000, LONG, 1),
        (40_000, SHORT, 1),
        (40_000, LONG, 1),
    ]
    for rows, length, clients in sizes + [(160_000, SHORT, 1), (1_000_000, SHORT, 100)] * full:
        with tempfile.TemporaryDirectory() as folder:
            ledger, answers = Path(folder, "ledger.jsonl"), Path(folder, "answers.jsonl")
            for block in _traffic(pairs, rows, length, clients):
                jsonl.append(ledger, [row for row, _ in block], sync=False)
                jsonl.append(answers, [answer for _, answer in block], sync=False)
            _time(
                f"`verify`, {rows:,} rows of {length} words"
                + f", {clients} clients" * (clients > 1),
                [BIN / "modelshield", "verify", "--ledger", ledger, "--suspect", answers, "--json"],
                rounds if rows < 100_000 else 1,
            )


def _traffic(
    pairs: list[tuple[str, str]], rows: int, length: int, clients: int
) -> Iterator[list[tuple[Row, Pair]]]:
    """Requests one after another. Their texts are spliced from passages of the real answers."""
    random = np.random.default_rng(0)
    corpus = " ".join(answer for _, answer in pairs).split()
    passages = [" ".join(corpus[at : at + _PASSAGE]) for at in range(len(corpus) - _PASSAGE)]
    start = datetime(2027, 1, 1, tzinfo=UTC)

    def request(index: int) -> tuple[Row, Pair]:
        chosen = random.integers(len(passages), size=(3, length // _PASSAGE)).tolist()
        *replies, answer = (" ".join(map(passages.__getitem__, places)) for places in chosen)
        row = Row(
            id=f"{index:032x}",
            client=f"client {index % clients}",
            question=f"{pairs[index % len(pairs)][0]} ({index})",
            draws=[Draw(reply, reply.split(maxsplit=4)[:4]) for reply in replies],
            served=int(random.integers(2)),
            asked_at=start + timedelta(seconds=index),
            answered_at=start + timedelta(seconds=index + 5),
        )
        return row, Pair(row.question, answer)

    for first in range(0, rows, _BLOCK):
        yield [request(index) for index in range(first, min(rows, first + _BLOCK))]


def _time(name: str, command: list[Path | str], rounds: int) -> None:
    seconds, megabytes = [], []
    for _ in range(rounds):
        # Through a small parent, since a child starts out counted with its parent's memory.
        measured = subprocess.check_output([sys.executable, "-c", _MEASURE, *command], text=True)
        elapsed, kilobytes = map(float, measured.split())
        seconds.append(elapsed)
        megabytes.append(kilobytes / 1024)
    spread = f"{median(seconds):.2f} ({min(seconds):.2f}-{max(seconds):.2f})"
    print_row(name, spread, f"{max(megabytes):,.0f}")


_MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, capture_output=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""
