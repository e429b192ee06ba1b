"""`python -m modelshield.steps STEP --NAME VALUE ...` calls `run(NAME=VALUE, ...)` of that step."""

import argparse
import importlib
import inspect
import os

from pydantic import validate_call

from modelshield.console import run_command


def main() -> None:
    first = argparse.ArgumentParser(add_help=False)
    first.add_argument("step")
    chosen, rest = first.parse_known_args()
    # Progress goes to a log, and to a terminal shared with other jobs: whole lines, and few.
    job = os.environ.get("MODELSHIELD_JOB", chosen.step)
    os.environ["TQDM_BAR_FORMAT"] = job + ": {desc} {n}/{total} [{elapsed}<{remaining}]\n"
    os.environ["TQDM_MININTERVAL"] = os.environ["TQDM_MAXINTERVAL"] = "20"
    run = importlib.import_module(f"modelshield.steps.{chosen.step}").run
    parser = argparse.ArgumentParser(prog=chosen.step, argument_default=argparse.SUPPRESS)
    for name, parameter in inspect.signature(run).parameters.items():
        optional = parameter.default is not parameter.empty
        parser.add_argument(f"--{name}", required=not optional, nargs="?")
    given = {name: value for name, value in vars(parser.parse_args(rest)).items() if value}
    validate_call(run)(**given)


if __name__ == "__main__":
    raise SystemExit(run_command(main))
