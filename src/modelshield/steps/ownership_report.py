"""Write the table of the ownership experiment, and its part of the report."""

from pathlib import Path

from pydantic import Json

from modelshield.ownership.findings import Trial
from modelshield.ownership.summary import ownership_section, ownership_table
from modelshield.records import jsonl
from modelshield.report.table import write_table


def run(trials: Json[list[Path]], table: Path, section: Path) -> None:
    rows = ownership_table([trial for path in trials for trial in jsonl.read(path, Trial)])
    write_table(table, rows)
    jsonl.write(section, [ownership_section(rows)])
