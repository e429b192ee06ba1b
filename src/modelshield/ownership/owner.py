"""Marking a model, and claiming a suspect: one path for the commands and the workflow."""

import math
import secrets
from random import Random
from typing import Literal

import numpy as np
import torch
from numpy.random import Generator

from modelshield.detection.settings import DEFAULT_ALPHA
from modelshield.ownership import evidence
from modelshield.ownership.findings import Claim
from modelshield.ownership.hosts import Host
from modelshield.ownership.key import Key
from modelshield.ownership.marks import Suspect, find_mark
from modelshield.ownership.settings import Marking


def mark(
    host: Host, how: Marking, random: Generator | None = None, coin: Random | None = None
) -> Key:
    """Mark the host in place. An owner gives no streams, and gets the system's secret ones."""
    random = random or np.random.default_rng(secrets.randbits(128))
    key = make_key(host, how, random, coin or secrets.SystemRandom())
    find_mark(how.mark).embed(host, key.candidates, key.coins, how, random)
    return key


def make_key(host: Host, how: Marking, random: Generator, coin: Random) -> Key:
    candidates = find_mark(how.mark).prepare(host, how.bits, random)
    coins = torch.tensor([coin.getrandbits(1) for _ in range(how.bits)])
    return Key(how.mark, host.task, candidates, coins)


def claim(key: Key, suspect: Suspect, alpha: float = DEFAULT_ALPHA) -> Claim:
    kind, coins = find_mark(key.mark), key.coins.numpy()
    with torch.no_grad():
        readings = [r.cpu().double().numpy() for r in kind.read(suspect, key.candidates, key.task)]
    # A suspect that cannot be read is one that ties on every bit.
    tested = readings or [np.zeros(len(coins))]
    rank = kind.rank(len(tested))
    each = [evidence.log10_p(margins, coins) for margins in tested]
    at_best = [evidence.log10_p(margins, (margins > 0).astype(np.int64)) for margins in tested]
    log10_p, level = evidence.combine(each, rank), math.log10(alpha)
    unproven: Literal["no evidence", "untestable"] = (
        "no evidence" if evidence.combine(at_best, rank) <= level else "untestable"
    )
    return Claim(
        verdict="stolen" if log10_p <= level else unproven,
        log10_p=log10_p,
        alpha=alpha,
        mark=key.mark,
        bits=len(coins),
        agreeing=evidence.agreeing(tested[np.argsort(each)[rank - 1]], coins),
        readings=len(readings),
        certified_radius=kind.radius(key.candidates, each, alpha),
    )
