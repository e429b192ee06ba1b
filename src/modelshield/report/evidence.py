"""The evidence page of one verdict, for a reader who is no statistician."""

import hashlib
import math
import shlex
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path

from modelshield.detection.verdict import Verdict
from modelshield.files import atomic
from modelshield.report.plain import meaning
from modelshield.report.templates import fill
from modelshield.verification import Options


def write_evidence_page(
    path: Path, verdict: Verdict, ledger: Path, suspect: str, options: Options
) -> None:
    """The page holds no question and no reply: those are customers' text, and twins are secret."""
    answers = Path(verdict.answers_file or suspect)
    command = ["modelshield", "verify", "--ledger", str(ledger), "--suspect", str(answers)]
    # A saved audit records its own terms.
    for name in ("client", "alpha", "probes", "question_column", "answer_column"):
        if name in options.model_fields_set and not verdict.answers_file:
            command.append(f"--{name.replace('_', '-')}={getattr(options, name)}")
    with answers.open("rb") as file:
        checksum = hashlib.file_digest(file, "sha256").hexdigest()
    page = fill(
        "evidence.html",
        verdict=verdict,
        meaning=meaning(verdict),
        suspect=suspect,
        fresh=not verdict.rows and verdict.verdict != "untestable",
        tosses=math.floor(-verdict.log10_p / math.log10(2)),
        command=shlex.join(command),
        checksum=checksum,
        today=datetime.now(UTC).date(),
        version=version("modelshield"),
    )
    with atomic(path) as draft:
        draft.write_text(page, encoding="utf-8")
