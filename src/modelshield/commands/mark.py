"""`modelshield mark`."""

import os
from pathlib import Path

import msgspec

from modelshield.commands.checked import from_options
from modelshield.errors import InputError
from modelshield.files import atomic
from modelshield.models.hub import locate
from modelshield.ownership.findings import Receipt
from modelshield.ownership.settings import Marking
from modelshield.ownership.words import receipt_in_words


def run(model: str, output: Path, key: Path, json: bool = False, **given: object) -> None:
    how = from_options(Marking, **given)
    _refuse_to_overwrite(output, key)
    for option, path in (("--output", output), ("--key", key)):
        if path.resolve().is_relative_to(locate(model).resolve()):
            raise InputError(f"{option}: {path} is inside the model's folder, which is left alone")
    if key.resolve().is_relative_to(output.resolve()):
        raise InputError(f"--key: {key} is inside --output, so it would be stolen with the model")
    if output.resolve().is_relative_to(key.resolve()):
        raise InputError(f"--output: {output} is inside --key, which must be a file")
    key.parent.mkdir(parents=True, exist_ok=True)

    # Only now, so that a mistake in the options does not wait for torch.
    from modelshield.ownership.key import fingerprint, write_key
    from modelshield.ownership.release import mark_folder

    with atomic(output) as draft:
        secret, found, cost = mark_folder(model, how, draft)
        _refuse_to_overwrite(output, key)
        # The key first: a marked model is of no use without it.
        write_key(key, secret)
    receipt = Receipt(str(output), str(key), fingerprint(key), cost, found)
    print(msgspec.json.encode(receipt).decode() if json else receipt_in_words(receipt))


def _refuse_to_overwrite(output: Path, key: Path) -> None:
    if os.path.lexists(key):
        raise InputError(f"--key: {key} exists, and a key is never overwritten")
    is_empty_folder = output.is_dir() and not output.is_symlink() and not any(output.iterdir())
    if not output.name or (os.path.lexists(output) and not is_empty_folder):
        raise InputError(f"--output: {output} exists. Name a new folder.")
