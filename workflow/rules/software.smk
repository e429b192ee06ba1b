# Which software the steps run in: Snakemake's own Python, an image, or a conda environment.
import os
import shlex
import shutil
import sys

from huggingface_hub.constants import HF_HUB_CACHE
from snakemake.settings.types import DeploymentMethod

from modelshield import deployment

IN_CONDA = DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method
IN_APPTAINER = DeploymentMethod.APPTAINER in workflow.deployment_settings.deployment_method
BUILT_IMAGE = "containers/models.sif"
DEFINITION = workflow.source_path("../../containers/models.def")
# The `conda` directive of all rules that run a step.
CONDA_ENV = "../../envs/steps.yaml"

# So that `python` is the right one without activating the venv.
os.environ.update(PATH=os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()]))

if IN_CONDA or IN_APPTAINER:
    shell.prefix(
        "set -euo pipefail; "
        f"export PYTHONNOUSERSITE=1 PYTHONPATH={shlex.quote(str(deployment.code_path()))}; "
    )

if IN_CONDA:
    CONDA_ENV = str(deployment.conda_environment(Path(workflow.source_path(CONDA_ENV))))

# Jobs inherit these options from the process that submits them.
if IN_APPTAINER and not workflow.remote_exec:
    os.makedirs(HF_HUB_CACHE, exist_ok=True)
    binds = deployment.bind_options(map(Path, [HF_HUB_CACHE, "results", *plan.models.values()]))
    workflow.deployment_settings.apptainer_args += f" --nv {binds}"


def image(wildcards):
    # Snakemake insists on Apptainer as soon as a job names an image, even in a dry run.
    if workflow.dryrun and not (shutil.which("apptainer") or shutil.which("singularity")):
        return None
    return experiment.container.image or BUILT_IMAGE


def image_to_build():
    """Ancient, since a new image is no reason to repeat finished work."""
    return ancient(BUILT_IMAGE) if IN_APPTAINER and not experiment.container.image else []
