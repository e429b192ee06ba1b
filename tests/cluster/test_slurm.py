"""The shipped profile on a real SLURM and in a real Apptainer, for a user without root.

The node's GPUs are fake. So the run to the report is that of a site with `gpus_per_node: 0`, and
jobs that ask for GPUs are checked up to the moment when they find none."""

import json
import re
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
from cluster.one_node import jobs, wait_for

pytestmark = pytest.mark.cluster

# Long enough to be caught midway.
SLOW = STUDENT | {"epochs": 5, "batch_size": 1, "method": "lora", "checkpoint_seconds": 0.001}


def rule_of(job):
    return re.match(r"rule_(.+?)_wildcards", job["Comment"])[1]


def output_of(job):
    return Path(job["StdOut"]).read_text()


@pytest.fixture(scope="module")
def folder(installed, base_image):
    """With the models fetched and the image built, outside the cluster's dead network."""
    container = {"build_arguments": {"BOOTSTRAP": "localimage", "BASE": str(base_image)}}
    settings = {"students": [SLOW], "container": container, "keep_weights": False}
    folder = new_experiment(installed, "on-slurm", **settings)
    quick = installed.using(APPTAINER_MKSQUASHFS_ARGS="-comp lz4")
    quick.run(*PREPARE, cwd=folder)
    return folder


@pytest.fixture(scope="module")
def member(login, folder):
    """Where FUSE is not allowed, Apptainer has to unpack the image for each job."""
    mounts = (
        login.start("apptainer", "exec", "containers/models.sif", "true", cwd=folder).wait() == 0
    )
    return login if mounts else login.using(APPTAINER_UNSQUASH="1")


@pytest.fixture(scope="module")
def finished(member, folder):
    """The jobs of a run to the report, in which one training was cancelled midway."""
    describe_site(folder, gpus_per_node=0)
    log = folder / "driver.log"
    with log.open("w") as output:
        driver = member.start(*SNAKEMAKE, cwd=folder, stdout=output)

    def checkpointed():
        assert driver.poll() is None, log.read_text()[-8000:]
        return any((folder / "results/.state").glob("*/checkpoint-*/.metadata"))

    wait_for(checkpointed, 900)
    trainings = [job["JobId"] for job in jobs(member, folder) if rule_of(job) == "finetune"]
    member.run("scancel", *trainings)
    assert driver.wait(900) == 0, log.read_text()[-8000:]
    return jobs(member, folder)


def test_the_profile_reaches_the_report_and_only_model_steps_queue(finished, folder):
    assert (folder / "results/report.html").is_file()
    assert {rule_of(job) for job in finished} == {"query_victim", "finetune", "generate"}
    assert {(job["Account"], job["Partition"]) for job in finished} == {("lab", "cpu")}
    assert not any("TresPerJob" in job for job in finished)


def test_fine_tuning_ran_in_the_image_and_changed_the_student(finished, folder):
    done = [j for j in finished if rule_of(j) == "finetune" and j["JobState"] == "COMPLETED"]
    assert len(done) == 2
    assert all("Activating singularity image containers/models.sif" in output_of(j) for j in done)
    for record in training_records(folder):
        assert record["loss_after"] < record["loss_before"]


def test_a_cancelled_training_resumes_and_asks_for_more(finished, folder):
    resumed = [job for job in finished if re.search(r"resuming from step [1-9]", output_of(job))]
    assert resumed
    first, second = (job for job in finished if job["Comment"] == resumed[0]["Comment"])
    assert (first["JobState"], second["JobState"]) == ("CANCELLED", "COMPLETED")
    assert (first["TimeLimit"], second["TimeLimit"]) == ("00:16:00", "00:32:00")
    assert (first["MinMemoryNode"], second["MinMemoryNode"]) == ("4371M", "6556M")
    assert any(0 < r["resumed_from_step"] < r["steps"] for r in training_records(folder))


def test_deleted_weights_cause_no_reruns(finished, member, folder):
    assert not list(folder.glob("results/**/*.safetensors"))
    assert "Nothing to be done" in member.run(*SNAKEMAKE, cwd=folder)


def test_slurm_gets_gpu_requests_and_a_job_that_sees_no_gpu_stops(finished, member, folder):
    # On cards of 2 GB, even this student needs two for full fine-tuning.
    describe_site(folder, gpus_per_node=2, gpu_memory_gb=2)
    change_settings(folder, students=[STUDENT | {"name": "full"}])
    targets = ["results/students/few/1/full/legitimate/training.json"]
    targets += ["results/answers/few/1/full/base@0.jsonl"]
    member.run(*SNAKEMAKE, "--retries", "0", "--", *targets, cwd=folder, status=1)

    new = jobs(member, folder)[len(finished) :]
    assert sorted((rule_of(job), job["TresPerJob"]) for job in new) == [
        ("finetune", "gres:gpu:a100:2"),
        ("generate", "gres:gpu:a100:1"),
    ]
    for job in new:
        assert (job["Partition"], job["NumNodes"], job["JobState"]) == ("gpu", "1", "FAILED")
        assert output_of(job).count("Activating singularity image") == 1
        assert output_of(job).count("was given a GPU, but torch sees none") == 1


def training_records(folder):
    files = list(folder.glob("results/students/few/1/small/*/training.json"))
    assert len(files) == 2
    return [json.loads(file.read_text()) for file in files]
