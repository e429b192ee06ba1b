"""The n-grams that draws share with a suspect's answers, and how rare each was when its row bet.

Each n-gram of each text becomes one integer: its hash in the high bits, and the text's number in
the low ones. Texts are numbered topic by topic, in the order in which topics became known. One sort
then puts an n-gram's occurrences side by side and in order of time, and counting is a running sum.
"""

import zlib
from array import array
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.typing import NDArray

from modelshield.detection.lineup import Indices, Lineup
from modelshield.errors import InputError
from modelshield.words import WordMap

LONGEST = 4

# Single words recur in any text. So many in a run are an echo.
_ECHO = 2
_TEXT_BITS = 26
_TEXT_MASK = np.uint64((1 << _TEXT_BITS) - 1)
_MIXER = np.uint64(0x9E3779B97F4A7C15)
# Work is done in pieces that fit the processor's cache.
_PIECE = 1 << 16
_PIECES_SORTED_AT_ONCE = 256
_QUESTION, _ANSWER, _FIRST_DRAW, _LATER_DRAW = range(4)

Keys = NDArray[np.uint64]


@dataclass(frozen=True)
class Matches:
    """N-grams of one length. Each is in one draw, and is not in that draw's question."""

    length: int
    # The draw's position when all rows' draws are laid end to end.
    draw: Indices
    # How many answers to the draw's own question have the n-gram.
    own_answers: Indices
    # Among the topics that the row may know: those with it in any draw, this one included,
    topics_drawing: Indices
    # and the others with it in an answer.
    topics_answering: Indices
    # A list of its own: a draw's position each time that it echoes its question or itself.
    echoes: Indices


