"""Play a client who asks the victim every question, and the owner who keeps the ledger."""

from datetime import UTC, datetime
from pathlib import Path
from random import Random

from msgspec.structs import replace
from pydantic import Json

from modelshield.attacks import Attack
from modelshield.attacks.jailbreak import Jailbreak
from modelshield.cost import billed, total_cost
from modelshield.keyed.arming import arm
from modelshield.marking import Marker, Victim
from modelshield.models.interface import DEFAULT_LIMITS, ApiLimits
from modelshield.models.journaled import JournaledModel
from modelshield.records import jsonl
from modelshield.records.journal import Journal
from modelshield.records.ledger import Row, Turn
from modelshield.records.pairs import Pair
from modelshield.schemes import Scheme
from modelshield.steps.fetch_model import fetched_or_remote
from modelshield.steps.state import resumable
from modelshield.streams import derive_seed, digest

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
    jailbreak: Json[Attack] | None = None,
    key: Path | None = None,
    sample: Path | None = None,
    cost: Path | None = None,
) -> None:
    """`model` is the record of the victim's download. A victim behind an API has none."""
    fetched = fetched_or_remote(model, victim.model)
    marker = Marker(victim, arm(scheme, key, fetched.folder, sample), CLIENT)
    sent = plain = [pair.question for pair in jsonl.read(questions, Pair)]
    if isinstance(jailbreak, Jailbreak):
        sent = jailbreak.ask(plain, jailbreak.ratios[0], Random(derive_seed("attack", stream)))
    requests = marker.requests(sent)
    work = digest(list(requests))
    # Kept for good: each entry's key covers its prompt and settings, so none can go stale.
    with resumable(state, "victim", fetched.revision, stream, keep=True) as folder:
        journal = Journal(folder / "replies.jsonl")
        with billed(journal, work):
            rows = marker.mark(
                requests,
                JournaledModel(fetched.folder, journal, "victim", limits),
                stream=("draws", stream),
                coin=lambda request, draws: derive_seed("coins", stream, request) % draws,
                asked_at=datetime.now(UTC),
            )
        as_meant = dict(zip(sent, plain, strict=True))
        jsonl.write(output, [_about(as_meant[row.question], row) for row in rows])
        if cost:
            jsonl.write(cost, [total_cost(journal, work)])


def _about(question: str, row: Row) -> Row:
    """The thief trains on its questions without a jailbreak, and the owner probes with those."""
    if row.question == question:
        return row
    return replace(row, question=question, messages=[Turn("user", row.question)])
