"""Bring a data set's questions, and any reference answers, into one form."""

from pathlib import Path

from pydantic import Json

from modelshield.records import jsonl
from modelshield.records.datasets import Dataset


def run(dataset: Json[Dataset], output: Path) -> None:
    jsonl.write(output, dataset.load())
