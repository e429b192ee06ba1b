import math

import pytest
import sacrebleu
import torch

from modelshield.evaluation.bertscore import bertscores
from modelshield.evaluation.findings import Quality
from modelshield.evaluation.overlap import bleu, rouge, survival
from modelshield.evaluation.perplexity import perplexity
from modelshield.evaluation.recall import Band, word_recall
from modelshield.evaluation.settings import Evaluation
from modelshield.models.loading import load
from modelshield.records import jsonl
from modelshield.records.pairs import Pair
from modelshield.steps import quality


@pytest.mark.parametrize(
    ("answer", "reference", "expected"),
    [
        # Three words in common, of four and of six.
        ("The cat sat down", "the cat sat on a mat", 2 * 3 / (4 + 6)),
        # As one sentence, only half would be in order.
        ("Dogs bark loudly. Cats sleep soundly.", "Cats sleep soundly. Dogs bark loudly.", 1),
        ("天空是蓝色的", "天空是灰色的", 5 / 6),
        ("", "anything", 0),
    ],
)
def test_rouge(answer, reference, expected):
    assert rouge([answer], [reference]) == pytest.approx(expected)


@pytest.mark.parametrize("pair", [("a b c d e", "a b c d x y"), ("天空是蓝的", "天空是蓝色吗")])
def test_bleu_is_the_papers_formula_from_0_to_1(pair):
    precisions = 4 / 5 * 3 / 4 * 2 / 3 * 1 / 2
    assert bleu(*zip(pair)) == pytest.approx(math.exp(1 - 6 / 5) * precisions**0.25)


def test_bleu_of_english_is_sacrebleus_default():
    answers = ["It's a well-known fact, “really”: 1,000.5 cats.", "Dogs bark at night."]
    references = ["It's a well-known fact, really: 1,000 cats.", "Dogs bark at noon."]
    expected = sacrebleu.corpus_bleu(answers, [references]).score / 100
    assert bleu(answers, references) == pytest.approx(expected)


def test_text_survives_only_in_its_own_questions_row():
    served = [Pair("one", "a b c d e f"), Pair("two", "g h i j k l")]
    assert survival(served, served) == 1
    assert survival(served, [*served[:1], Pair("clean", "g h i j k l")]) == 1 / 2
    assert survival(served, [Pair("one", "A b, c x e f"), served[1]]) == 5 / 8
    assert survival([Pair("one", "too short")], []) is None


def test_recall_of_watermark_words():
    recall = word_recall(
        [
            (["Azure", "sky"], ["azure sky", "The sky is azure."]),
            (["sky", "New York"], ["skyline of York"]),
            (["rain", "snow"], ["rain", "sun"]),
            ([], ["no words to recall"]),
        ]
    )
    assert recall.mean == pytest.approx((1 + 0 + 1 / 4) / 3)
    assert (recall.high, recall.low) == (Band(1 / 3, 4, ["azure"]), Band(1 / 3, 5.5, ["new york"]))


def test_the_data_sets_answers_are_the_reference_when_it_has_any(tmp_path):
    questions, unmarked, output = (tmp_path / name for name in ("q", "u", "o"))
    jsonl.write(questions, [Pair("one", "a b"), Pair("two")])
    jsonl.write(unmarked, [Pair("one", "a x"), Pair("one", "a b"), Pair("two", "c d")])
    quality.run(unmarked, questions, unmarked, output)
    found = jsonl.read_one(output, Quality)
    assert (found.reference, found.rows, found.rouge) == ("the data set's answers", 1, 0.5)


def test_a_metrics_model_cannot_be_an_api():
    with pytest.raises(ValueError, match="give a folder or a Hub name"):
        Evaluation(perplexity_model="http://127.0.0.1/v1")


def test_perplexity_weighs_every_token_alike():
    model, texts = "distilbert/distilgpt2", ["Paris", "The capital of France is Paris.", ""]
    network, tokenizer = load(model, torch.float32)
    surprises = []
    for text in texts:
        tokens = [tokenizer.bos_token_id, *tokenizer.encode(text)]
        chances = network(torch.tensor([tokens])).logits[0].log_softmax(1)
        surprises += [-chances[at, token].item() for at, token in enumerate(tokens[1:])]
    expected = math.exp(sum(surprises) / len(surprises))
    assert perplexity(model, texts) == pytest.approx(expected, rel=1e-4)


def test_bertscore_keeps_each_answer_with_its_reference():
    short, long = "The sky is blue.", "The sky is blue. Sunlight scatters in the air, blue most."
    pairs = [(long, long), (short, long), ("Buy two tickets", short), ("", short), (short, short)]
    same, part, other, empty, last = bertscores("distilbert/distilbert-base-uncased", pairs, 5)
    assert (*same, *last) == pytest.approx([1] * 4, abs=1e-5)
    assert part[0] > part[1] > max(other), "a part of the reference is precise, and recalls less"
    assert empty == (0, 0)
