"""Ways to run without the checkout, and without Apptainer."""

from pathlib import Path

import pytest
from cluster.experiments import (
    PREPARE,
    SNAKEMAKE,
    STUDENT,
    change_settings,
    describe_site,
    new_experiment,
)
from cluster.one_node import jobs

pytestmark = pytest.mark.cluster

CONDA = ["--software-deployment-method", "conda"]


def test_the_conda_route_goes_on_past_a_broken_student_and_reaches_the_report(installed, login):
    broken = STUDENT | {"name": "broken", "model": "envs"}  # A folder, but no model.
    folder = new_experiment(installed, "in-conda", students=[broken, STUDENT])
    describe_site(folder, gpus_per_node=0)
    installed.run(*PREPARE, *CONDA, cwd=folder)
    (packages,) = folder.glob(".snakemake/conda/*/lib/python3.11/site-packages")
    assert (packages / "torch").is_dir()
    assert not (packages / "modelshield").exists()

    login.run(*SNAKEMAKE, *CONDA, "--retries", "0", cwd=folder, status=1)
    assert {job["JobState"] for job in jobs(login, folder)} == {"COMPLETED", "FAILED"}
    for job in jobs(login, folder):
        assert (job["JobState"] == "FAILED") == ("broken" in job["Comment"])
        assert "Activating conda environment" in Path(job["StdOut"]).read_text()
    assert len(list(folder.glob("results/tests/few/1/*/small/*.json"))) == 3

    change_settings(folder, students=[STUDENT])
    assert "has been submitted" not in login.run(*SNAKEMAKE, *CONDA, cwd=folder)
    assert (folder / "results/report.html").is_file()


def test_an_install_from_git_runs_snakemake(user, installed, source):
    venv = user.home / "from-git"
    user.run("/usr/bin/python3", "-m", "venv", venv)
    user.run(venv / "bin/pip", "install", "--no-deps", f"git+{source.as_uri()}")
    # Borrowing the wheel's dependencies saves a minute. The package itself is found here first.
    (own,), (borrowed,) = (v.glob("lib/*/site-packages") for v in [venv, user.home / "venv"])
    (own / "dependencies.pth").write_text(f"{borrowed}\n")

    from_git = user.using(venv / "bin")
    folder = new_experiment(from_git, "git-experiment")
    snakemake = ["python", "-m", "snakemake", "--configfile", "small.yaml", "--cores", "2"]
    from_git.run(*snakemake, "prepare", cwd=folder)
    assert len((folder / "results/questions/few.jsonl").read_text().splitlines()) == 8
    assert "finetune" in from_git.run(*snakemake, "--dry-run", cwd=folder)
