"""The `modelshield` command. A command's code is imported only when it runs, to start quickly."""

import argparse
import importlib
from collections.abc import Sequence
from pathlib import Path

from modelshield.console import run_command

_MODEL = "a model folder or a Hugging Face Hub name"


def main(arguments: Sequence[str] | None = None) -> int:
    options = vars(_parser().parse_args(arguments))
    command = options.pop("command")
    return run_command(
        lambda: importlib.import_module(f"modelshield.commands.{command}").run(**options)
    )


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="modelshield",
        description="Mark a model's answers, and prove that a suspect model learned from them.",
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str) -> argparse.ArgumentParser:
        # Options that are not given are left out, so that their defaults stand in one place.
        return commands.add_parser(
            name, help=summary, description=summary, argument_default=argparse.SUPPRESS
        )

    protect = command("protect", "Answer a file of questions, and keep the proof in a ledger.")
    protect.add_argument("--questions", type=Path, required=True, metavar="FILE")
    protect.add_argument("--victim", required=True, metavar="MODEL", help=_MODEL)
    protect.add_argument("--ledger", type=Path, required=True, help="added to if it exists")
    protect.add_argument(
        "--output", type=Path, metavar="FILE", help="the served answers (default: standard output)"
    )
    protect.add_argument("--scheme", metavar="NAME", help="self-watermark (default) or none")
    protect.add_argument("--instruction", help="1 to 6 of the paper's Table I, or your own text")
    protect.add_argument("--draws", type=int, metavar="K", help="replies drawn (default: 2)")
    protect.add_argument("--client", metavar="NAME", help="who asked (default: default)")
    _add_sampling(protect, length="256")
    _add_columns(protect, "question")

    verify = command("verify", "Test whether a suspect learned from the replies in a ledger.")
    verify.add_argument("--ledger", type=Path, required=True)
    verify.add_argument("--suspect", required=True, help=f"{_MODEL}, or a file of its answers")
    verify.add_argument("--client", metavar="NAME", help="test only this one (default: all)")
    verify.add_argument(
        "--alpha", type=float, metavar="A", help="the false-accusation rate (default: 1e-6)"
    )
    verify.add_argument("--json", action="store_true", help="print the verdict as one object")
    verify.add_argument("--threshold", type=float, help="of the paper's test (default: 0.11)")
    verify.add_argument(
        "--tokenizer", metavar="MODEL", help="count its tokens in the paper's score, not words"
    )
    verify.add_argument("--answers", type=int, metavar="N", help="asked of a model (default: 1)")
    _add_sampling(verify, length="the victim's")
    _add_columns(verify, "question", "answer")

    init = command("init", "Write a folder in which Snakemake runs an experiment.")
    init.add_argument("directory", type=Path, metavar="DIR")
    return parser


def _add_sampling(parser: argparse.ArgumentParser, length: str) -> None:
    parser.add_argument("--max-new-tokens", type=int, metavar="N", help=f"(default: {length})")
    parser.add_argument("--temperature", type=float, metavar="T", help="(default: 0.8)")
    parser.add_argument("--top-k", type=int, metavar="K", help="0 keeps all (default: 50)")


def _add_columns(parser: argparse.ArgumentParser, *fields: str) -> None:
    for field in fields:
        parser.add_argument(f"--{field}-column", metavar="NAME", help="if it has an unusual name")
