"""Probing a live suspect in stages, until the evidence is enough or the budget is spent."""

from collections.abc import Callable, Sequence

from tqdm import tqdm

from modelshield.detection.docket import Docket
from modelshield.detection.lineup import row_key
from modelshield.detection.probes import Planned
from modelshield.detection.verdict import Verdict
from modelshield.models.interface import LanguageModel, Reader
from modelshield.probing import Probe, probe
from modelshield.records.ledger import Row
from modelshield.records.pairs import Pair
from modelshield.records.testimony import Testimony
from modelshield.report.numbers import format_p

_FIRST_STAGE = 50
_GROWTH = 3
# Likelihoods cost a pass of the model for each draw, and one question can have any number of rows.
_ROWS_READ_A_QUESTION = 16


def audit(
    docket: Docket,
    plan: Sequence[Planned],
    suspect: LanguageModel,
    reader: Reader | None,
    settings: Probe,
    hear: Callable[[Docket, Testimony], Verdict],
) -> tuple[Testimony, Verdict]:
    """What the suspect said, and its verdict. `reader` is the suspect, if its weights are open.

    Each stage is a game of its own over the whole ledger, since a few answers say something about
    every row. p is multiplied by the number of stages, however early probing stops. It stops when
    every client stands accused, for a thief may have several accounts.
    """
    ends = [_FIRST_STAGE]
    while ends[-1] < len(plan):
        ends.append(ends[-1] * _GROWTH)
    answers: list[Pair] = []
    likelihoods: dict[str, list[float]] = {}
    testimony = Testimony(answers, likelihoods=likelihoods, stages=len(ends))
    with tqdm(total=len(plan), desc="probes") as bar:
        for start, end in zip([0, *ends], ends, strict=False):
            now = plan[start:end]
            answers += probe(suspect, [planned.question for planned in now], settings, "audit")
            if reader:
                read = [row for planned in now for row in planned.rows[:_ROWS_READ_A_QUESTION]]
                likelihoods |= _likelihoods(reader, read)
            bar.update(len(now))
            verdict = hear(docket, testimony)
            bar.set_postfix_str(f"p = {format_p(verdict.log10_p)}")
            if verdict.accused and docket.testable.keys() <= set(verdict.accused):
                break
    return testimony, verdict


def _likelihoods(reader: Reader, rows: Sequence[Row]) -> dict[str, list[float]]:
    replies = [(row.question, draw.answer) for row in rows for draw in row.draws]
    scores = iter(reader.likelihoods(replies))
    return {row_key(row): [next(scores) for _ in row.draws] for row in rows}
