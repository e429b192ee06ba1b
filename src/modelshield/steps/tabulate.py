"""Write the table of all results."""

from pathlib import Path

from pydantic import Json

from modelshield.config import Config
from modelshield.plan import Plan
from modelshield.report.table import results_table, write_table
from modelshield.steps.cases import read_cases


def run(config: Json[Config], results: Path, output: Path) -> None:
    write_table(output, results_table(read_cases(Plan(config), results)))
