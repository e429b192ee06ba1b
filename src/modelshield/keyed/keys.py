"""A scheme's secret, and the file that holds it."""

import hashlib
import json
import os
import re
import secrets
import tempfile
from pathlib import Path

from modelshield.errors import InputError
from modelshield.files import flush

_BYTES = 32


class Key:
    """Gives numbers that look independent for each purpose, and never gives its secret."""

    def __init__(self, secret: bytes) -> None:
        self._keyed = hashlib.blake2b(key=secret, digest_size=8)

    def number(self, *purpose: object) -> int:
        """64 bits that depend on the key and on the JSON values given."""
        hashed = self._keyed.copy()
        hashed.update(json.dumps(purpose).encode())
        return int.from_bytes(hashed.digest())

    def uniform(self, *purpose: object) -> float:
        """As `number`, in [0, 1)."""
        return (self.number(*purpose) >> 11) / 2**53

    @property
    def id(self) -> str:
        """Tells keys apart in ledgers and journals. The key cannot be found from it."""
        return f"{self.number('id'):016x}"


def read_key(path: Path) -> Key:
    if not path.is_file():
        raise InputError(f"there is no key file {path}")
    written = path.read_bytes().strip()
    # The message quotes nothing: a damaged key is still most of a secret.
    if not re.fullmatch(rb"[0-9a-fA-F]{%d}" % (2 * _BYTES), written):
        raise InputError(f"{path} is not a scheme's key, which is {2 * _BYTES} hexadecimal digits")
    return Key(bytes.fromhex(written.decode()))


def make_key(path: Path) -> bool:
    """Write a random key that only its owner can read, unless the file exists. True if new."""
    if path.exists():
        return False
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile("w", dir=path.parent, prefix=f".{path.name}.") as draft:
        print(secrets.token_hex(_BYTES), file=draft, flush=True)
        os.fsync(draft.fileno())
        try:
            os.link(draft.name, path)  # Unlike a rename, this never replaces a rival's key.
        except FileExistsError:
            return False
    flush(path.parent)
    return True
