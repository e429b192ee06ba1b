"""Picking each row's next token: by a plain draw, or as its prompt's watermark steers."""

from collections.abc import Sequence
from time import process_time

import numpy as np
from torch import Tensor

from modelshield.cost import meter
from modelshield.models.interface import Prompt, Sampling
from modelshield.models.sampling.rows import Pick, Row, candidates, draw
from modelshield.models.steering import Draft, Step

# Candidates in one call of a hook. Without top-k, a whole batch's would take gigabytes.
_MOST_CANDIDATES = 1 << 18


def picker(prompts: Sequence[Prompt], sampling: Sampling) -> Pick:
    """For rows whose indices are places in `prompts`, all of which have the same steering."""
    streams = [np.random.default_rng(prompt.seed) for prompt in prompts]
    steering = prompts[0].steering
    if any(prompt.steering is not steering for prompt in prompts):
        raise ValueError("prompts that are sampled together must share their steering")

    def uniforms(rows: Sequence[Row]) -> list[float]:
        return [streams[row.index].random() for row in rows]

    if steering is None:
        return lambda rows, logits: draw(logits, uniforms(rows), sampling).tolist()

    drafts = [Draft(prompt.messages[-1]["content"], prompt.seed, []) for prompt in prompts]

    def steered(rows: Sequence[Row], logits: Tensor) -> list[int]:
        most = max(1, _MOST_CANDIDATES // (sampling.top_k or logits.shape[1]))
        if len(rows) > most:
            parts = (slice(start, start + most) for start in range(0, len(rows), most))
            return [token for part in parts for token in steered(rows[part], logits[part])]
        tokens, chances = candidates(logits, sampling)
        writing = [drafts[row.index] for row in rows]
        started = process_time()  # not `timed`, whose own cost shows at one row a step
        places = steering.choose(Step(writing, tokens, chances, np.array(uniforms(rows))))
        meter["marking_seconds"] += process_time() - started
        chosen = [tokens.item(row, place) for row, place in enumerate(places.tolist())]
        for draft, token in zip(writing, chosen, strict=True):
            draft.reply.append(token)
        return chosen

    return steered
