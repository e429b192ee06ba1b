"""Which of a ledger's questions may be put to a suspect."""

from collections.abc import Sequence

from modelshield.detection.lineup import in_betting_order, known_from, match_key
from modelshield.records.ledger import Row
from modelshield.words import runs, words

# A question quotes a draw if it repeats this many words of it in a run, or all of a shorter one.
_QUOTE = 8
# Fewer words than this recur by chance.
_SHORTEST_QUOTE = 3


def safe_questions(ledger: Sequence[Row], client: str | None = None) -> list[str]:
    """Questions that open a conversation and quote no earlier draw, served or not.

    A suspect that is handed a reply could keep it, and would then depend on it through our fault.
    """
    rows = in_betting_order(ledger)
    # How many replies had left when each row was asked.
    replies_before = known_from(rows).tolist()
    first_asked: dict[str, int] = {}
    for index in sorted(range(len(rows)), key=replies_before.__getitem__):
        if rows[index].opens_conversation:
            first_asked.setdefault(match_key(rows[index].question), index)

    askers: dict[tuple[str, ...], list[int]] = {}
    for index in first_asked.values():
        if replies_before[index]:
            sequence = words(rows[index].question)
            for length in range(_SHORTEST_QUOTE, _QUOTE + 1):
                for run in runs(sequence, length):
                    askers.setdefault(run, []).append(index)
    quoting: set[int] = set()
    for turn, row in enumerate(rows[: max(replies_before)]):
        for run in _quotable(row):
            quoting.update(index for index in askers.pop(run, ()) if replies_before[index] > turn)

    wanted = {match_key(row.question) for row in rows if client in (None, row.client)}
    return [
        rows[index].question
        for question, index in first_asked.items()
        if question in wanted and index not in quoting
    ]


def _quotable(row: Row) -> set[tuple[str, ...]]:
    """The runs of a row's draws that are not just its question's."""
    question = words(row.question)
    found = set()
    for draw in row.draws:
        sequence = words(draw.answer)
        length = max(_SHORTEST_QUOTE, min(_QUOTE, len(sequence)))
        found |= runs(sequence, length) - runs(question, length)
    return found
