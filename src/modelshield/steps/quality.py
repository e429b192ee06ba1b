"""Measure one model's answers, or one ledger's served replies, against the reference."""

from pathlib import Path

from modelshield.evaluation.findings import Quality
from modelshield.evaluation.overlap import bleu, rouge, survival
from modelshield.evaluation.reference import UNMARKED, first_answers, read_reference
from modelshield.records import jsonl
from modelshield.records.pairs import Pair


def run(
    answers: Path,
    questions: Path,
    unmarked: Path,
    output: Path,
    perplexity: Path | None = None,
    served: Path | None = None,
    stolen: Path | None = None,
) -> None:
    """`stolen` is what a thief made of the `served` replies before it trained on them."""
    reference = read_reference(questions, unmarked)
    answered = first_answers(answers)
    is_reference = reference.name == UNMARKED and answers == unmarked
    asked = [] if is_reference else [asked for asked in answered if asked in reference.answers]
    quality = Quality(reference.name, len(asked), None, None)
    if asked:
        sides = [answered[q] for q in asked], [reference.answers[q] for q in asked]
        quality.rouge, quality.bleu = rouge(*sides), bleu(*sides)
    if perplexity:
        quality.perplexity = jsonl.read_one(perplexity, float)
    if served and stolen:
        quality.survival = survival(jsonl.read(served, Pair), jsonl.read(stolen, Pair))
    jsonl.write(output, [quality])
