"""Keyed random numbers for arrays of tokens. Integer arithmetic gives the same on every machine.

A context and the key seed a SplitMix64 stream, in which each token has its own place.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from modelshield.keyed.keys import Key
from modelshield.models.steering import Floats

Hashes = NDArray[np.uint64]

# As arrays, since NumPy would convert a number at every use, which takes longer than a small step.
_STRIDE, _FIRST, _SECOND, _12, _27, _30, _31 = (
    np.array(constant, dtype=np.uint64)
    for constant in (0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB, 12, 27, 30, 31)
)
_ONE_POINT = np.array(1.0).view(np.uint64)
_NEARLY_ONE = np.array(1 - 2.0**-53)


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
    # 52 of the bits are the fraction of a float between 1 and 2.
    drawn: Floats = (bits(seeds, places) >> _12 | _ONE_POINT).view(np.float64) - _NEARLY_ONE
    return drawn


def _unsigned(values: ArrayLike) -> Hashes:
    return np.array(values, ndmin=1, copy=None).astype(np.uint64)


def _mix(state: Hashes) -> Hashes:
    """Overwrites its argument."""
    state ^= state >> _30
    state *= _FIRST
    state ^= state >> _27
    state *= _SECOND
    state ^= state >> _31
    return state
