"""Have a model rewrite the thief's data."""

from pathlib import Path
from random import Random

from pydantic import Json

from modelshield.attacks import Attack
from modelshield.attacks.paraphrase import Paraphrase
from modelshield.models.interface import DEFAULT_LIMITS, ApiLimits
from modelshield.models.journaled import JournaledModel
from modelshield.records import jsonl
from modelshield.records.journal import Journal
from modelshield.records.pairs import Pair
from modelshield.steps.fetch_model import fetched_or_remote
from modelshield.steps.state import resumable
from modelshield.streams import derive_seed


def run(
    corpus: Path,
    attack: Json[Attack],
    stream: str,
    state: Path,
    output: Path,
    model: Path | None = None,
    limits: Json[ApiLimits] = DEFAULT_LIMITS,
) -> None:
    """`model` is the record of the paraphraser's download. One behind an API has none."""
    assert isinstance(attack, Paraphrase)
    fetched = fetched_or_remote(model, attack.model)
    random = Random(derive_seed("attack", stream))
    with resumable(state, "paraphraser", fetched.revision, stream, keep=True) as folder:
        journal = Journal(folder / "replies.jsonl")
        writer = JournaledModel(fetched.folder, journal, "paraphraser", limits)
        jsonl.write(
            output, attack.rewrite(jsonl.read(corpus, Pair), attack.ratios[0], random, writer)
        )
