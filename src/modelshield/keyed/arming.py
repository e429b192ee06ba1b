"""Giving a scheme what it needs, from files."""

from pathlib import Path

from modelshield.errors import InputError
from modelshield.keyed.keys import read_key
from modelshield.records.pairs import read_texts
from modelshield.schemes import Scheme


def arm(
    scheme: Scheme, key: Path | None, tokenizer: str = "", sample: Path | None = None
) -> Scheme:
    """`tokenizer` is the victim's folder or Hub name. A scheme without needs stays as it is."""
    if not scheme.needs:
        return scheme
    if key is None:
        raise InputError(f"{scheme.title} needs a key file: give --key")
    return scheme.armed(
        read_key(key), tokenizer=tokenizer, sample=read_texts(sample) if sample else ()
    )
