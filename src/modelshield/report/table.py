"""Every suspect's results as one table."""

from pathlib import Path

import pandas as pd

from modelshield.files import atomic
from modelshield.plan import Suspect
from modelshield.report.study import Case

_WHO = ["dataset", "repeat", "scheme", "student", "role", "epoch", "attack", "ratio"]


def results_table(cases: list[Case]) -> pd.DataFrame:
    return pd.DataFrame(map(_row, cases))


def write_table(path: Path, table: pd.DataFrame) -> None:
    with atomic(path) as draft:
        table.to_csv(draft, sep="\t", index=False, float_format="%.5g")


def who(suspect: Suspect) -> dict[str, object]:
    """The columns that name a suspect."""
    return {name: getattr(suspect, name) for name in _WHO}


def _row(case: Case) -> dict[str, object]:
    finding = case.finding
    return {
        **who(case.suspect),
        "rows": finding.rows,
        "log10_p": finding.log10_p,
        "verdict": finding.verdict,
        **case.measures,
        "reference": case.quality.reference,
    }
