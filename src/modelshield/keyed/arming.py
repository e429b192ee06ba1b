"""Giving a scheme what it needs, from files."""

from pathlib import Path

from modelshield.errors import InputError
from modelshield.keyed.keys import Key, read_key
from modelshield.records.pairs import read_texts
from modelshield.schemes import Scheme


def arm(
    scheme: Scheme, key: Path | Key | None, tokenizer: str = "", sample: Path | None = None
) -> Scheme:
    """`tokenizer` is the victim's folder or Hub name. A scheme without needs stays as it is."""
    if not scheme.needs:
        return scheme
    if key is None:
        raise InputError(f"{scheme.title} needs a key file: give --key")
    secret = key if isinstance(key, Key) else read_key(key)
    return scheme.armed(secret, tokenizer=tokenizer, sample=read_texts(sample) if sample else ())
