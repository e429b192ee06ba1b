"""Twin draws and probing, in reply tokens a second, against the usual ways to sample."""

import shutil
import tempfile
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import torch

from bench.sampling_peers import CTranslate2, Generate, LlamaCpp, Tokens, llama_cpp
from bench.timing import compare, print_header, print_row
from modelshield.models.chat import encode, render
from modelshield.models.device import fast_dtype, pick_device
from modelshield.models.hub import locate
from modelshield.models.interface import Message, Prompt, Sampling
from modelshield.models.sampling.local import LocalModel

# The work, its model, and its draws a question.
WORKS = [
    ("Twin draws", "HuggingFaceTB/SmolLM2-135M-Instruct", 2),
    ("Probing", "distilbert/distilgpt2", 1),
]
# The peers' smallest context, which a prompt shares with its reply.
CONTEXT = 1024


@dataclass(frozen=True)
class Case:
    questions: int
    tokens: int
    # Rows in a batch of `generate`. Which is best depends on the padding, so all are timed.
    batch_sizes: tuple[int, ...] = (64,)
    # About how many of the rows a batched peer does, to save time.
    peer_rows: int = 128
    # Whether the slower peers take part too.
    everyone: bool = False


WARM_UP = Case(2, 4, everyone=True)
CASES = [Case(20, 48, everyone=True), Case(20, 512), Case(200, 48, (64, 128))]
LARGER = [
    Case(200, 512, (32, 64)),
    Case(4000, 48, (128,), peer_rows=256),
]
LIBRARY_BATCH = LlamaCpp.SLOTS
ALONE_ROWS = 2

Peer = Callable[[list[Tokens], int, Sampling], list[Tokens]]


class Race:
    """One model, loaded once for each contender."""

    def __init__(self, work: str, name: str, draws: int, stack: ExitStack) -> None:
        device = pick_device()
        self.precision = "bf16" if fast_dtype(device) == torch.bfloat16 else "fp32"
        self.draws = draws
        self.model = LocalModel(name)
        self.generate = Generate(name, fast_dtype(device), device)
        self.generate_fp32 = Generate(name, torch.float32, device)
        self.libraries: dict[str, Peer] = {}
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        if find_spec("ctranslate2"):
            self.libraries["CTranslate2, fp32"] = CTranslate2(locate(name), scratch)
        else:
            print_row(work, "CTranslate2", "skipped", "needs the `bench` extra")
        if find_spec("gguf") and shutil.which("llama-server"):
            server = stack.enter_context(llama_cpp(locate(name), scratch))
            self.libraries["llama.cpp, bf16"] = server
        else:
            print_row(work, "llama.cpp", "skipped", "needs the `bench` extra and `llama-server`")

    def contenders(self, questions: list[str], case: Case) -> dict[str, Callable[[], float]]:
        chats = [[Message(role="user", content=text)] for text in questions[: case.questions]]
        sampling = Sampling(max_new_tokens=case.tokens)
        # Peers are handed their prompts ready: tokenized, cut to fit and sorted.
        encoded = encode(self.model.tokenizer, render(self.model.tokenizer, chats, ask=True))
        by_length = sorted((tokens[case.tokens - CONTEXT :] for tokens in encoded), key=len)

        def ours() -> float:
            prompts = [Prompt(chat, seed) for seed, chat in enumerate(chats * self.draws)]
            return sum(len(reply) for _, reply in self.model.sample_tokens(prompts, sampling))

        def theirs(peer: Peer, batch_size: int, rows: int = case.peer_rows) -> float:
            torch.manual_seed(0)
            draws = min(self.draws, batch_size)
            batches = _batches(by_length, batch_size // draws, rows // batch_size)
            return sum(len(reply) for batch in batches for reply in peer(batch, draws, sampling))

        entries: dict[str, Callable[[], float]] = {f"ModelShield, {self.precision}": ours}
        for size in case.batch_sizes:
            name = f"generate, sorted batches of {size}, {self.precision}"
            entries[name] = partial(theirs, self.generate, size)
        alone = "generate, one at a time"
        entries[f"{alone}, {self.precision}"] = partial(theirs, self.generate, 1, ALONE_ROWS)
        if case.everyone:
            entries[f"{alone}, fp32"] = partial(theirs, self.generate_fp32, 1, ALONE_ROWS)
            for name, library in self.libraries.items():
                entries[name] = partial(theirs, library, LIBRARY_BATCH)
        return entries


def run(questions: list[str], rounds: int, full: bool) -> None:
    print_header("Reply tokens")
    for work, name, draws in WORKS:
        with ExitStack() as stack:
            race = Race(work, name, draws, stack)
            for contender in race.contenders(questions, WARM_UP).values():
                contender()
            for case in CASES + LARGER if full else CASES:
                title = f"{min(case.questions, len(questions)):,} questions, {case.tokens} tokens"
                compare(f"{work}, {title}", race.contenders(questions, case), rounds)


def _batches(prompts: list[Tokens], size: int, most: int) -> list[list[Tokens]]:
    """The sorted prompts in batches, or `most` full batches at even steps through them.

    Such a sample misses the longest prompts, which we do answer, so it favours the peer.
    """
    if len(prompts) <= size * most:
        starts = list(range(0, len(prompts), size))
    else:
        starts = [(2 * step + 1) * len(prompts) // (2 * most) - size // 2 for step in range(most)]
    return [prompts[start : start + size] for start in starts]
