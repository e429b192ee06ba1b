"""How alike two texts are to an encoder."""

from collections.abc import Iterator, Sequence
from typing import cast

import transformers
from torch import Tensor
from torchmetrics.functional.text.bert import bert_score
from transformers import AutoModel, AutoTokenizer

from modelshield.errors import InputError
from modelshield.models.device import pick_device
from modelshield.progress import progress

_LONGEST = 512


def bertscores(
    model: str, pairs: Sequence[tuple[str, str]], layer: int | None = None
) -> Iterator[tuple[float, float]]:
    """The precision and recall of each answer against its reference."""
    transformers.logging.disable_progress_bar()
    transformers.logging.set_verbosity_error()  # It would list the weights of the unused head.
    network, tokenizer = AutoModel.from_pretrained(model), AutoTokenizer.from_pretrained(model)
    if tokenizer.sep_token is None:
        raise InputError("evaluation.bertscore_model must be an encoder, such as BERT or RoBERTa")
    if layer and layer > (layers := network.config.num_hidden_layers):
        raise InputError(f"evaluation.bertscore_layer is {layer}, but the model has {layers}")
    # One pair a call: torchmetrics sorts a list by length and does not undo that, so it would
    # compare answers with other questions' references.
    for answer, reference in progress(pairs, len(pairs), "answers"):
        found = bert_score(
            [answer],
            [reference],
            model=network,
            user_tokenizer=tokenizer,
            num_layers=layer,
            device=pick_device(),
            max_length=min(_LONGEST, tokenizer.model_max_length),
            truncation=True,
        )
        # A text without tokens has no score, and shares nothing.
        precision, recall = (
            cast(Tensor, found[name]).nan_to_num().item() for name in ("precision", "recall")
        )
        yield precision, recall
