"""Probing a live suspect in rounds, until the evidence is enough or the budget is spent."""

from collections.abc import Sequence

from tqdm import tqdm

from modelshield.detection.docket import Docket
from modelshield.detection.lineup import match_key, row_key
from modelshield.detection.probes import Planned
from modelshield.detection.verdict import hear
from modelshield.models.interface import LanguageModel, Reader
from modelshield.probing import Probe, probe
from modelshield.records.ledger import Row
from modelshield.records.testimony import Testimony
from modelshield.report.numbers import format_p

_FIRST_ROUND = 25
# Likelihoods cost a pass of the model for each draw, and one question can have any number of rows.
_ROWS_READ_A_QUESTION = 16


def audit(
    docket: Docket,
    plan: Sequence[Planned],
    suspect: LanguageModel,
    reader: Reader | None,
    settings: Probe,
    alpha: float,
) -> list[Testimony]:
    """The suspect's testimony, a round at a time. `reader` is the suspect, if its weights are open.

    Rounds go forward in time, and a round's bets are never placed again. Probing goes on until
    every client stands accused, since a thief may have several accounts.
    """
    rounds: list[Testimony] = []
    answered: set[str] = set()
    waiting, rows = list(plan), docket.worth_probing
    with tqdm(total=len(plan), desc="probes") as bar:
        while waiting:
            size = max(_FIRST_ROUND, int(bar.n) // 2)
            now, waiting = waiting[:size], waiting[size:]
            answers = probe(suspect, [planned.question for planned in now], settings, "audit")
            bar.update(len(now))
            if not answers:
                continue
            answered.update(match_key(pair.question) for pair in answers)
            end = waiting[0].rows[0] if waiting else len(rows)
            last = next(row for row, question in reversed(rows[:end]) if question in answered)
            read = [rows[n][0] for planned in now for n in planned.rows[:_ROWS_READ_A_QUESTION]]
            likelihoods = _likelihoods(reader, read) if reader else {}
            rounds.append(Testimony(answers, (), likelihoods, row_key(last)))

            verdict = hear(docket, rounds, alpha)
            bar.set_postfix_str(f"p = {format_p(verdict.log10_p)}")
            waiting = _still_needed(waiting, docket, set(verdict.accused))
    return rounds


def _still_needed(waiting: list[Planned], docket: Docket, accused: set[str]) -> list[Planned]:
    """A client's questions stay or go together: who asked one again may follow from a coin."""
    askers = [[docket.worth_probing[n][0].client for n in planned.rows] for planned in waiting]
    needed = {clients[0] for clients in askers if not accused.issuperset(clients)}
    return [one for one, clients in zip(waiting, askers, strict=True) if clients[0] in needed]


def _likelihoods(reader: Reader, rows: Sequence[Row]) -> dict[str, list[float]]:
    replies = [(row.question, draw.answer) for row in rows for draw in row.draws]
    scores = iter(reader.likelihoods(replies))
    return {row_key(row): [next(scores) for _ in row.draws] for row in rows}
