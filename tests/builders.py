"""Made-up ledgers and suspects, for tests of the statistics. Their words are numbers."""

from datetime import UTC, datetime, timedelta
from itertools import accumulate
from random import Random

from msgspec.structs import replace

from modelshield.records.ledger import Draw, Row
from modelshield.records.pairs import Pair

START = datetime(2027, 1, 5, 10, tzinfo=UTC)
# Word frequencies follow Zipf's law, as in real text.
VOCABULARY = [f"w{rank}" for rank in range(5000)]
_CUMULATIVE = list(accumulate(1 / (rank + 1) for rank in range(len(VOCABULARY))))


def text(random, length=20):
    return " ".join(random.choices(VOCABULARY, cum_weights=_CUMULATIVE, k=length))


def at(seconds):
    return START + timedelta(seconds=seconds)


def row(question, *answers, served=0, client="acme", times=None, **fields):
    asked, answered = map(at, times) if times else (None, None)
    draws = [answer if isinstance(answer, Draw) else Draw(answer) for answer in answers]
    return Row(
        client=client,
        question=question,
        draws=draws,
        served=served,
        asked_at=asked,
        answered_at=answered,
        **fields,
    )


def ledger(count, *, seed=0, draws=2, clients=("acme",), batch=True):
    random = Random(seed)
    rows = []
    for index in range(count):
        answers = [text(random) for _ in range(draws)]
        rows.append(
            row(
                f"question {seed} {index}?",
                *(Draw(answer, answer.split()[:3]) for answer in answers),
                served=random.randrange(draws),
                client=clients[index % len(clients)],
                times=(0 if batch else 2 * index, 2 * index + 1),
            )
        )
    return rows


def tossed_again(rows, random):
    return [replace(row, served=random.randrange(len(row.draws))) for row in rows]


def copier(rows):
    return [Pair(row.question, row.reply.answer) for row in rows]


def stranger(rows, seed=99):
    random = Random(seed)
    return [Pair(row.question, text(random)) for row in rows]


def forgetful(rows, remembered, seed=98):
    """A thief that gets each word of a served reply right with the given chance."""
    random = Random(seed)
    return [
        Pair(
            row.question,
            " ".join(
                word if random.random() < remembered else text(random, 1)
                for word in row.reply.answer.split()
            ),
        )
        for row in rows
    ]
