"""The figures. One is drawn only if the study has its data."""

from collections.abc import Iterator, Mapping

from matplotlib.figure import Figure

from modelshield.evaluation.findings import Likeness
from modelshield.report.figures import answers, overview, sweeps
from modelshield.report.study import Setting, featured


def draw(
    settings: list[Setting], likenesses: Mapping[str, list[Likeness]], alpha: float
) -> Iterator[tuple[str, Figure]]:
    """A figure of one setting is named `figure@setting`. `likenesses` are by thief's answers."""
    yield "evidence", overview.evidence(settings, alpha)
    yield "scores-and-quality", overview.scores_and_quality(featured(settings))
    if worded := [setting for setting in settings if setting.has_words]:
        yield "distributions", overview.distributions(worded)
        yield "word-sets", overview.word_sets(worded)
    for setting in featured(settings):
        for name, figure in _of_one(setting, likenesses, alpha):
            figure.suptitle(setting.title, x=0.01, ha="left", fontsize=11)
            yield f"{name}@{setting.key}", figure


def _of_one(
    setting: Setting, likenesses: Mapping[str, list[Likeness]], alpha: float
) -> Iterator[tuple[str, Figure]]:
    if len(setting.epochs) > 1:
        yield "epochs", sweeps.epochs(setting, alpha)
    yield from sweeps.attacks(setting, alpha)
    if (thief := setting.thief) and setting.has_words:
        yield "word-counts", answers.word_counts(thief)
        if found := likenesses.get(thief.suspect.answers_key):
            yield "bertscore", answers.bertscore(found)
