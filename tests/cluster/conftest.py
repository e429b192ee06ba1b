import os
import platform
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from cluster.one_node import one_node
from cluster.ordinary_user import ordinary_user

from modelshield.scaffold import PROJECT


@pytest.fixture(scope="session")
def user():
    """With Apptainer and conda on the PATH, and none of our Python."""
    home = Path(tempfile.mkdtemp(prefix="modelshield-"))
    home.chmod(0o755)
    with ordinary_user(home) as user:
        tools = [Path(shutil.which(tool)).parent for tool in ["apptainer", "conda"]]
        yield user.using(*tools, **_pip_settings())


@pytest.fixture(scope="session")
def source(user):
    """A git repository of the working tree, which the user may not be able to read."""
    folder = user.home / "source"
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    for name in subprocess.check_output(listing, cwd=PROJECT, text=True).split("\0"):
        if (PROJECT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(PROJECT / name, folder / name)
    git = ["git", "-C", user.own(folder), "-c", "user.name=test", "-c", "user.email=test@localhost"]
    for command in [["init"], ["add", "."], ["commit", "--message", "Test"]]:
        user.run(*git, *command)
    return folder


@pytest.fixture(scope="session")
def installed(user, source):
    """The user, in a venv that has the package from a built wheel."""
    venv = user.home / "venv"
    user.run("/usr/bin/python3", "-m", "venv", venv)
    user.run(venv / "bin/pip", "wheel", "--no-deps", "--wheel-dir", "dist", source)
    (wheel,) = (user.home / "dist").glob("*.whl")
    user.run(venv / "bin/pip", "install", "--constraint", source / "requirements.lock", wheel)
    return user.using(venv / "bin")


@pytest.fixture(scope="session")
def base_image(user):
    """A bare Debian in place of the CUDA image, which would need a registry."""
    folder = user.home / "base"
    suite = platform.freedesktop_os_release()["VERSION_CODENAME"]
    subprocess.run(["debootstrap", "--variant=minbase", suite, folder], check=True)
    shutil.rmtree(folder / "dev")
    (folder / "dev").mkdir()
    # A build sees neither our environment nor our files, so the base gets pip's settings.
    lines = ["[global]"]
    for variable, value in user.environment.items():
        if variable.startswith("PIP_"):
            if Path(value).is_absolute() and Path(value).exists():
                subprocess.run(["cp", "-rL", value, folder / "opt" / variable], check=True)
                value = f"/opt/{variable}"
            lines.append(f"{variable.removeprefix('PIP_').lower()} = {value}")
    (folder / "etc/pip.conf").write_text("\n".join(lines) + "\n")
    return user.own(folder)


@pytest.fixture(scope="session")
def login(installed):
    """The user on the cluster's login node, where there is no network."""
    with one_node(installed.home / "slurm", installed) as member:
        yield member


def _pip_settings():
    """Where our pip finds packages, as variables, since the user cannot read our pip.conf."""
    found = {}
    for key in ["index-url", "find-links", "cert", "trusted-host", "proxy"]:
        variable = f"PIP_{key.upper().replace('-', '_')}"
        command = [sys.executable, "-m", "pip", "config", "get", f"global.{key}"]
        configured = subprocess.run(command, capture_output=True, text=True).stdout.strip()
        if value := os.environ.get(variable, configured):
            found[variable] = value
    return found
