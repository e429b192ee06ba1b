"""Every suspect's results as one table."""

import pandas as pd

from modelshield.report.study import Case

_WHO = ["dataset", "repeat", "scheme", "student", "role", "epoch", "attack", "ratio"]


def results_table(cases: list[Case]) -> pd.DataFrame:
    return pd.DataFrame(map(_row, cases))


def _row(case: Case) -> dict[str, object]:
    finding, rapid = case.finding, case.finding.rapid
    return {name: getattr(case.suspect, name) for name in _WHO} | {
        "rows": finding.rows,
        "log10_p": finding.log10_p,
        "verdict": finding.verdict,
        "asws": rapid and rapid.asws,
        "ws": rapid and rapid.ws,
        "rapid_log10_p": rapid and rapid.rapid_log10_p,
        "ks_base_log10_p": finding.ks_base and finding.ks_base.log10_p,
        "ks_legitimate_log10_p": finding.ks_legitimate and finding.ks_legitimate.log10_p,
    }
