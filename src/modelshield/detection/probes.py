"""Which questions are put to a suspect. Nothing here looks at a coin."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, zip_longest

from modelshield.detection.docket import Docket
from modelshield.detection.lineup import has_twins, in_betting_order, known_from, match_key, row_key
from modelshield.records.ledger import Row
from modelshield.words import runs, words

# A question quotes a draw if it repeats this many words of it in a run, or all of a shorter one.
_QUOTE = 8
# Fewer words than this recur by chance.
_SHORTEST_QUOTE = 3


@dataclass
class Planned:
    question: str
    # The places, among the docket's rows, of those that can bet on its answer.
    rows: list[int] = field(default_factory=list)


def plan_probes(docket: Docket, budget: int) -> list[Planned]:
    """Questions from all over the ledger, shared evenly between clients, in betting order."""
    asked: dict[str, Planned] = {}
    by_client: dict[str, dict[str, Row]] = defaultdict(dict)
    for place, (row, key) in enumerate(zip(docket.rows, docket.questions, strict=True)):
        if key is not None and docket.covers(row) and (has_twins(row) or not docket.tests):
            asked.setdefault(key, Planned(row.question)).rows.append(place)
            by_client[row.client].setdefault(key, row)
    # A row's key is a lottery ticket that no client can see or choose.
    drawn = [sorted(own, key=lambda key: row_key(own[key])) for own in by_client.values()]
    in_turn = dict.fromkeys(key for key in chain(*zip_longest(*drawn)) if key is not None)
    chosen = set(list(in_turn)[:budget])

    # A suspect that is handed a reply could keep it, and would then depend on it by our fault.
    ordered = in_betting_order(docket.ledger)
    replies_before: dict[str, float] = {}
    for row, count in zip(ordered, known_from(ordered).tolist(), strict=True):
        if (key := match_key(row.question)) in chosen:
            replies_before[key] = min(count, replies_before.get(key, count))
    chosen -= _quoting(replies_before, ordered)
    return [planned for key, planned in asked.items() if key in chosen]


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
