"""Keyed schemes, real text to test them on, and a way to drive their logits hooks."""

from pathlib import Path
from pydoc_data.topics import topics

import numpy as np

from modelshield.keyed.keys import Key
from modelshield.models.steering import Draft, Step
from modelshield.schemes import Scheme

VICTIM = "distilbert/distilgpt2"
QUESTIONS = (Path(__file__).parents[1] / "config/questions.txt").read_text().splitlines()
# Python's manual, which people wrote.
MANUAL = sorted({" ".join(part.split()) for page in topics.values() for part in page.split("\n\n")})
PROSE = [text for text in MANUAL if len(text) > 150]

ITS = {"name": "kuditipudi", "sampler": "its", "label": "its"}
WINMAX = {"name": "green-list", "detector": "winmax", "label": "winmax"}
UNIGRAM = {"name": "green-list", "context": 0, "label": "unigram"}
ALL = [
    Scheme.model_validate(settings)
    for settings in (
        *({"name": name} for name in Scheme.built_in()),
        *(ITS, WINMAX, UNIGRAM),
        {"name": "own_scheme:Favourites"},
    )
]
IN_LOGITS = [scheme for scheme in ALL if "logits" in scheme.needs]


def title(scheme):
    return getattr(scheme, "title", None)


def armed(scheme, number=0):
    return scheme.armed(Key(b"%d" % number), tokenizer=VICTIM, sample=PROSE)


def write(scheme, seeds, steps):
    """Replies from a model that offers the same tokens and chances, whatever came before."""
    drafts = [Draft("Why is that?", seed, []) for seed in seeds]
    streams = [np.random.default_rng(seed) for seed in seeds]
    for offered in steps:
        tokens, chances = (np.tile(values, (len(drafts), 1)) for values in offered)
        uniforms = np.array([stream.random() for stream in streams])
        places = scheme.choose(Step(drafts, tokens, chances, uniforms))
        for draft, place in zip(drafts, places, strict=True):
            draft.reply.append(int(offered[0][place]))
    return [draft.reply for draft in drafts]
