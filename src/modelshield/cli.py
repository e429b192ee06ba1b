"""The `modelshield` command. A command's code is imported only when it runs, to start quickly."""

import argparse
import importlib
from collections.abc import Sequence
from pathlib import Path

from modelshield.commands.detect_options import add_detect_options
from modelshield.commands.mark_options import add_claim_options, add_mark_options
from modelshield.commands.protect_options import add_protect_options
from modelshield.commands.serve_options import add_keys_options, add_serve_options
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
    add_protect_options(protect)

    serve = command("serve", "Stand before an OpenAI-compatible endpoint, and keep the proof.")
    add_serve_options(serve)

    add_keys_options(command("keys", "Issue, revoke or list the API keys of the proxy's clients."))

    erase = command("erase", "Remove one client's text from a ledger, for good.")
    erase.add_argument("--ledger", type=Path, required=True, help="a file or a folder")
    erase.add_argument("--client", required=True, metavar="NAME")

    verify = command("verify", "Test whether a suspect learned from the replies in a ledger.")
    add_verify_options(verify)

    add_detect_options(command("detect", "Test whether texts carry a scheme's mark."))

    add_mark_options(command("mark", "Put a mark on a model's weights, and write its secret key."))

    add_claim_options(command("claim", "Test whether a suspect descends from a marked model."))

    init = command("init", "Write a folder in which Snakemake runs an experiment.")
    init.add_argument("directory", type=Path, metavar="DIR")
    return parser
