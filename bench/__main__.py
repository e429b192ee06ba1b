"""`make bench`: time ModelShield and its peers on the same work, and print Markdown tables."""

import argparse
import importlib
from pathlib import Path

from modelshield.console import run_command
from modelshield.models.journaled import open_model
from modelshield.probing import Probe, probe
from modelshield.records.pairs import read_questions
from modelshield.streams import digest

PARTS = ["sampling", "finetuning", "verdicts", "proxy", "schemes"]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    parser.add_argument("--questions", type=Path, default=Path("config/questions.txt"))
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--rounds", type=int, default=3, help="turns that each contender takes")
    parser.add_argument("--full", action="store_true", help="add the largest cases")
    options = parser.parse_args()

    # In an order that has nothing to do with the file's, so that any first few are typical.
    pairs = sorted(read_questions(options.questions), key=lambda pair: digest(pair.question))
    questions = [pair.question for pair in pairs]
    if {"finetuning", "verdicts"} & set(options.only) and not any(pair.answer for pair in pairs):
        settings = Probe(max_new_tokens=96)
        pairs = probe(open_model("distilbert/distilgpt2", "suspect"), questions, settings, "bench")
    answered = [(pair.question, pair.answer) for pair in pairs if pair.answer]
    arguments = {
        "sampling": (questions, options.rounds, options.full),
        "finetuning": (answered, options.rounds, options.full),
        "verdicts": (answered, options.rounds, options.full),
        "proxy": (),
        "schemes": (questions, options.rounds),
    }
    for part in options.only:
        importlib.import_module(f"bench.{part}").run(*arguments[part])


if __name__ == "__main__":
    raise SystemExit(run_command(main))
