"""A tiny run of the real workflow on real models, and what reruns after a change."""

import shutil
import zipfile
from pathlib import Path

import pandas as pd
import pytest
import workflows
import yaml
from playwright.sync_api import sync_playwright

from modelshield.evaluation.findings import read_victim_quality

ROOT = Path(__file__).parents[1]
HOSTILE = "Explain <script>document.title='hacked'</script> and <img src=//example.invalid/x>."
FIGURES = [
    *("evidence", "edits", "scores-and-quality", "distributions", "word-sets", "bertscore"),
    "word-counts",
]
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
    config["evaluation"] = {
        "perplexity_model": "distilbert/distilgpt2",
        "perplexity_rows": 8,
        "bertscore_model": "distilbert/distilbert-base-uncased",
        "bertscore_rows": 4,
    }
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


def test_an_attack_has_its_cost_beside_its_verdict(finished):
    table = pd.read_csv(finished / "results/results.tsv", sep="\t")
    base, legitimate, thief, attacked = table.itertuples()
    assert set(table.reference) == {"the victim's unmarked answers"}
    assert legitimate.rouge > 3 * base.rouge, "it was trained on the reference"
    assert attacked.rouge_change == pytest.approx(attacked.rouge - thief.rouge, abs=1e-4)
    assert thief.survival == 1
    assert attacked.survival == pytest.approx(0.9**3, abs=0.15)


def test_the_reference_is_not_scored_against_itself(finished):
    marked, unmarked = (
        read_victim_quality(finished / "results", f"open-questions/1/{source}")
        for source in ("self-watermark", "legitimate")
    )
    assert (unmarked.rouge, unmarked.bleu, marked.rows) == (None, None, 24)
    assert 0 < marked.rouge < 0.9
    assert 5 < unmarked.perplexity < 1000


def test_a_thief_is_more_like_the_victim_than_its_base_is(finished):
    (file,) = (finished / "results/bertscores").rglob("*.jsonl")
    means = pd.read_json(file, lines=True).groupby("role").mean()
    assert (means.loc["imitation"] > means.loc["base"]).all()


def test_comparing_instructions_trains_nothing(finished):
    jobs = planned(finished, evaluation=tiny_config()["evaluation"] | {"instructions": [1, 3]})
    assert jobs["query_victim"] == 2
    assert not {"finetune", "generate", "score"} & set(jobs)


def test_a_second_run_does_nothing(finished):
    assert planned(finished) == {}


def test_a_new_ratio_costs_one_student_and_no_query(finished):
    jobs = planned(finished, attacks=[{"name": "replace", "ratios": [0.1, 0.3]}])
    assert set(jobs) == JUDGING | {"attack", "finetune", "generate", "score", "answer_quality"}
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
    assert "edits@open-questions+self-watermark+distilgpt2.svg" in names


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
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
        assert page.evaluate("[...document.querySelectorAll('figure')].map(f => f.id)") == [
            f"figure-{name}" for name in FIGURES
        ]
        assert "the victim's unmarked answers to 24 questions" in page.inner_text("#reference")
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
