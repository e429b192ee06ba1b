"""`modelshield protect`."""

import logging
import sys
from pathlib import Path

from modelshield.commands.checked import from_options
from modelshield.errors import InputError
from modelshield.marking import Marker, Victim
from modelshield.models.api.budget import describe_cost
from modelshield.models.interface import ApiLimits
from modelshield.protect import protect, still_to_ask
from modelshield.records import jsonl
from modelshield.records.pairs import Columns, Pair, read_questions
from modelshield.schemes import Scheme

log = logging.getLogger(__name__)


def run(
    questions: Path,
    victim: str,
    ledger: Path,
    output: Path | None = None,
    scheme: str = "self-watermark",
    instruction: str | None = None,
    client: str = "default",
    question_column: str | None = None,
    dry_run: bool = False,
    **options: object,
) -> None:
    limits = from_options(
        ApiLimits, **{key: options.pop(key, None) for key in ApiLimits.model_fields}
    )
    marker = Marker(
        from_options(Victim, model=victim, **options),
        from_options(Scheme, name=scheme, instruction=instruction),
        client,
    )
    files = [file.resolve() for file in (questions, ledger, output) if file]
    if len(set(files)) < len(files):
        raise InputError("--questions, --ledger and --output must be different files")
    if marker.victim.draws == 1 or marker.victim.temperature == 0 or marker.victim.top_k == 1:
        log.warning("These settings give no twins that differ, so the rows will prove nothing.")
    asked = [pair.question for pair in read_questions(questions, Columns(question=question_column))]
    if dry_run:
        print(describe_cost(still_to_ask(asked, marker, ledger), marker.victim.sampling))
        return
    rows = protect(asked, marker, ledger, limits)
    served = [Pair(row.question, row.reply.answer) for row in rows]
    if output:
        jsonl.write(output, served)
    else:
        sys.stdout.buffer.write(jsonl.encode(served))
