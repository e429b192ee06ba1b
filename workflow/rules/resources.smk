# What the model steps ask for. The arithmetic is in modelshield.resources.
import os
from functools import cache

from pydantic import ValidationError

from modelshield.resources import WORKSTATION, Request, Site, count_parameters
from modelshield.settings import explain
from modelshield.steps.fetch_model import read_fetched

BYTES_PER_TOKEN = 4


def site_settings():
    """Written among the profile's default resources, which Snakemake hands on to every job."""
    defaults = workflow.resource_settings.default_resources or {}
    return {key: defaults[key].raw for key in Site.model_fields if key in defaults}


@cache
def site():
    if not (site_settings() or workflow.non_local_exec or workflow.remote_exec):
        return WORKSTATION
    try:
        return Site(**site_settings())
    except ValidationError as error:
        raise WorkflowError(f"profile: default-resources: {explain(error)}") from None


def model_threads(wildcards):
    return site().cpus_per_job


def model_resources(work, tokens):
    """The resources of a rule whose input `fetched` is a model's record. While an input is
    missing, as in a dry run, Snakemake shows what depends on it as <TBD>."""

    def request(wildcards, input, attempt):
        os.stat(input.fetched)  # Snakemake takes FileNotFoundError to mean "not yet".
        parameters = count_parameters(Path(read_fetched(Path(input.fetched)).folder))
        with plain_errors():
            return Request(site(), work(wildcards), parameters, attempt)

    resources = {
        "nodes": 1,
        "gpu": lambda w, input, attempt: request(w, input, attempt).gpus,
        "gpu_model": lambda w: site().gpu_type if site().gpus_per_node else None,
        "mem_mb": lambda w, input, attempt: request(w, input, attempt).mem_mb,
        "runtime": lambda w, input, attempt: request(w, input, attempt).runtime(tokens(w, input)),
    }
    # Naming the resource at all would hide the profile's own partition.
    if site_settings() and site().gpu_partition and site().gpus_per_node:
        resources["slurm_partition"] = site().gpu_partition
    return resources


def sampling_resources(replies, max_new_tokens):
    def tokens(wildcards, input):
        return len(Path(input.questions).read_bytes().splitlines()) * replies * max_new_tokens

    return model_resources(lambda w: "sample", tokens)


def training_resources():
    def tokens(wildcards, input):
        epochs = plan.training(wildcards.student, wildcards.corpus).epochs
        return os.path.getsize(input.corpus) // BYTES_PER_TOKEN * epochs

    return model_resources(lambda w: plan.students[w.student].method, tokens)


def offline_step(name, *arguments):
    """A compute node may have no network, and `fetch_model` has filled the cache."""
    command = step(name, *arguments)
    return f"MODELSHIELD_GPUS={{resources.gpu}} HF_HUB_OFFLINE=1 {command}"


def model_step(name, *arguments):
    return offline_step(name, *arguments, "--state", STATE)


def api_step(name, arguments):
    return step(name, f'{arguments} --limits "$MODELSHIELD_API_LIMITS" --state {STATE}')
