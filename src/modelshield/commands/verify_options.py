"""The options of `modelshield verify`."""

import argparse
from pathlib import Path

from modelshield.commands.options import MODEL, add_columns, add_sampling


def add_verify_options(verify: argparse.ArgumentParser) -> None:
    verify.add_argument("--ledger", type=Path, required=True)
    verify.add_argument("--suspect", required=True, help=f"{MODEL}, or a file of its answers")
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
    add_sampling(verify, length="the victim's")
    add_columns(verify, "question", "answer")
