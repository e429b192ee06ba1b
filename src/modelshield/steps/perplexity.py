"""Measure the perplexity of a ledger's served replies."""

from pathlib import Path

from modelshield.evaluation.perplexity import perplexity
from modelshield.evaluation.reference import first_answers, some_questions
from modelshield.records import jsonl
from modelshield.steps.fetch_model import read_fetched


def run(served: Path, model: Path, rows: int, output: Path) -> None:
    replies = first_answers(served)
    texts = [replies[question] for question in some_questions(replies, rows)]
    jsonl.write(output, [perplexity(read_fetched(model).folder, texts)])
