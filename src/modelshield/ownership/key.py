"""The secret of one marked model, and its file. Every later release must read these files."""

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from modelshield.errors import InputError
from modelshield.files import flush
from modelshield.ownership.names import MARKS

_FORMAT, _VERSION = "modelshield-key", "1"


@dataclass(frozen=True, repr=False)
class Key:
    mark: str
    task: str
    candidates: dict[str, Tensor]
    coins: Tensor


def write_key(path: Path, key: Key) -> None:
    """For its owner's eyes only, and never over another file."""
    tensors = {name: t.contiguous() for name, t in (key.candidates | {"coins": key.coins}).items()}
    about = {"format": _FORMAT, "version": _VERSION, "mark": key.mark, "task": key.task}
    contents = save(tensors, about | {"checksum": _checksum(tensors)})
    with open(path, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(contents)
    flush(path)
    flush(path.parent)


def read_key(path: Path) -> Key:
    if not path.is_file():
        raise InputError(f"there is no key file {path}")
    try:
        with safe_open(path, "pt") as file:
            about, names = file.metadata() or {}, file.keys()
            if about.get("format") != _FORMAT:
                raise InputError(f"{path} is not a key that `modelshield mark` wrote")
            tensors = {name: file.get_tensor(name) for name in names}
    except SafetensorError as error:
        raise InputError(f"{path} is not a key that `modelshield mark` wrote: {error}") from None
    if about.get("version") != _VERSION or about.get("mark") not in MARKS:
        raise InputError(f"{path} is from a later release of ModelShield: upgrade to read it")
    if about.get("checksum") != _checksum(tensors) or "task" not in about:
        raise InputError(f"{path} is damaged: its contents do not match its checksum")
    coins = tensors.pop("coins")
    return Key(about["mark"], about["task"], tensors, coins)


def fingerprint(path: Path) -> str:
    """What an owner publishes, to show later that the key is older than the suspect."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _checksum(tensors: dict[str, Tensor]) -> str:
    contents = hashlib.sha256()
    for name, tensor in sorted(tensors.items()):
        contents.update(f"{name}{list(tensor.shape)}".encode())
        contents.update(tensor.flatten().view(torch.uint8).numpy().tobytes())
    return contents.hexdigest()
