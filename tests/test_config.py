import re
from copy import deepcopy
from pathlib import Path

import pytest
import yaml
from pydantic import BaseModel
from snakemake.utils import update_config

from modelshield.attacks import Attack
from modelshield.config import Config, load_config
from modelshield.errors import InputError
from modelshield.plan import Plan
from modelshield.schemes import Scheme

CONFIGS = Path(__file__).parents[1] / "config"
DEFAULT = yaml.safe_load((CONFIGS / "config.yaml").read_text())
STUDENT = DEFAULT["students"][0]
CUT = {"name": "delete", "ratios": [0.5]}
CLEAN = {"name": "clean-finetune", "ratios": [1], "clean": {"file": "clean.csv"}, "epochs": 2}
JAILBREAK = {"name": "jailbreak", "ratios": [1]}


def changed(**settings):
    return load_config(DEFAULT | settings)


def test_the_default_suspects():
    assert [(s.role, s.attack, s.ratio) for s in Plan(changed()).suspects] == [
        ("base", "none", None),
        ("legitimate", "none", None),
        ("imitation", "none", None),
        ("imitation", "subset", 0.25),
        ("imitation", "replace", 0.3),
    ]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"atacks": []}, "atacks: there is no such setting"),
        ({"victim": {"modle": "a"}}, "victim.modle: there is no such setting"),
        ({"attacks": [{"name": "subset", "ratio": [0.5]}]}, "attacks[0].ratio: there is no such"),
        ({"attacks": [{"name": "subset", "ratios": [0.5, 1.5]}]}, "attacks[0].ratios[1]: "),
        ({"attacks": [{"name": "subset", "ratios": [0.5, 0.5]}]}, "attacks: 'subset at 0.5' is"),
        ({"attacks": [{"name": "subest", "ratios": [1]}]}, "attacks[0]: there is no attack named"),
        ({"attacks": [{"name": "nowhere:Mine", "ratios": [1]}]}, "attacks[0]: cannot load"),
        (
            {"attacks": [CUT | {"after": CUT | {"ratios": [0.1, 1]}}]},
            "attacks[0].after: an earlier",
        ),
        (
            {"attacks": [CUT | {"after": CLEAN}]},
            "attacks[0].after: clean-finetune follows training",
        ),
        ({"attacks": [JAILBREAK | {"after": CUT}]}, "attacks[0].after: "),
        (
            {"attacks": [JAILBREAK, CUT | {"after": JAILBREAK | {"text": "No"}}]},
            "attacks: two unlike",
        ),
        ({"datasets": []}, "datasets: give at least one"),
        ({"schemes": [{"name": "self-watermark", "instruction": 7}]}, "schemes[0].instruction: "),
        ({"schemes": [{"name": "none", "label": "legitimate"}]}, "schemes: 'legitimate' is taken"),
        ({"students": [STUDENT | {"name": "a/b"}]}, "students[0].name: "),
        ({"datasets": [{"name": "a"}]}, "datasets[0]: give either"),
        ({"detection": {"alpha": 0}}, "detection.alpha: "),
    ],
)
def test_a_mistake_gets_one_message_that_names_the_key(settings, message):
    with pytest.raises(InputError, match=f"^config: {re.escape(message)}[^\n]*$"):
        changed(**settings)


def test_a_chain_trains_one_student_on_its_own_ledger():
    plan = Plan(changed(attacks=[CLEAN | {"after": CUT | {"after": JAILBREAK}}]))
    [thief] = [suspect for suspect in plan.suspects if suspect.ratio]
    assert thief.attack == "jailbreak-1.0-then-delete-0.5-then-clean-finetune"
    assert thief.ledger_key == "open-questions/1/self-watermark+jailbreak-1.0"
    assert thief.stolen_corpus == "self-watermark+jailbreak-1.0-then-delete-0.5"
    assert plan.earlier(thief.corpus) == thief.stolen_corpus
    corpora = [thief.stolen_corpus, thief.corpus]
    assert [plan.training("distilgpt2", corpus).epochs for corpus in corpora] == [3, 2]


@pytest.mark.parametrize(("sweep", "epochs"), [(True, [1, 3]), (False, [3])])
def test_attacks_can_be_left_out_of_a_sweep_of_epochs(sweep, epochs):
    student = STUDENT | {"save_epochs": [1], "sweep_attacks": sweep}
    suspects = Plan(changed(students=[student])).suspects
    assert [s.epoch for s in suspects if s.attack == "subset"] == epochs
    assert [s.epoch for s in suspects if s.corpus == "self-watermark"] == [1, 3]


@pytest.mark.parametrize("recipe", sorted(CONFIGS.glob("*.yaml")), ids=lambda recipe: recipe.stem)
def test_every_recipe_plans_without_its_data(recipe, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    config = deepcopy(DEFAULT)
    update_config(config, yaml.safe_load(recipe.read_text()))
    assert Plan(load_config(config)).models


def test_numbers_as_yaml_reads_them():
    """YAML takes 1e-6 for text, and an emptied list for null."""
    config = changed(**yaml.safe_load("detection: {alpha: 1e-6}\nattacks:"))
    assert (config.detection.alpha, config.attacks) == (1e-6, [])
    attacks = yaml.safe_load("[{name: subset, ratios: [1e-1, 1]}]")
    assert changed(attacks=attacks).attacks[0].ratios == [0.1, 1.0]


def test_a_users_own_attack(tmp_path, monkeypatch):
    (tmp_path / "my_attacks.py").write_text(
        "from modelshield.attacks import Attack\nclass Shout(Attack):\n    volume: int = 1\n"
    )
    monkeypatch.chdir(tmp_path)
    config = changed(attacks=[{"name": "my_attacks:Shout", "ratios": [0.5], "volume": 3}])
    assert Config.model_validate_json(config.model_dump_json()).attacks[0].volume == 3
    assert Plan(config).suspects[-1].corpus == "self-watermark+Shout-0.5"


@pytest.mark.filterwarnings("ignore:Field name")
def test_a_setting_that_a_property_would_hide_is_refused():
    with pytest.raises(ValueError, match="Old cannot have a setting named 'files'"):

        class Old(Attack):
            files: list[Path]


def test_paraphrasing_a_mix_costs_its_clean_rows_too():
    mix = {"name": "mix", "ratios": [0.1], "clean": {"file": "clean.csv"}}
    attack = {"name": "paraphrase", "ratios": [1], "model": "http://localhost/v1", "after": mix}
    config = changed(attacks=[attack], datasets=[{"name": "a", "hub": "a/b", "limit": 100}])
    assert "sends 1,000 requests" in Plan(config).api_cost()


def keys(value):
    if isinstance(value, BaseModel):
        for key, inner in value:
            yield key
            yield from keys(inner)
    elif isinstance(value, list):
        for inner in value:
            yield from keys(inner)


def test_the_readme_explains_every_setting():
    explained = set(re.findall(r"[`.]([\w-]+)(?=[`.])", (CONFIGS / "README.md").read_text()))
    assert {*keys(changed()), *Attack.built_in(), *Scheme.built_in()} <= explained
