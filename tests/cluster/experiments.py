"""The smallest experiment that passes through every stage, and folders to run it in."""

import yaml

PREPARE = ["snakemake", "prepare", "--profile", "slurm", "--configfile", "small.yaml"]
# The profile's own pace suits a shared cluster with accounting.
SNAKEMAKE = [
    *["snakemake", "--profile", "slurm", "--slurm-status-command", "squeue"],
    *["--slurm-init-seconds-before-status-checks", "1", "--seconds-between-status-checks", "1"],
    *["--slurm-keep-successful-logs", "--configfile", "small.yaml"],
]
SITE = {"slurm_account": "lab", "slurm_partition": "cpu", "gpu_partition": "gpu"}
SITE |= {"gpu_type": "a100", "cpus_per_job": 1}
STUDENT = {"name": "small", "model": "distilbert/distilgpt2", "epochs": 1, "batch_size": 4}
SETTINGS = {
    "datasets": [{"name": "few", "file": "config/questions.txt", "limit": 8}],
    "victim": {"max_new_tokens": 8},
    "students": [STUDENT],
    "attacks": [],
    "probe": {"max_new_tokens": 8},
}


def new_experiment(user, name, **settings):
    """A folder from `modelshield init`, whose `small.yaml` shrinks the default experiment."""
    user.run("modelshield", "init", name)
    (user.home / name / "small.yaml").write_text(yaml.safe_dump(SETTINGS | settings))
    return user.home / name


def change_settings(folder, **settings):
    file = folder / "small.yaml"
    file.write_text(yaml.safe_dump(yaml.safe_load(file.read_text()) | settings))


def describe_site(folder, **settings):
    """Edit the profile as a site would: its `default-resources` and nothing else."""
    file = folder / "slurm/config.yaml"
    profile = yaml.safe_load(file.read_text())
    profile["default-resources"] |= SITE | settings
    file.write_text(yaml.safe_dump(profile))
