import shlex
from importlib.metadata import distributions, version

import pytest
import yaml

from modelshield import deployment
from modelshield.scaffold import PACKAGE, PROJECT


@pytest.fixture(autouse=True)
def working_folder(tmp_path, monkeypatch):
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")


def test_an_environment_sees_this_package_and_none_of_its_neighbours():
    folder = deployment.code_path()
    assert deployment.code_path() == folder
    assert {path.name for path in folder.iterdir()} == {"modelshield", "modelshield.dist-info"}
    assert (folder / "modelshield").resolve() == PACKAGE
    (found,) = distributions(name="modelshield", path=[str(folder)])
    assert found.version == version("modelshield")


def test_a_new_lock_makes_a_new_conda_environment_and_image(tmp_path, monkeypatch):
    def made():
        environment = deployment.conda_environment(PROJECT / "envs/steps.yaml").read_text()
        return environment, deployment.image_digest(PROJECT / "containers/models.def")

    lock = tmp_path / "requirements.lock"
    monkeypatch.setattr(deployment, "_LOCK", lock)
    lock.write_text("torch==2.13.0\n")
    environment, image = made()
    pip = yaml.safe_load(environment)["dependencies"][-1]["pip"]
    assert pip[0] == f"--constraint {lock.as_uri()}"
    assert any(requirement.startswith("torch>=") for requirement in pip)
    assert made() == (environment, image)

    lock.write_text("torch==2.13.1\n")
    assert not {environment, image} & set(made())


def test_folders_outside_the_working_one_are_bound_even_behind_a_link(tmp_path):
    inside, scratch = tmp_path / "work/model", tmp_path / "scratch space"
    for folder in [inside, scratch]:
        folder.mkdir()
    (tmp_path / "work/results").symlink_to(scratch)
    options = deployment.bind_options([inside, tmp_path / "work/results", tmp_path / "absent"])
    assert set(shlex.split(options)) == {f"--bind={PACKAGE}", f"--bind={scratch}"}
