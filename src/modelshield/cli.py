"""The `modelshield` command. A command's code is imported only when it runs, to start quickly."""

import argparse
import importlib
from collections.abc import Sequence
from pathlib import Path

from modelshield.commands.options import MODEL, add_columns, add_sampling
from modelshield.commands.verify_options import add_verify_options
from modelshield.console import run_command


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
    protect.add_argument("--victim", required=True, metavar="MODEL", help=MODEL)
    protect.add_argument("--ledger", type=Path, required=True, help="added to if it exists")
    protect.add_argument(
        "--output", type=Path, metavar="FILE", help="the served answers (default: standard output)"
    )
    protect.add_argument("--scheme", metavar="NAME", help="self-watermark (default) or none")
    protect.add_argument("--instruction", help="1 to 6 of the paper's Table I, or your own text")
    protect.add_argument("--draws", type=int, metavar="K", help="replies drawn (default: 2)")
    protect.add_argument("--client", metavar="NAME", help="who asked (default: default)")
    add_sampling(protect, length="256")
    add_columns(protect, "question")

    verify = command("verify", "Test whether a suspect learned from the replies in a ledger.")
    add_verify_options(verify)

    init = command("init", "Write a folder in which Snakemake runs an experiment.")
    init.add_argument("directory", type=Path, metavar="DIR")
    return parser
