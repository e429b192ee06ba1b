"""Every suspect's results as one table."""

import pandas as pd

from modelshield.report.study import Case

_WHO = ["dataset", "repeat", "scheme", "student", "role", "epoch", "attack", "ratio"]


def results_table(cases: list[Case]) -> pd.DataFrame:
    return pd.DataFrame(map(_row, cases))


def _row(case: Case) -> dict[str, object]:
    finding = case.finding
    return {
        **{name: getattr(case.suspect, name) for name in _WHO},
        "rows": finding.rows,
        "log10_p": finding.log10_p,
        "verdict": finding.verdict,
        **case.measures,
        "reference": case.quality.reference,
    }
