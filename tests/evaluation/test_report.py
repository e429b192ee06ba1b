"""The page and the figures of made-up studies."""

import html
import math
import re
from pathlib import Path

import pandas as pd
import pytest
from evaluation.made_up import PLAIN, write_study
from matplotlib.colors import to_hex

from modelshield.config import load_config
from modelshield.plan import Plan
from modelshield.records import jsonl
from modelshield.report.figures import draw, overview
from modelshield.report.palette import COLOURS
from modelshield.report.section import Section
from modelshield.report.spread import p_spread
from modelshield.report.study import settings_of
from modelshield.steps import plot, report, tabulate
from modelshield.steps.cases import read_cases

CAPTIONS = {
    file.stem: file.read_text()
    for file in (Path(__file__).parents[2] / "workflow/report").glob("*.rst")
}
STUDY = {
    "repeats": 2,
    "schemes": [{"name": "self-watermark"}, {"name": "none"}],
    "students": [{"name": "small", "model": "small", "save_epochs": [1], "sweep_attacks": False}],
    "attacks": [
        {"name": "subset", "ratios": [0.1, 0.5]},
        {"name": "mix", "ratios": [0.5], "clean": {"file": "clean.jsonl"}},
        {"name": "delete", "ratios": [0.2]},
        {"name": "delete", "ratios": [0.2], "after": {"name": "subset", "ratios": [0.5]}},
    ],
    "evaluation": {"instructions": [1, 2], "perplexity_model": "gpt", "bertscore_model": "bert"},
}

pytestmark = pytest.mark.xdist_group("report")


def page_of(config, results, *sections):
    for section in sections:
        jsonl.write(results / section.anchor, [section])
    paths = [results / section.anchor for section in sections]
    report.run(config, results, CAPTIONS, paths, results / "report.html")
    return (results / "report.html").read_text()


def text_of(markup):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", markup)).split())


def part(page, anchor):
    """The text from an anchor to the end of its first table."""
    return text_of(re.search(rf'id="{anchor}">(.*?)</table>', page, re.DOTALL)[1])


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    results = tmp_path_factory.mktemp("study")
    (results / "human.txt").write_text("\n".join(["w0 unlisted"] * 2 + ["nothing"] * 198))
    threshold = {"human_texts": [results / "human.txt"], "gamma": 0.01}
    return write_study(results, **STUDY, detection={"threshold": threshold}), results


@pytest.fixture(scope="module")
def page(study):
    plot.run(*study)
    return page_of(*study, Section("more", "More", "It <held>.", "<p>In <b>full</b>.</p>"))


def test_the_page_opens_with_the_answer(page):
    top = text_of(page[page.index("<header>") : page.index("</header>")])
    assert "26 of 28 thieves caught, 0 of 12 innocent models accused" in top
    assert "Missed: subset 0.1 (2 of 4)." in top
    assert "More : It <held>." in top
    assert "<p>In <b>full</b>.</p>" in page


def test_repeats_share_a_row(page):
    row = "subset 0.1 no evidence ×1 imitation ×1 1 missed 3.2e-8 1.0e-10 to 1.0e-5 10%"
    assert f"{row} 0.175 0.170 to 0.180 -0.090" in part(page, "attacks")


def test_the_papers_tables(page):
    assert "self-watermark 5.0e-51 1.0e-100 to 1.0e-50" in part(page, "p-values")
    assert "open, no mark 0.315 0.310 to 0.320 0.1000 15.00 10.00 to 20.00" in part(page, "harm")
    assert "human.txt 200 0.5000 0.0000 Threshold 0.5100" in part(page, "threshold")
    assert re.search(
        r"instruction-1 1\. Insert .* 100% 3\.0 .* – open, self-watermark 2\. Embed .* 1\.0e-75",
        part(page, "instructions"),
    )


def test_a_scheme_without_words_gets_no_empty_panel(study, page):
    own = ["bertscore", "edits", "epochs", "mix", "other-attacks", "subset", "word-counts"]
    assert {file.stem for file in (study[1] / "figures").iterdir()} == {
        *("evidence", "scores-and-quality", "distributions", "word-sets"),
        *(f"{name}@open+self-watermark+small" for name in own),
    }
    assert page.count("<img") == 11


def test_axes_are_labelled_and_a_role_keeps_its_colour(study):
    config, results = study
    for name, figure in draw(settings_of(read_cases(Plan(config), results)), {}, 1e-6):
        for axes in figure.axes:
            for axis in (axes.xaxis, axes.yaxis):
                sharing = getattr(axes, f"get_shared_{axis.axis_name}_axes")().get_siblings(axes)
                labels = [getattr(one, f"get_{axis.axis_name}label")() for one in sharing]
                assert any(labels), name
            for line in axes.lines:
                if (role := line.get_label().partition(",")[0]) in COLOURS:
                    assert to_hex(line.get_color()).upper() == COLOURS[role], name


def test_a_distribution_counts_every_equal_score(study):
    config, results = study
    setting = settings_of(read_cases(Plan(config), results))[0]
    scores = setting.plain[0].scores()
    first = overview.distributions([setting]).axes[0].lines[0].get_xydata()[0]
    assert scores.count(0) > 1
    assert first.tolist() == [0, scores.count(0) / len(scores)]


def test_the_table_keeps_its_first_columns(study, tmp_path):
    tabulate.run(*study, tmp_path / "results.tsv")
    table = pd.read_csv(tmp_path / "results.tsv", sep="\t")
    assert " ".join(table.columns[:16]) == (
        "dataset repeat scheme student role epoch attack ratio rows log10_p verdict asws ws "
        "rapid_log10_p ks_base_log10_p ks_legitimate_log10_p"
    )
    assert set(table.query("attack == 'delete'").rouge_change) == {-0.02}
    assert table.query("attack == 'none'").rouge_change.isna().all()


def test_what_was_not_asked_for_is_not_shown(tmp_path):
    config = write_study(tmp_path, schemes=[{"name": "none"}])
    plot.run(config, tmp_path)
    page = text_of(page_of(config, tmp_path))
    assert re.findall(r"the paper's (?:Table|Figure) (\w+)\)", page) == ["3", "V", "14"]
    assert "Perplexity" not in page


def test_without_data_sets_the_page_has_only_the_other_stages(study):
    config = load_config(PLAIN).model_copy(update={"datasets": []})
    sections = [Section(name, name, f"{name} holds.", "") for name in ("first", "second")]
    page = page_of(config, study[1], *sections)
    assert re.findall(r'<section id="(\w+)"', page) == ["first", "second", "settings"]
    assert "<h1>first holds.</h1>" in page
    assert "second holds." in page


def test_the_mean_of_p_values_too_small_for_a_float():
    assert p_spread([-1000, -2000, None]) == (pytest.approx(-1000 - math.log10(2)), -2000, -1000)
