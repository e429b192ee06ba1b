"""The scheme that a command's options name."""

import json
import logging
from pathlib import Path

from pydantic import ValidationError

from modelshield.commands.checked import from_options
from modelshield.errors import InputError
from modelshield.keyed.keys import make_key
from modelshield.schemes import Scheme
from modelshield.settings import explain

log = logging.getLogger(__name__)


def scheme_from(scheme: str, instruction: str | None = None) -> Scheme:
    """From a name, or from a JSON object of the name and settings."""
    if not scheme.lstrip().startswith("{"):
        return from_options(Scheme, name=scheme, instruction=instruction)
    try:
        given = json.loads(scheme) | ({"instruction": instruction} if instruction else {})
        return Scheme.model_validate(given)
    except json.JSONDecodeError as error:
        raise InputError(f"--scheme: not valid JSON ({error})") from None
    except ValidationError as error:
        raise InputError(f"--scheme: {explain(error)}") from None


def make_missing_key(scheme: Scheme, key: Path | None) -> None:
    """For commands that mark. One that detects must never make a key."""
    if key and not scheme.needs:
        raise InputError(f"--key: {scheme.title} takes no key")
    if key and make_key(key):
        log.info("Made the key %s. Keep it secret, and keep a copy: detection needs it.", key)
