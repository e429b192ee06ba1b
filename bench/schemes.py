"""What marking adds to each token, and detection in tokens a second, against other libraries."""

import time
from collections.abc import Callable, Sequence
from functools import partial
from statistics import median

import torch
from torch import Tensor

from bench import schemes_peers
from bench.schemes_peers import SAMPLING, Choose, Peer
from bench.timing import compare, print_header, print_row
from modelshield.keyed.keys import Key
from modelshield.keyed.tokens import encode
from modelshield.models.interface import Prompt
from modelshield.models.loading import load
from modelshield.models.sampling.local import LocalModel
from modelshield.models.sampling.picking import picker
from modelshield.models.sampling.rows import Row
from modelshield.schemes import Passage, Scheme
from modelshield.schemes.none import Unmarked

VICTIM = "HuggingFaceTB/SmolLM2-135M-Instruct"
SCHEMES = [
    {"name": "green-list"},
    {"name": "kuditipudi"},
    {"name": "kuditipudi", "sampler": "its", "label": "kuditipudi-its"},
    {"name": "ginsew"},
    {"name": "christ"},
]
# Replies that are written side by side, and the tokens of each.
BATCHES, LENGTH = (64, 1), 48
# Steps of real logits, which all contenders go through in a circle.
STEPS = 4
PEER_STEPS = 5
TEXTS = 512


def run(questions: list[str], rounds: int) -> None:
    schemes_peers.install()
    network, tokenizer = load(VICTIM, torch.float32)
    peers = schemes_peers.peers(network, tokenizer)
    schemes = [Scheme.model_validate(one).armed(Key(b"bench"), tokenizer=VICTIM) for one in SCHEMES]
    model = LocalModel(VICTIM)
    sampled = {rows: _sample(model, questions[:rows]) for rows in BATCHES}
    texts, _ = sampled[max(BATCHES)]
    tokens = torch.tensor(encode(VICTIM, [" ".join(texts)])[0][: STEPS * max(BATCHES)])
    with torch.inference_mode():
        logits = network(tokens[None]).logits[0]

    print()
    columns = "Marking", "Contender", "µs added a token", "Of sampling time", "Ours over theirs"
    print_row(*columns)
    print_row("---", "---", "--:", "--:", "--:")
    for rows, (_, seconds_a_token) in sampled.items():
        steps = list(zip(tokens[:, None].split(rows), logits.split(rows), strict=True))[:STEPS]
        for scheme in schemes:
            work = f"{scheme.title}, {rows} at a time"
            ours = median(_our_overhead(scheme, questions[:rows], steps) for _ in range(rounds))
            print_row(
                work, "ModelShield", f"{ours * 1e6:,.1f}", f"{ours / seconds_a_token:.2%}", ""
            )
            for peer in peers.get(scheme.title, []):
                if peer.marked and peer.plain:
                    count = PEER_STEPS if rows > 1 else LENGTH
                    theirs = _overhead(peer.marked, peer.plain, steps, count * rounds)
                    ratio = f"{ours / theirs:.3f}" if theirs > 0 else "theirs is not above 0"
                    name = peer.name.partition(",")[0]
                    print_row(work, name, f"{theirs * 1e6:,.1f}", "", ratio)

    print_header("Tokens tested")
    corpus = _recombined(texts)
    for scheme in schemes:
        for detector in (scheme, *scheme.other_detectors()):
            compare(
                detector.title, _detectors(detector, peers.get(detector.title, []), corpus), rounds
            )


def _sample(model: LocalModel, questions: list[str]) -> tuple[list[str], float]:
    """Unmarked replies, and the seconds that a token of them took."""
    prompts = _prompts(Unmarked(), questions)
    list(model.sample(prompts[:1], SAMPLING.model_copy(update={"max_new_tokens": 2})))
    start = time.perf_counter()
    replies = dict(
        model.sample_tokens(prompts, SAMPLING.model_copy(update={"max_new_tokens": LENGTH}))
    )
    seconds = (time.perf_counter() - start) / sum(map(len, replies.values()))
    return model.tokenizer.batch_decode(list(replies.values())), seconds


def _prompts(scheme: Scheme, questions: list[str]) -> list[Prompt]:
    steering = scheme if scheme.needs else None
    return [
        Prompt(scheme.prompt(text), seed, None, steering) for seed, text in enumerate(questions)
    ]


def _our_overhead(
    scheme: Scheme, questions: list[str], steps: list[tuple[Tensor, Tensor]]
) -> float:
    rows = [Row(index, [], LENGTH) for index in range(len(questions))]
    marked, plain = (picker(_prompts(one, questions), SAMPLING) for one in (scheme, Unmarked()))
    return _overhead(
        lambda _, logits: marked(rows, logits), lambda _, logits: plain(rows, logits), steps, LENGTH
    )


def _overhead(
    marked: Choose, plain: Choose, steps: Sequence[tuple[Tensor, Tensor]], count: int
) -> float:
    """Seconds a token: the median of differences between a step with the mark and without."""
    differences = []
    for number in range(count):
        tokens, logits = steps[number % len(steps)]
        seconds = {}
        for choose in (marked, plain) if number % 2 else (plain, marked):
            own = logits.clone()  # Some change theirs, and each should find it in the same cache.
            start = time.perf_counter()
            choose(tokens, own)
            seconds[choose] = time.perf_counter() - start
        differences.append((seconds[marked] - seconds[plain]) / len(logits))
    return median(differences)


def _recombined(texts: list[str]) -> list[str]:
    """Distinct texts of about 200 tokens, from four replies each."""
    return [
        " ".join(
            texts[(number + part * (1 + number // len(texts))) % len(texts)] for part in range(4)
        )
        for number in range(TEXTS)
    ]


def _detectors(
    scheme: Scheme, peers: list[Peer], texts: list[str]
) -> dict[str, Callable[[], float]]:
    """Each goes from texts to a p-value or a score for each."""
    lengths = [len(tokens) for tokens in encode(VICTIM, texts)]

    def ours() -> float:
        scheme.detect_each([Passage(text) for text in texts])
        return sum(lengths)

    def theirs(peer: Peer) -> float:
        for text in texts[: peer.texts]:
            peer.detect(text)
        return sum(lengths[: peer.texts])

    scheme.detect_each([Passage(texts[0])])
    for peer in peers:
        peer.detect(texts[0])
    return {"ModelShield": ours} | {peer.name: partial(theirs, peer) for peer in peers}
