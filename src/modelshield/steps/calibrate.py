"""Gather the rates of false accusations, and what verdicts need, into their part of the report."""

from pathlib import Path

from pydantic import Json

from modelshield.calibration.needs import Needs
from modelshield.calibration.section import section
from modelshield.config import Config
from modelshield.plan import Plan
from modelshield.records import jsonl
from modelshield.steps.cases import read_cases


def run(config: Json[Config], results: Path, output: Path) -> None:
    cases = read_cases(Plan(config), results)
    retossed = {
        case.suspect: jsonl.read_one(
            results / f"retossed/{case.suspect.key}.json", dict[str, list[float]]
        )
        for case in cases
        if case.guilty is False
    }
    needs = {
        case.suspect: jsonl.read(results / f"needs/{case.suspect.key}.jsonl", Needs)
        for case in cases
        if case.guilty
    }
    known = [case for case in cases if case.guilty is not None]
    jsonl.write(output, [section(known, retossed, needs, config.detection)])
