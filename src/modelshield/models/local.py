"""A language model whose weights run in this process."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch

from modelshield.models.chat import encode, render
from modelshield.models.device import fast_dtype, pick_device
from modelshield.models.interface import Choice, Prompt, Sampling
from modelshield.models.loading import load


class LocalModel:
    def __init__(self, model: str, dtype: torch.dtype | None = None) -> None:
        device = pick_device()
        network, self.tokenizer = load(model, dtype or fast_dtype(device))
        self.network = network.to(device)
        self.context = network.config.max_position_embeddings
        ends = np.ravel(network.generation_config.eos_token_id).tolist()
        self.ends = {self.tokenizer.eos_token_id, *ends}

    @torch.inference_mode()
    def sample(self, prompts: Sequence[Prompt], sampling: Sampling) -> Iterator[tuple[int, str]]:
        for index, prompt in enumerate(prompts):
            [tokens] = encode(self.tokenizer, render(self.tokenizer, [prompt.messages], ask=True))
            tokens, cache, reply = tokens[32 - self.context :], None, []
            limit = min(sampling.max_new_tokens, self.context - len(tokens))
            for uniform in np.random.default_rng(prompt.seed).random(limit):
                ids = torch.tensor([tokens], device=self.network.device)
                output = self.network(ids, cache=cache, use_cache=True, logits_to_keep=1)
                logits = output.logits[0, -1].float()
                top, names = logits.topk(min(sampling.top_k or len(logits), len(logits)))
                mass = (top / max(sampling.temperature, 1e-9)).softmax(-1).cumsum(-1)
                tokens, cache = [int(names[(mass < uniform * mass[-1]).sum()])], output.cache
                if tokens[0] in self.ends:
                    break
                reply += tokens
            yield index, self.tokenizer.decode(reply, skip_special_tokens=True).strip()

    @torch.inference_mode()
    def rank(self, choices: Sequence[Choice]) -> Iterator[tuple[int, list[str]]]:
        for index, choice in enumerate(choices):
            [text] = render(self.tokenizer, [choice.messages], ask=True)
            texts = [text + choice.opening, *(" " + option for option in choice.options)]
            tokens, *options = encode(self.tokenizer, texts)
            ids = torch.tensor([tokens[-self.context :]], device=self.network.device)
            logits = self.network(ids, logits_to_keep=1).logits[0, -1]
            scores = logits[[option[0] for option in options]]
            order = scores.argsort(descending=True, stable=True).tolist()
            yield index, [choice.options[place] for place in order]
