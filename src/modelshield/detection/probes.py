"""Which questions are put to a suspect. Nothing here looks at a coin."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from heapq import nsmallest
from itertools import compress

from modelshield.detection.docket import Docket
from modelshield.detection.lineup import in_betting_order, known_from, match_key, row_key
from modelshield.records.ledger import Row
from modelshield.words import runs, words

# A question quotes a draw if it repeats this many words of it in a run, or all of a shorter one.
_QUOTE = 8
# Fewer words than this recur by chance.
_SHORTEST_QUOTE = 3


@dataclass
class Planned:
    question: str
    # Those that asked it.
    rows: list[Row] = field(default_factory=list)


def plan_probes(docket: Docket, budget: int) -> list[Planned]:
    """Questions in an order whose every beginning is spread over the ledger and its clients."""
    asked: dict[str, Planned] = {}
    tickets: dict[str, float] = {}
    so_far: Counter[str] = Counter()
    for row in compress(docket.rows, docket.worth_probing):
        key = match_key(row.question)
        if key not in asked:
            asked[key] = Planned(row.question)
            so_far[row.client] += 1
            # No client can see or choose a row's key, and no later request changes its ticket.
            # The root keeps a busy client from taking every probe.
            tickets[key] = int(row_key(row), 16) * math.sqrt(so_far[row.client])
        asked[key].rows.append(row)
    chosen = {key: asked[key] for key in nsmallest(budget, tickets, key=tickets.__getitem__)}

    # A suspect that is handed a reply could keep it, and would then depend on it by our fault.
    ordered = in_betting_order(docket.ledger)
    replies_before: dict[str, float] = {}
    for row, count in zip(ordered, known_from(ordered).tolist(), strict=True):
        if (key := match_key(row.question)) in chosen:
            replies_before[key] = min(count, replies_before.get(key, count))
    quoting = _quoting(replies_before, ordered)
    return [planned for key, planned in chosen.items() if key not in quoting]


def fresh_probes(questions: Sequence[str], ledger: Sequence[Row]) -> list[str]:
    """Those of the questions that quote no draw of the ledger."""
    quoting = _quoting(dict.fromkeys(questions, math.inf), ledger)
    return [question for question in dict.fromkeys(questions) if question not in quoting]


def _quoting(replies_before: Mapping[str, float], ordered: Sequence[Row]) -> set[str]:
    """The questions that quote a draw, served or not, of one of so many first rows."""
    askers = defaultdict(list)
    for question, count in replies_before.items():
        sequence = words(question) if count else []
        for length in range(_SHORTEST_QUOTE, _QUOTE + 1):
            for run in runs(sequence, length):
                askers[run].append(question)
    quoting: set[str] = set()
    for turn, row in enumerate(ordered if askers else ()):
        for draw in row.draws:
            sequence = words(draw.answer)
            length = max(_SHORTEST_QUOTE, min(_QUOTE, len(sequence)))
            if quoted := askers.keys() & runs(sequence, length):
                # A draw that repeats its own question gives nothing away by that.
                for run in quoted - runs(words(row.question), length):
                    quoting.update(q for q in askers.pop(run) if replies_before[q] > turn)
    return quoting
