"""`modelshield detect`."""

import sys
from pathlib import Path

import msgspec

from modelshield.commands.checked import from_options, require_different
from modelshield.commands.protect_scheme import scheme_from
from modelshield.comparison.passages import read_passages
from modelshield.comparison.screening import in_plain_words, screen
from modelshield.detection.settings import Detection
from modelshield.errors import InputError
from modelshield.keyed.arming import arm
from modelshield.records.pairs import Columns


def run(
    texts: Path,
    scheme: str,
    key: Path | None = None,
    sample: Path | None = None,
    tokenizer: str = "",
    client: str = "default",
    alpha: float | None = None,
    json: bool = False,
    text_column: str | None = None,
    question_column: str | None = None,
) -> None:
    level = from_options(Detection, alpha=alpha).alpha
    chosen = scheme_from(scheme)
    if not chosen.has_detector:
        raise InputError(
            f"--scheme: {chosen.title} has no test of a text; use `modelshield verify`"
        )
    require_different(texts=texts, key=key, sample=sample)
    armed = arm(chosen, key, tokenizer, sample)
    passages = read_passages(texts, Columns(question=question_column, answer=text_column), client)
    found = screen(armed, passages, level)
    written = msgspec.json.encode(found) if json else in_plain_words(found).encode()
    sys.stdout.buffer.write(written + b"\n")
