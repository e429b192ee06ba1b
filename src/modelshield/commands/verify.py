"""`modelshield verify`."""

import gc
from pathlib import Path

import msgspec

from modelshield.commands.checked import from_options
from modelshield.errors import InputError
from modelshield.report.plain import in_plain_words
from modelshield.verification import Options, verify


def run(
    ledger: Path, suspect: str, json: bool = False, report: Path | None = None, **given: object
) -> None:
    options = from_options(Options, **given)
    if report and report.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"--report: {report} must end in .html")
    # A ledger is millions of objects without a cycle, which the collector would walk many times.
    gc.set_threshold(1_000_000)
    verdict = verify(ledger, suspect, options)
    print(msgspec.json.encode(verdict).decode() if json else in_plain_words(verdict))
    if report:
        from modelshield.report.evidence import write_evidence_page

        write_evidence_page(report, verdict, ledger, suspect, options)
