"""`modelshield init`."""

from pathlib import Path

from modelshield.scaffold import init


def run(directory: Path) -> None:
    init(directory)
    print(
        f"Edit {directory / 'config/config.yaml'}, then run `snakemake --cores all` in {directory}."
    )
