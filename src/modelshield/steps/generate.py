"""Probe a suspect with every question. This step never sees a ledger."""

from pathlib import Path

from pydantic import Json

from modelshield.fingerprints import code_digest, folder_digest
from modelshield.models.journaled import JournaledModel
from modelshield.probing import Probe, probe
from modelshield.records import jsonl
from modelshield.records.journal import Journal
from modelshield.records.pairs import Pair
from modelshield.steps.fetch_model import read_fetched
from modelshield.steps.state import resumable


def run(
    questions: Path,
    model: Path,
    epoch: int,
    settings: Json[Probe],
    stream: str,
    state: Path,
    output: Path,
) -> None:
    """`model` is a student's weights, or at epoch 0 the record of its base."""
    weights = model / f"epoch-{epoch}" if epoch else Path(read_fetched(model).folder)
    asked = [pair.question for pair in jsonl.read(questions, Pair)]
    with resumable(state, code_digest(__name__), folder_digest(weights), stream) as folder:
        suspect = JournaledModel(str(weights), Journal(folder / "replies.jsonl"), "suspect")
        jsonl.write(output, probe(suspect, asked, settings, stream))
