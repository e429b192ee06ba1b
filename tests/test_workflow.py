"""A tiny run of the real workflow on real models, and what reruns after a change."""

import shutil
import zipfile
from pathlib import Path

import pandas as pd
import pytest
import workflows
import yaml
from playwright.sync_api import sync_playwright

ROOT = Path(__file__).parents[1]
HOSTILE = "Explain <script>document.title='hacked'</script> and <img src=//example.invalid/x>."
JUDGING = {"test", "plot", "tabulate", "report", "default"}

# One worker runs this file, so that the experiment runs once.
pytestmark = pytest.mark.xdist_group("workflow")


def tiny_config(**changes):
    config = yaml.safe_load((ROOT / "config/config.yaml").read_text())
    config["victim"]["max_new_tokens"] = config["probe"]["max_new_tokens"] = 10
    config["students"][0] |= {"epochs": 5, "learning_rate": 5e-4, "batch_size": 12}
    config["schemes"][0]["instruction"] = "Work {rare} words into your answers. It's $HOME's job."
    config["attacks"] = [{"name": "replace", "ratios": [0.1]}]
    config["detection"] = {"alpha": 0.01, "threshold": {"human_texts": ["config/human.txt"]}}
    return config | changes


def snakemake(folder, *arguments, status=0, **changes):
    (folder / "config/config.yaml").write_text(yaml.safe_dump(tiny_config(**changes)))
    return workflows.snakemake(
        folder, "--cores", "2", *arguments, status=status, PYTHONPATH=str(folder / "src")
    )


def planned(folder, **changes):
    return workflows.job_counts(snakemake(folder, "--dry-run", **changes))


def lay_out(folder):
    for name in ("workflow", "config", "containers", "envs", "src"):
        shutil.copytree(ROOT / name, folder / name)
    for name in ("Snakefile", "pyproject.toml", "requirements.lock"):
        shutil.copy(ROOT / name, folder)
    questions = (ROOT / "config/questions.txt").read_text().splitlines()
    (folder / "config/questions.txt").write_text("\n".join([HOSTILE, *questions[:23]]))
    (folder / "config/human.txt").write_text("\n".join(questions))
    return folder


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = lay_out(tmp_path_factory.mktemp("an experiment"))
    snakemake(folder)
    yield folder
    shutil.rmtree(folder / "results/students")


def test_the_thieves_are_caught_and_the_innocent_are_not(finished):
    table = pd.read_csv(finished / "results/results.tsv", sep="\t")
    assert table[["role", "attack", "verdict", "rows"]].to_numpy().tolist() == [
        ["base", "none", "no evidence", 24],
        ["legitimate", "none", "no evidence", 24],
        ["imitation", "none", "imitation", 24],
        ["imitation", "replace", "imitation", 24],
    ]
    assert table.ks_base_log10_p.notna().tolist() == [False, True, True, True]


def test_a_second_run_does_nothing(finished):
    assert planned(finished) == {}


def test_a_new_ratio_costs_one_student_and_no_query(finished):
    jobs = planned(finished, attacks=[{"name": "replace", "ratios": [0.1, 0.3]}])
    assert set(jobs) == JUDGING | {"attack", "finetune", "generate", "score"}
    assert (jobs["finetune"], jobs["generate"], jobs["test"]) == (1, 1, 1)


def test_a_new_level_trains_nothing(finished):
    assert set(planned(finished, detection=tiny_config()["detection"] | {"alpha": 0.05})) == JUDGING


@pytest.mark.parametrize(("addition", "rerun"), [("# A comment.", set()), ("EDIT = 1", JUDGING)])
def test_edited_code_reruns_the_steps_that_import_it(finished, addition, rerun):
    module = finished / "src/modelshield/detection/bettors.py"
    original = module.read_text()
    module.write_text(f"{original}\n{addition}\n")
    try:
        assert set(planned(finished)) == rerun
    finally:
        module.write_text(original)


def test_snakemakes_own_report_has_the_figures(finished):
    snakemake(finished, "--report", "report.zip")
    names = {Path(name).name for name in zipfile.ZipFile(finished / "report.zip").namelist()}
    assert {"evidence.svg", "distributions.svg", "word-sets.svg", "results.tsv"} <= names


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium on the PATH")
def test_the_report_in_a_browser(finished, tmp_path):
    sent = Path(shutil.copy(finished / "results/report.html", tmp_path))
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        requests, complaints = [], []
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", lambda message: complaints.append(message.text))
        page.goto(sent.as_uri())
        assert (requests, complaints) == ([sent.as_uri()], [])
        assert page.inner_text("h1") == "2 of 2 thieves caught, 0 of 2 innocent models accused"
        verdicts = page.locator("#verdicts table").bounding_box()
        assert verdicts["y"] + verdicts["height"] < page.viewport_size["height"]
        assert page.evaluate("[...document.images].map(i => i.naturalWidth > 0)") == [True] * 3
        assert page.locator("#examples h3").first.inner_text() == HOSTILE
        assert page.locator("#examples td mark").count() > 0
        assert "max_new_tokens: 10" in page.inner_text("#settings")
        page.set_viewport_size({"width": 400, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") == 400


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"attacks": [{"name": "subset", "ratios": [1.5]}]}, "attacks[0].ratios[0]: "),
        ({"datasets": [{"name": "a", "file": "gone.csv"}]}, "datasets[0].file: there is no file"),
    ],
)
def test_a_mistake_stops_the_run_before_any_job(tmp_path, changes, message):
    output = snakemake(lay_out(tmp_path), status=1, **changes)
    assert (output.count(message), output.count("Traceback")) == (1, 0), output
    assert not (tmp_path / "results").exists()
