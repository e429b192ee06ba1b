"""Clients' API keys. The file holds only their hashes, and a later line replaces an earlier one."""

import hashlib
import secrets
from datetime import UTC, datetime
from pathlib import Path

import msgspec

from modelshield.errors import InputError
from modelshield.records import jsonl


class Key(msgspec.Struct, omit_defaults=True):
    client: str
    sha256: str
    issued_at: datetime
    revoked_at: datetime | None = None

    @property
    def id(self) -> str:
        return self.sha256[:12]


def read_keys(path: Path) -> list[Key]:
    if not path.exists():
        raise InputError(f"{path}: no such file; `modelshield keys issue CLIENT` makes it")
    return list({key.sha256: key for key in jsonl.read(path, Key)}.values())


def issue(path: Path, client: str) -> str:
    """A new key, which nothing can show again."""
    if not client or client != client.strip() or not client.isprintable():
        raise InputError(f"{client!r} cannot name a client: it is blank, padded or unprintable")
    secret = f"ms-{secrets.token_urlsafe(32)}"
    jsonl.append(path, [Key(client, _hashed(secret), datetime.now(UTC))])
    return secret


def revoke(path: Path, client: str, key_id: str | None = None) -> int:
    """Revoke one of a client's keys, or all of them, and count them."""
    now = datetime.now(UTC)
    revoked = [
        msgspec.structs.replace(key, revoked_at=now)
        for key in read_keys(path)
        if key.client == client and key_id in (None, key.id) and not key.revoked_at
    ]
    if not revoked:
        raise InputError(f"{path}: {client!r} has no such key in use; see `modelshield keys list`")
    jsonl.append(path, revoked)
    return len(revoked)


class Keyring:
    """Follows the file, so that a key works, or stops working, with the next request."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._version: object = None
        self._clients: dict[str, str] = {}

    def client(self, secret: str) -> str | None:
        status = self._path.stat()
        version = (status.st_ino, status.st_size, status.st_mtime_ns)
        if version != self._version:
            keys = read_keys(self._path)
            self._clients = {key.sha256: key.client for key in keys if not key.revoked_at}
            self._version = version
        return self._clients.get(_hashed(secret))


def _hashed(secret: str) -> str:
    # Nobody can guess 256 random bits, so a slow hash would add nothing.
    return hashlib.sha256(secret.encode()).hexdigest()
