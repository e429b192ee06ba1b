"""Probe a suspect behind an API with every question. This step never sees a ledger."""

from pathlib import Path

from pydantic import Json

from modelshield.models.interface import ApiLimits
from modelshield.models.journaled import JournaledModel
from modelshield.probing import Probe, probe
from modelshield.records import jsonl
from modelshield.records.journal import Journal
from modelshield.records.pairs import Pair
from modelshield.steps.state import resumable


def run(
    questions: Path,
    model: str,
    settings: Json[Probe],
    limits: Json[ApiLimits],
    stream: str,
    state: Path,
    output: Path,
) -> None:
    asked = [pair.question for pair in jsonl.read(questions, Pair)]
    # Not kept afterwards, since the model behind a URL can change.
    with resumable(state, "suspect", model, stream) as folder:
        suspect = JournaledModel(model, Journal(folder / "replies.jsonl"), "suspect", limits)
        jsonl.write(output, probe(suspect, asked, settings, stream))
