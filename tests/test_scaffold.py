import tomllib

import pytest

from modelshield.errors import InputError
from modelshield.scaffold import PROJECT, init


def files_in(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file()}


def test_init_writes_the_workflow_and_only_what_a_wheel_carries(tmp_path):
    init(tmp_path / "new/experiment")
    written = files_in(tmp_path / "new/experiment")
    assert {"Snakefile", "workflow/Snakefile", "config/paper.yaml", "slurm/config.yaml"} <= written
    build = tomllib.loads((PROJECT / "pyproject.toml").read_text())["tool"]["hatch"]["build"]
    carried = build["targets"]["wheel"]["force-include"]
    assert all(file in carried or file.partition("/")[0] in carried for file in written)


def test_init_writes_nothing_when_a_users_file_is_in_the_way(tmp_path):
    (tmp_path / "slurm").mkdir()
    (tmp_path / "slurm/config.yaml").write_text("mine")
    with pytest.raises(InputError, match=r"slurm/config\.yaml exists"):
        init(tmp_path)
    assert files_in(tmp_path) == {"slurm/config.yaml"}
    assert (tmp_path / "slurm/config.yaml").read_text() == "mine"


def test_init_names_a_folder_that_cannot_be_made(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match=r"cannot write .*file"):
        init(tmp_path / "file")
