"""Names and random streams derived from what they are for, the same on every machine."""

import hashlib
import json


def digest(*parts: object) -> str:
    """128 bits, in hexadecimal, that change with any of the JSON values given."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]


def derive_seed(*purpose: object) -> int:
    """A 63-bit seed. Different purposes give independent streams."""
    return int(digest(*purpose), 16) >> 65
