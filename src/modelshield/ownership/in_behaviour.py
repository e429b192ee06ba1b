"""What marks in behaviour share. Each trigger has two labels, and a coin picks the one taught."""

from abc import abstractmethod

from numpy.random import Generator
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from modelshield.ownership.hosts import Host, Triggers
from modelshield.ownership.marks import Candidates, Mark, Suspect, paced
from modelshield.ownership.settings import Embedding
from modelshield.ownership.training import train

# Of keeping the model's predictions, against learning the triggers.
_UPKEEP = 12


class TriggerMark(Mark):
    @abstractmethod
    def triggers(self, host: Host, count: int, random: Generator) -> Triggers: ...

    def practise(self, host: Host, candidates: Candidates, random: Generator) -> Tensor:
        """The margins that a step of training sees."""
        return margins(host, candidates)

    def prepare(self, host: Host, bits: int, random: Generator) -> Candidates:
        return self.triggers(host, bits, random)._asdict()

    def embed(
        self, host: Host, candidates: Candidates, coins: Tensor, how: Embedding, random: Generator
    ) -> None:
        original = host.copy()
        drift = host.imitating(original, original.examples(random), random)
        chosen = coins.float().to(host.device)

        def loss() -> Tensor:
            seen = self.practise(host, candidates, random)
            return binary_cross_entropy_with_logits(seen, chosen) + _UPKEEP * drift()

        train(host.trainable(), loss, *paced(host.teaching, how))

    def read(self, suspect: Suspect, candidates: Candidates, task: str) -> list[Tensor]:
        return [margins(suspect.running(task), candidates)]


def margins(host: Host, candidates: Candidates) -> Tensor:
    return host.scores(Triggers(candidates["inputs"], candidates["labels"])).diff()[:, 0]
