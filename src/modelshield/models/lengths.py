"""Measuring text in a model's tokens, without loading torch."""

from collections.abc import Callable
from pathlib import Path

from modelshield.errors import InputError


def token_length(folder: Path) -> Callable[[str], int]:
    from tokenizers import Tokenizer

    file = folder / "tokenizer.json"
    if not file.is_file():
        raise InputError(f"{folder} has no {file.name}")
    tokenizer = Tokenizer.from_file(str(file))
    tokenizer.no_truncation()
    tokenizer.no_padding()
    # Many tokenizers split a word differently after a space, where it usually stands.
    return lambda text: len(tokenizer.encode(f" {text.strip()}", add_special_tokens=False))
