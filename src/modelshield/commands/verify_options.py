"""The options of `modelshield verify`."""

import argparse
from pathlib import Path

from modelshield.commands.options import MODEL, add_columns, add_sampling
from modelshield.commands.protect_options import add_api_limits


def add_verify_options(verify: argparse.ArgumentParser) -> None:
    add = verify.add_argument
    add("--ledger", type=Path, required=True, help="a file, or the folder that `serve` writes")
    add("--suspect", required=True, help=f"a file of answers, or {MODEL}")
    add("--client", metavar="NAME", help="test only this one (default: each, and their pool)")
    add("--alpha", type=float, metavar="A", help="the false-accusation rate (default: 1e-6)")
    add("--json", action="store_true", help="print the verdict as one object")
    add("--report", type=Path, metavar="FILE", help="also write an evidence page, in HTML")
    add("--probes", type=Path, metavar="FILE", help="fresh questions, in place of the ledger's")
    add_columns(verify, "question", "answer")

    add("--budget", type=int, metavar="N", help="the most questions to send (default: 2000)")
    add("--answers", type=int, metavar="N", help="answers to each question (default: 1)")
    add("--save", type=Path, metavar="FILE", help="for the answers (default: in LEDGER.audits)")
    add_sampling(verify, length="the victim's, up to 512")
    add_api_limits(verify)

    add = verify.add_argument_group("the paper's tests").add_argument
    add("--base", metavar="CONTROL", help="the suspect's base model, or a file of its answers")
    add("--legitimate", metavar="CONTROL", help="the same model trained on unmarked answers")
    add("--threshold", type=float, help="of the rapid test (default: 0.11)")
    add("--tokenizer", metavar="MODEL", help="count its tokens in the score, not words")
