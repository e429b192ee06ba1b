import math
from statistics import NormalDist

import numpy as np
import pytest
import torch
from scipy.stats import binom

from modelshield.ownership.attacks import find_attack
from modelshield.ownership.attacks.overwrite import inspect
from modelshield.ownership.in_behaviour import margins
from modelshield.ownership.key import read_key, write_key
from modelshield.ownership.layers import hidden_layers, matrix
from modelshield.ownership.marks import find_mark
from modelshield.ownership.names import MARKS
from modelshield.ownership.owner import claim
from modelshield.ownership.settings import TextTrials
from modelshield.ownership.testbeds.text import Text

TRIGGERS, LAYER = {"inputs", "labels"}, {"shape", "scale", "profiles"}
# What keys of version 1 hold. A change here needs a new version, and a reader for this one.
CONTENTS = {
    "uchida": LAYER | {"projection"},
    "verifier-network": LAYER | {"hidden", "output"},
    "riga": LAYER | {"hidden", "output"},
    "backdoor": TRIGGERS,
    "frontier-stitching": TRIGGERS,
    "certified": TRIGGERS | {"sigma", "seed"},
}


def attacked(host, name, strength, testbed):
    return find_attack(name)(host.copy(), strength, testbed, np.random.default_rng(0))


@pytest.mark.parametrize("name", MARKS)
def test_a_saved_key_finds_its_model_alone_at_little_cost(name, digits, marked, tmp_path):
    host, key = marked(name)
    write_key(tmp_path / "key", key)
    key = read_key(tmp_path / "key")
    assert set(key.candidates) == CONTENTS[name]
    assert claim(key, host).log10_p < -20
    assert digits.quality(digits.original) - digits.quality(host) <= 1
    innocents = [digits.original, *(other for _, other in digits.independents())]
    assert {claim(key, other).verdict for other in innocents} == {"no evidence"}


def test_frontier_triggers_lie_on_the_frontier(digits):
    host, random = digits.original, np.random.default_rng(0)
    gaps = host.scores(host.frontier_triggers(64, random)).diff().abs()
    assert gaps.median() < 0.05


def test_the_radius_allows_for_drawing_few_copies():
    radius, key = find_mark("certified").radius, {"sigma": torch.tensor(2.0)}
    # At the radius, so large a share of copies still convicts that 64 draws rarely mislead.
    normal = NormalDist()
    left = normal.cdf(normal.inv_cdf(0.0005 ** (1 / 64)) - radius(key, [-9.0] * 64, 1e-6) / 2)
    assert binom.cdf(31, 64, left) == pytest.approx(0.0005)
    assert radius(key, [-9.0] * 36 + [0.0] * 28, 1e-6) == 0
    # These reach the level, but not once the median's factor of two is paid.
    assert radius(key, [-6.1] * 64, 1e-6) == 0


def test_the_steepest_change_within_the_radius_leaves_the_mark(marked):
    host, key = marked("certified")
    radius, thief = claim(key, host).certified_radius, host.copy()
    assert radius > float(key.candidates["sigma"]) / 2
    weights = [weight.requires_grad_() for weight in thief.weights()]
    agreement = margins(thief, key.candidates).cpu() @ (2.0 * key.coins - 1)
    slopes = torch.autograd.grad(agreement, weights)
    length = math.hypot(*(slope.norm() for slope in slopes))
    for weight, slope in zip(weights, slopes, strict=True):
        weight.data -= radius * slope / length
    assert claim(key, thief).verdict == "stolen"


def test_statistics_betray_uchida_but_not_riga(digits, marked):
    plain, hidden = (inspect(marked(name)[0], digits)[0] for name in ("uchida", "riga"))
    assert (plain.layer, plain.detected, hidden.detected) == ("dense", True, False)


@pytest.mark.parametrize(
    ("attack", "strength", "name", "verdict"),
    [
        ("finetune", 50, "uchida", "stolen"),
        ("permute", 1, "uchida", "stolen"),
        ("permute", 1, "riga", "stolen"),
        ("new-head", 100, "uchida", "stolen"),
        ("noise", 0.3, "backdoor", "stolen"),
        ("overwrite", 1, "uchida", "no evidence"),
        ("distil", 200, "uchida", "no evidence"),
    ],
)
def test_attacks_leave_a_useful_model(attack, strength, name, verdict, digits, marked):
    host, key = marked(name)
    served = attacked(host, attack, strength, digits)
    assert not all(map(torch.equal, served.weights(), host.weights()))
    assert digits.quality(served) > 90
    assert claim(key, served).verdict == verdict


def test_pruning_and_quantizing_do_as_much_as_asked(digits):
    pruned = attacked(digits.original, "prune", 0.75, digits)
    for layer in hidden_layers(pruned.network).values():
        assert (matrix(layer) == 0).float().mean() == pytest.approx(0.75, abs=0.01)
    coarse = matrix(attacked(digits.original, "quantize", 3, digits).network.dense)
    assert max(len(group.unique()) for group in coarse.view(-1, 64)) == 8


@pytest.mark.parametrize("kind", ["digits", "gpt2", "llama"])
def test_permuting_moves_every_layer_and_changes_no_output(kind, digits, small_model, questions):
    testbed = digits
    if kind != "digits":
        trials = TextTrials(name="t", task="text", model=kind, text=questions)
        testbed = Text(trials, {kind: str(small_model(kind))}, "tests")
        # Untrained norms and biases are constant, so they would hide a missed axis.
        for weight in testbed.original.weights():
            weight += 0.05 * torch.randn_like(weight)
    host, inputs = testbed.original, testbed.test.inputs[:4]
    served = attacked(host, "permute", 1, testbed)
    layers = (hidden_layers(model.network).values() for model in (host, served))
    assert not any(torch.equal(a.weight, b.weight) for a, b in zip(*layers, strict=True))
    before, after = (model.copy().network.cpu()(inputs) for model in (host, served))
    torch.testing.assert_close(
        *(getattr(x, "logits", x) for x in (before, after)), atol=1e-4, rtol=0
    )
