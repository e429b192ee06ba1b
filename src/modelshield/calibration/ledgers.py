"""Ledgers that could have been, made from one that was."""

from collections.abc import Sequence
from random import Random

from msgspec.structs import replace

from modelshield.records.ledger import Row


def with_fewer_draws(rows: Sequence[Row], draws: int, random: Random) -> list[Row]:
    """The same served replies, among fewer twins. Draws are exchangeable, so the game is fair."""
    fewer = []
    for row in rows:
        twins = [number for number in range(len(row.draws)) if number != row.served]
        kept = sorted([row.served, *random.sample(twins, min(draws - 1, len(twins)))])
        fewer.append(
            replace(
                row, draws=[row.draws[number] for number in kept], served=kept.index(row.served)
            )
        )
    return fewer
