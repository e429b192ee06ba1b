"""One worker's own file in the ledger's folder."""

import asyncio
import secrets
from datetime import UTC, datetime
from pathlib import Path

from modelshield.records import jsonl
from modelshield.records.ledger import Row


class Part:
    """Rows that arrive during one write share the next, and so share its `fsync`."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / f"{datetime.now(UTC):%Y%m%dT%H%M%S}-{secrets.token_hex(6)}.jsonl"
        self._turn = asyncio.Lock()
        self._waiting: list[Row] = []
        self._next_write: asyncio.Task[None] | None = None

    async def record(self, rows: list[Row]) -> None:
        """Return once the rows would survive a power cut, or raise OSError."""
        self._waiting += rows
        self._next_write = self._next_write or asyncio.create_task(self._write())
        await asyncio.shield(self._next_write)

    async def _write(self) -> None:
        async with self._turn:
            rows, self._waiting, self._next_write = self._waiting, [], None
            await asyncio.to_thread(jsonl.append, self._path, rows)
