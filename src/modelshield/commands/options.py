"""Options that several commands share."""

import argparse

MODEL = "a model folder, a Hugging Face Hub name or an OpenAI-compatible URL"


def add_sampling(parser: argparse.ArgumentParser, length: str) -> None:
    parser.add_argument("--max-new-tokens", type=int, metavar="N", help=f"(default: {length})")
    parser.add_argument("--temperature", type=float, metavar="T", help="(default: 0.8)")
    parser.add_argument("--top-k", type=int, metavar="K", help="0 keeps all (default: 50)")


def add_columns(parser: argparse.ArgumentParser, *fields: str) -> None:
    for field in fields:
        parser.add_argument(f"--{field}-column", metavar="NAME", help="if it has an unusual name")
