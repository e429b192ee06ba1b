"""The experiment on one host and one mark: mark, attack, and claim thieves and innocents alike."""

from collections.abc import Iterator
from functools import partial
from random import Random

import numpy as np
from numpy.random import Generator

from modelshield.ownership.attacks import find_attack
from modelshield.ownership.attacks.overwrite import inspect
from modelshield.ownership.findings import INDEPENDENT, STOLEN, Trial
from modelshield.ownership.owner import claim, make_key, mark
from modelshield.ownership.settings import Embedding, Marking, Trials
from modelshield.ownership.testbeds import Testbed
from modelshield.streams import derive_seed


def run_trials(
    testbed: Testbed, trials: Trials, name: str, alpha: float, stream: str
) -> Iterator[Trial]:
    def random(*purpose: object) -> Generator:
        return np.random.default_rng(derive_seed("ownership", stream, name, *purpose))

    def coin(*purpose: object) -> Random:
        return Random(derive_seed("ownership coins", stream, name, *purpose))

    how = Marking(mark=name, **trials.model_dump(include=set(Embedding.model_fields)))
    original, marked = testbed.original, testbed.original.copy()
    key = mark(marked, how, random("mark"), coin("mark"))
    before, after = testbed.quality(original), testbed.quality(marked)
    trial = partial(Trial, host=trials.name, metric=testbed.metric)
    innocent, thief = partial(trial, role=INDEPENDENT), partial(trial, role=STOLEN)

    yield thief(
        suspect="marked",
        claim=claim(key, marked, alpha),
        quality=after,
        cost=testbed.cost(before, after),
        exposure=inspect(marked, testbed)[0],
    )
    for attack in trials.attacks:
        for strength in attack.strengths:
            chance = random(attack.name, strength)
            served = find_attack(attack.name)(marked.copy(), strength, testbed, chance)
            quality = testbed.quality(served)
            yield thief(
                suspect="attacked",
                attack=attack.name,
                strength=strength,
                claim=claim(key, served, alpha),
                quality=quality,
                cost=testbed.cost(after, quality),
            )

    yield innocent(
        suspect="original",
        claim=claim(key, original, alpha),
        quality=before,
        exposure=inspect(original, testbed)[0],
    )
    for suspect, host in testbed.independents():
        yield innocent(suspect=suspect, claim=claim(key, host, alpha))
    for number in range(1, trials.wrong_keys + 1):
        wrong = make_key(original, how, random("wrong", number), coin("wrong", number))
        yield innocent(suspect=f"wrong-key-{number}", claim=claim(wrong, marked, alpha))
