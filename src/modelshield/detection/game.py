"""The only code that looks at coins: it settles bets that were made without them."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from modelshield.detection.lineup import Indices

Floats = NDArray[np.float64]

# The share of each bettor's money that is held back for later rows.
_RESERVE = 0.2


def log_evidence(bettors: Iterable[Floats], served: Indices) -> float:
    """The logarithm of the highest wealth that the bettors reach together, from a start of 1.

    A bettor is a table of K * q, by draw and row: what its stake would be multiplied by. Each row
    averages 1 over its draws, so if the coins are independent of the table, wealth is a martingale,
    and by Ville's inequality it ever reaches 1 / p with probability at most p.
    """
    turns = np.arange(len(served))
    # A thief may have taken only recent replies, so fresh money joins the game before every row.
    # How much must not depend on the number of rows: a coin can decide whether more are asked.
    held_back = _RESERVE / np.log2(turns + 2)
    log_joining = np.log(-np.diff(held_back, prepend=1))
    log_total, count = np.full(len(served), -np.inf), 0
    for payouts in bettors:
        log_payout = np.log(payouts[served, turns])
        growth = np.cumsum(log_payout)
        staked = growth + np.logaddexp.accumulate(log_joining - (growth - log_payout))
        log_total = np.logaddexp(log_total, staked)
        count += 1
    log_wealth = np.logaddexp(log_total - np.log(count), np.log(held_back))
    return float(log_wealth.max(initial=0))