class NgramIndex:
    def __init__(self, lineup: Lineup, piece: int = _PIECE) -> None:
        self._piece = piece
        draw_counts = np.array([len(draws) for draws in lineup.draws])
        first_draw = (np.cumsum(draw_counts) - draw_counts).tolist()
        texts: list[str] = []
        kinds, draw_numbers, topic_ends = array("b"), array("q"), array("q")
        for topic in lineup.topics:
            texts += [topic.question, *topic.answers]
            kinds.extend([_QUESTION, *[_ANSWER] * len(topic.answers)])
            for row in topic.rows:
                draws = lineup.draws[row]
                texts += [draw.answer for draw in draws]
                # A repeat of a question may come too late for other rows to know its draws.
                kinds.extend([_FIRST_DRAW if row == topic.rows[0] else _LATER_DRAW] * len(draws))
                draw_numbers.extend(range(first_draw[row], first_draw[row] + len(draws)))
            topic_ends.append(len(texts))
        if len(texts) > _TEXT_MASK:
            raise InputError(f"more questions, draws and answers than the limit of {_TEXT_MASK:,}")

        self._kind = np.array(kinds, np.int8)
        self._topic = np.repeat(np.arange(len(topic_ends)), np.diff(topic_ends, prepend=0))
        is_draw = self._kind >= _FIRST_DRAW
        self._draw = np.zeros(len(texts), np.int64)
        self._draw[is_draw] = draw_numbers
        texts_known = np.array([0, *topic_ends], np.uint64)[lineup.horizon]
        self._texts_known = np.repeat(texts_known, draw_counts)

        hashes, bounds = bytearray(), array("q", [0])
        hash_words = WordMap(lambda word: zlib.crc32(word.encode()).to_bytes(4, "little"))
        for text in texts:
            hashes += hash_words(text)
            bounds.append(len(hashes) // 4)
        self._words = np.frombuffer(hashes, "<u4")
        self._bounds = np.array(bounds)
        self.draw_lengths = np.zeros(len(draw_numbers))
        self.draw_lengths[draw_numbers] = np.diff(self._bounds)[is_draw]

    def parts(self) -> list[Iterator[Matches]]:
        """The n-grams of draws that are in an answer that their row may know.

        Parts can be read side by side. A large ledger has more of them, to need less memory.
        """
        shares = 16 if len(self._words) > _PIECES_SORTED_AT_ONCE * self._piece else 1
        return [
            self._matches(length, share, shares)
            for length, share in product(range(1, LONGEST + 1), range(shares))
        ]

    def _matches(self, length: int, share: int, shares: int) -> Iterator[Matches]:
        keys = self._keys(length, share, shares)
        keys.sort()
        # Cut between n-grams, never among the occurrences of one.
        cuts = np.searchsorted(keys, keys[self._piece :: self._piece] & ~_TEXT_MASK)
        for piece in np.split(keys, np.unique(cuts)):
            new_text = _changes(piece)
            repeats = piece.compress(~new_text) if length == _ECHO else piece[:0]
            yield self._count(length, _shared(piece.compress(new_text)), repeats)

    def _keys(self, length: int, share: int, shares: int) -> Keys:
        buffer = np.empty(len(self._words), np.uint64)  # what stays unwritten takes no memory
        filled, stride = 0, self._piece * shares
        for first in range(0, len(self._words), stride):
            in_share = self._words[first : first + stride] & (shares - 1) == share
            starts = np.flatnonzero(in_share) + first
            next_text = np.searchsorted(self._bounds, starts, side="right")
            in_one_text = starts + length <= self._bounds.take(next_text)
            starts, text = starts[in_one_text], next_text[in_one_text] - 1
            keys = buffer[filled : filled + len(starts)]
            keys[:] = 0
            for offset in range(length):
                keys += self._words[offset:].take(starts)
                keys *= _MIXER
            keys &= ~_TEXT_MASK
            keys |= text.view(np.uint64)
            filled += len(keys)
        return buffer[:filled]

    def _count(self, length: int, keys: Keys, repeats: Keys) -> Matches:
        text = (keys & _TEXT_MASK).view(np.int64)
        gram = keys & ~_TEXT_MASK
        kind = self._kind.take(text)
        new_gram = _changes(gram)
        # A cell is one n-gram within one topic. Its question comes first, then answers, then draws.
        new_cell = new_gram | _changes(self._topic.take(text))
        cell = np.cumsum(new_cell) - 1
        cells = np.count_nonzero(new_cell)
        # `compress` and `take` are several times faster than indexing.
        fresh = kind.compress(new_cell) != _QUESTION
        answers = np.bincount(cell.compress(kind == _ANSWER), minlength=cells)
        answering = (answers > 0) & fresh
        drawing = np.zeros(cells, bool)
        drawing[cell.compress(kind == _FIRST_DRAW)] = True

        novel = fresh.take(cell)
        echoing = (repeats & _TEXT_MASK).view(np.int64)
        if length == _ECHO:
            echoing = np.append(echoing, text.compress(~novel))
        echoes = self._draw.take(echoing.compress(self._kind.take(echoing) >= _FIRST_DRAW))

        chosen = np.flatnonzero((kind >= _FIRST_DRAW) & novel)
        own, draw = cell.take(chosen), self._draw.take(text.take(chosen))
        first = np.maximum.accumulate(cell * new_gram).take(chosen)
        first_unknown = np.searchsorted(keys, gram.take(chosen) | self._texts_known.take(draw))
        end = np.append(cell, cells).take(first_unknown)
        knows_own = own < end

        def in_other_known_topics(flags: NDArray[np.bool_]) -> Indices:
            before = np.concatenate([[0], np.cumsum(flags)])
            return np.asarray(before.take(end) - before.take(first) - (flags.take(own) & knows_own))

        own_answers, elsewhere = answers.take(own), in_other_known_topics(answering)
        columns = draw, own_answers, in_other_known_topics(drawing) + 1, elsewhere
        # An n-gram that is shared only with later texts must leave no trace.
        found = np.flatnonzero(own_answers + elsewhere > 0)
        draw, own_answers, drawn, elsewhere = (column.take(found) for column in columns)
        return Matches(length, draw, own_answers, drawn, elsewhere, echoes)


def _changes(values: Keys | Indices) -> NDArray[np.bool_]:
    changes = np.ones(len(values), bool)
    np.not_equal(values[1:], values[:-1], out=changes[1:])
    return changes


def _shared(keys: Keys) -> Keys:
    """Without the n-grams that only one text has."""
    starts = _changes(keys & ~_TEXT_MASK)
    return keys.compress(~(starts & np.roll(starts, -1)))
