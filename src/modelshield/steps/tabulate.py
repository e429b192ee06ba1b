"""Write the table of all results."""

from pathlib import Path

from pydantic import Json

from modelshield.config import Config
from modelshield.files import atomic
from modelshield.plan import Plan
from modelshield.report.table import results_table
from modelshield.steps.cases import read_cases


def run(config: Json[Config], results: Path, output: Path) -> None:
    table = results_table(read_cases(Plan(config), results))
    with atomic(output) as draft:
        table.to_csv(draft, sep="\t", index=False, float_format="%.5g")
