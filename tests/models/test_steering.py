import pytest
import torch

from modelshield.models.interface import Prompt, Sampling
from modelshield.models.sampling.picking import picker
from modelshield.models.sampling.rows import Row
from modelshield.schemes.none import Unmarked

ASKED = [{"role": "user", "content": "Why?"}]


@pytest.mark.parametrize("settings", [{}, {"top_k": 0}, {"top_k": 10**6}, {"temperature": 0}])
def test_a_hook_is_offered_just_what_a_plain_draw_chooses_among(settings):
    logits = 3 * torch.randn(3, 12, 50_000, generator=torch.Generator().manual_seed(0))
    rows = [Row(index, [], 3) for index in range(12)]

    def replies(steering):
        pick = picker([Prompt(ASKED, n, None, steering) for n in range(12)], Sampling(**settings))
        return [pick(rows, step) for step in logits]

    assert replies(Unmarked()) == replies(None)
