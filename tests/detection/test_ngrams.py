from collections import Counter
from unittest.mock import patch

import numpy as np
from builders import row
from hypothesis import given
from hypothesis import strategies as st

from modelshield.detection import ngrams
from modelshield.detection.lineup import in_betting_order, line_up
from modelshield.words import runs

phrases = st.lists(st.sampled_from("abc"), max_size=6).map(" ".join)
requests = st.tuples(
    phrases, st.lists(phrases, min_size=1, max_size=3), st.integers(0, 5), st.integers(0, 2)
)


def counted_plainly(lineup):
    expected = Counter()
    first_draw = np.cumsum([0, *map(len, lineup.draws)])
    for length in range(1, ngrams.LONGEST + 1):

        def having(gram, texts, length=length):
            return sum(gram in runs(text.split(), length) for text in texts)

        for topic in lineup.topics:
            for index in topic.rows:
                others = [t for t in lineup.topics[: lineup.horizon[index]] if t is not topic]
                for number, draw in enumerate(lineup.draws[index], first_draw[index]):
                    for gram in runs(draw.answer.split(), length):
                        own = having(gram, topic.answers)
                        drawing = 1 + sum(
                            having(gram, [d.answer for d in lineup.draws[t.rows[0]]]) > 0
                            for t in others
                        )
                        answering = sum(
                            having(gram, t.answers) > 0 and not having(gram, [t.question])
                            for t in others
                        )
                        if own + answering and not having(gram, [topic.question]):
                            expected[length, number, own, drawing, answering] += 1
    return expected


@patch.object(ngrams, "_PIECES_SORTED_AT_ONCE", 10)
@given(
    st.lists(requests, min_size=1, max_size=7),
    st.lists(st.lists(phrases, max_size=2), min_size=7, max_size=7),
    st.sampled_from([3, 1000]),
)
def test_counts_equal_a_plain_count(asked, answers, piece):
    rows = [row(question, *draws, times=(at, at + took)) for question, draws, at, took in asked]
    answered = dict(zip((row.question for row in rows), answers, strict=False))
    lineup = line_up(in_betting_order(rows), answered)
    found = Counter(
        (m.length, *entry)
        for part in ngrams.NgramIndex(lineup, piece).parts()
        for m in part
        for entry in zip(m.draw, m.own_answers, m.topics_drawing, m.topics_answering, strict=True)
    )
    assert found == counted_plainly(lineup)


@given(st.lists(requests, min_size=1, max_size=7), st.sampled_from([3, 1000]))
def test_echoes_equal_a_plain_count(asked, piece):
    rows = [row(question, *draws) for question, draws, _, _ in asked]
    parts = ngrams.NgramIndex(line_up(rows, {}), piece).parts()
    found = Counter(draw for part in parts for m in part for draw in m.echoes)
    texts = [(one.question.split(), draw.answer.split()) for one in rows for draw in one.draws]
    for number, (question, reply) in enumerate(texts):
        assert found[number] == len(reply[1:]) - len(runs(reply, 2) - runs(question, 2))
