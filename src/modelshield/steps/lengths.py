"""How the paper's score measures a text."""

from pathlib import Path

from modelshield.detection.scores import Length
from modelshield.models.lengths import token_length
from modelshield.steps.fetch_model import read_fetched


def read_length(tokenizer: Path | None) -> Length | None:
    """`tokenizer` is the record of a model's download. Without one, scores count words."""
    return token_length(Path(read_fetched(tokenizer).folder)) if tokenizer else None
