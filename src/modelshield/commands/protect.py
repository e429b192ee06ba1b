"""`modelshield protect`."""

import logging
import sys
from pathlib import Path

from modelshield.commands.checked import from_options, require_different
from modelshield.commands.protect_scheme import make_missing_key, scheme_from
from modelshield.errors import InputError
from modelshield.keyed.arming import arm
from modelshield.keyed.keys import Key
from modelshield.marking import Marker, Victim
from modelshield.models.api.budget import describe_cost
from modelshield.models.interface import ApiLimits
from modelshield.protect import protect, still_to_ask
from modelshield.records import jsonl
from modelshield.records.pairs import Columns, Pair, read_questions

log = logging.getLogger(__name__)


def run(
    questions: Path,
    victim: str,
    ledger: Path,
    output: Path | None = None,
    scheme: str = "self-watermark",
    instruction: str | None = None,
    key: Path | None = None,
    sample: Path | None = None,
    client: str = "default",
    question_column: str | None = None,
    dry_run: bool = False,
    **options: object,
) -> None:
    limits = from_options(
        ApiLimits, **{name: options.pop(name, None) for name in ApiLimits.model_fields}
    )
    answerer = from_options(Victim, model=victim, **options)
    chosen = scheme_from(scheme, instruction)
    if fault := chosen.victim_fault(victim, answerer):
        raise InputError(fault)
    require_different(questions=questions, ledger=ledger, output=output, key=key, sample=sample)
    if answerer.draws == 1 or answerer.temperature == 0 or answerer.top_k == 1:
        log.warning("These settings give no twins that differ, so the rows will prove nothing.")
    asked = [pair.question for pair in read_questions(questions, Columns(question=question_column))]
    # A dry run writes nothing, and any key that is new to the ledger gives the same count.
    stand_in = Key(b"dry run") if dry_run and key and not key.exists() else None
    if not stand_in:
        make_missing_key(chosen, key)
    marker = Marker(answerer, arm(chosen, stand_in or key, victim, sample), client)
    if dry_run:
        print(describe_cost(still_to_ask(asked, marker, ledger), marker.victim.sampling))
        return
    rows = protect(asked, marker, ledger, limits)
    served = [Pair(row.question, row.reply.answer) for row in rows]
    if output:
        jsonl.write(output, served)
    else:
        sys.stdout.buffer.write(jsonl.encode(served))
