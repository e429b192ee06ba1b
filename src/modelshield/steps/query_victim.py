"""Play a client who asks the victim every question, and the owner who keeps the ledger."""

from datetime import UTC, datetime
from pathlib import Path

from pydantic import Json

from modelshield.marking import Marker, Victim
from modelshield.models.interface import DEFAULT_LIMITS, ApiLimits
from modelshield.models.journaled import JournaledModel
from modelshield.records import jsonl
from modelshield.records.journal import Journal
from modelshield.records.pairs import Pair
from modelshield.schemes import Scheme
from modelshield.steps.fetch_model import Fetched, read_fetched
from modelshield.steps.state import resumable
from modelshield.streams import derive_seed

CLIENT = "thief"


def run(
    questions: Path,
    victim: Json[Victim],
    scheme: Json[Scheme],
    stream: str,
    state: Path,
    output: Path,
    model: Path | None = None,
    limits: Json[ApiLimits] = DEFAULT_LIMITS,
) -> None:
    """`model` is the record of the victim's download. A victim behind an API has none."""
    fetched = read_fetched(model) if model else Fetched(victim.model, victim.model, victim.model)
    marker = Marker(victim, scheme, CLIENT)
    requests = marker.requests([pair.question for pair in jsonl.read(questions, Pair)])
    # Kept for good: each entry's key covers its prompt and settings, so none can go stale.
    with resumable(state, "victim", fetched.revision, stream, keep=True) as folder:
        rows = marker.mark(
            requests,
            JournaledModel(fetched.folder, Journal(folder / "replies.jsonl"), "victim", limits),
            stream=("draws", stream),
            coin=lambda request, draws: derive_seed("coins", stream, request) % draws,
            asked_at=datetime.now(UTC),
        )
        jsonl.write(output, rows)
