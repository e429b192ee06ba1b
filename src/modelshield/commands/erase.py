"""`modelshield erase`."""

from pathlib import Path

import msgspec

from modelshield.errors import InputError
from modelshield.protect import journals
from modelshield.records import jsonl
from modelshield.records.ledger import ledger_parts


class _Owned(msgspec.Struct):
    client: str


def run(ledger: Path, client: str) -> None:
    unfinished = journals(ledger, client)
    for journal in unfinished:
        journal.unlink(missing_ok=True)
    if not ledger.exists() and not unfinished:
        raise InputError(f"{ledger}: no such file or folder")
    erased = sum(
        jsonl.remove(part.resolve(), _Owned, lambda row: row.client == client)
        for part in ledger_parts(ledger)
        if part.exists()
    )
    if not erased and not unfinished:
        raise InputError(f"{ledger} has no row of the client {client!r}")
    print(f"Erased {erased:,} rows and {len(unfinished)} unfinished runs of {client!r}.")
