"""`modelshield claim`."""

from pathlib import Path

import msgspec

from modelshield.commands.checked import from_options
from modelshield.ownership.key import fingerprint, read_key
from modelshield.ownership.owner import claim
from modelshield.ownership.settings import Claiming
from modelshield.ownership.stored import Stored
from modelshield.ownership.words import claim_in_words


def run(key: Path, suspect: str, json: bool = False, **given: object) -> None:
    alpha = from_options(Claiming, **given).alpha
    found = claim(read_key(key), Stored(suspect), alpha)
    if json:
        fields = msgspec.structs.asdict(found) | {"key_sha256": fingerprint(key)}
        print(msgspec.json.encode(fields).decode())
    else:
        print(claim_in_words(found, fingerprint(key)))
