"""Keyed random numbers for arrays of tokens. Integer arithmetic gives the same on every machine.

A context and the key seed a SplitMix64 stream, in which each token has its own place.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from modelshield.keyed.keys import Key
from modelshield.models.steering import Floats

Hashes = NDArray[np.uint64]

_STRIDE = np.uint64(0x9E3779B97F4A7C15)
_ROUNDS = ((30, np.uint64(0xBF58476D1CE4E5B9)), (27, np.uint64(0x94D049BB133111EB)))


class Hasher:
    """Hashers for different purposes are independent."""

    def __init__(self, key: Key, purpose: str) -> None:
        self._inner, self._outer = (np.uint64(key.number(purpose, half)) for half in range(2))

    def seeds(self, contexts: ArrayLike) -> Hashes:
        """A stream for each context, which is any integer."""
        return _mix(_mix(_unsigned(contexts) ^ self._inner) + self._outer)


def bits(seeds: Hashes, places: ArrayLike) -> Hashes:
    """64 bits from each stream at each place. The two are broadcast together."""
    return _mix(seeds + _unsigned(places) * _STRIDE)


def uniforms(seeds: Hashes, places: ArrayLike) -> Floats:
    """As `bits`, strictly between 0 and 1."""
    return ((bits(seeds, places) >> 12).view(np.int64) + 0.5) * 2.0**-52


def _unsigned(values: ArrayLike) -> Hashes:
    return np.atleast_1d(values).astype(np.uint64)


def _mix(state: Hashes) -> Hashes:
    """Overwrites its argument."""
    for shift, factor in _ROUNDS:
        state ^= state >> shift
        state *= factor
    state ^= state >> 31
    return state
