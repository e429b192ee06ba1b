import re
from pathlib import Path

import pytest
import yaml
from pydantic import BaseModel

from modelshield.attacks import Attack
from modelshield.config import Config, load_config
from modelshield.errors import InputError
from modelshield.plan import Plan
from modelshield.schemes import Scheme

CONFIGS = Path(__file__).parents[1] / "config"
DEFAULT = yaml.safe_load((CONFIGS / "config.yaml").read_text())
STUDENT = DEFAULT["students"][0]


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
