"""Every number that is reported of one suspect, by its name in results.tsv."""

from collections.abc import Callable
from statistics import fmean

from modelshield.detection.findings import Finding, Scores
from modelshield.evaluation.findings import Quality


def measures(
    finding: Finding, scores: Scores, quality: Quality, unattacked: Quality | None
) -> dict[str, float | None]:
    rapid, by_word_set = finding.rapid, scores.by_word_set

    def change(metric: Callable[[Quality], float | None]) -> float | None:
        after, before = metric(quality), metric(unattacked) if unattacked else None
        return None if after is None or before is None else after - before

    return {
        "log10_p": finding.log10_p,
        "asws": rapid.asws if rapid else None,
        "ws": rapid.ws if rapid else None,
        "rapid_log10_p": rapid.rapid_log10_p if rapid else None,
        "ks_base_log10_p": finding.ks_base.log10_p if finding.ks_base else None,
        "ks_legitimate_log10_p": finding.ks_legitimate.log10_p if finding.ks_legitimate else None,
        "asws_q": fmean(by_word_set["WM_Q"]) if by_word_set else None,
        "asws_h": fmean(by_word_set["WM_H"]) if by_word_set else None,
        "word_recall": scores.recall.mean if scores.recall else None,
        "rouge": quality.rouge,
        "bleu": quality.bleu,
        "rouge_change": change(lambda quality: quality.rouge),
        "bleu_change": change(lambda quality: quality.bleu),
        "survival": quality.survival,
    }
