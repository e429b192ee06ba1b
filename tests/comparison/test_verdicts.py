"""The verdict that rests on two tests, and what the report says of each scheme."""

import math

import pytest
from builders import row

from modelshield.comparison.evidence import Lineup, headline
from modelshield.comparison.examples import example
from modelshield.comparison.findings import OwnTest, Trial
from modelshield.comparison.tables import suspects_table
from modelshield.detection.findings import Finding
from modelshield.plan import Suspect
from modelshield.report.study import Case
from modelshield.schemes import Signal
from modelshield.schemes.lexical import Lexical
from modelshield.schemes.none import Unmarked
from modelshield.schemes.self_watermark import SelfWatermark


def trial(twins, own=None, scheme="lexical", repeat=1, role="imitation", said="no evidence"):
    suspect = Suspect("open", repeat, scheme, "student", role, 3)
    case = Case(suspect, Finding(said, twins, 100, [], None, None, None), None, None)
    others = {"winmax": Signal(-50, 10)}
    return Trial(case, None if own is None else OwnTest(Signal(own, 10), others, []), 1e-6)


def test_two_tests_share_the_level_and_other_detectors_get_none_of_it():
    trials = [trial(-6.1), trial(-6.1, 0), trial(0, -6.1), trial(-1, -6.4), trial(-0.1, -0.2)]
    table = suspects_table(trials)
    two = math.log10(2)
    assert list(table.log10_p) == pytest.approx([-6.1, two - 6.1, two - 6.1, two - 6.4, 0])
    assert list(table.verdict == "imitation") == [True, False, False, True, False]
    assert list(table.tests) == ["twins", *["twins+own"] * 4]
    assert list(table.winmax_log10_p[1:]) == [-50] * 4


def test_a_scheme_can_be_tested_without_twins():
    assert trial(0, said="untestable").verdict == "untestable"
    assert trial(0, -1, said="untestable").verdict == "no evidence"
    assert trial(0, -9, said="untestable").verdict == "imitation"


def test_a_mark_that_was_not_learned_is_reported():
    trials = [trial(-30, -20), trial(-30, -1, "christ"), trial(-2, None, "none")]
    trials += [trial(0, -7, role="legitimate"), trial(0, 0, "christ", role="legitimate")]
    lineup = Lineup(trials)
    assert lineup.caught_by("own", caught=False) == ["christ"]
    assert headline([lineup], trials) == (
        "Twins caught a thief under 2 of 3 schemes, and a scheme's own test under 1 of 2 "
        "(lexical); 1 of 2 verdicts on innocent models were accusations."
    )


@pytest.mark.parametrize(
    ("instructed", "plain", "said"),
    [
        ([-60], [-40], "1.50 times the evidence in log p. One repeat cannot tell"),
        ([-60, -50], [-40, -45], "added evidence in all 2"),
        ([-30, -35], [-40, -45], "cost evidence in all 2"),
        ([-60, -42], [-40, -45], "adds nothing"),
    ],
)
def test_the_instruction_is_set_against_twins_alone(instructed, plain, said):
    trials = [
        trial(twins, None, scheme, repeat)
        for scheme, repeats in {"self-watermark": instructed, "none": plain}.items()
        for repeat, twins in enumerate(repeats)
    ]
    schemes = {scheme.title: scheme for scheme in (SelfWatermark(), Unmarked())}
    (sentence,) = Lineup(trials).instruction_effects(schemes)
    assert said in sentence


def test_the_example_never_shows_the_real_keys_choice_of_words():
    shown = example(
        {"lexical": Lexical()}, [row("Why?", "So.")], {"lexical": [row("Why?", "Big.")]}
    )
    assert shown.replies == {"lexical": [("So.", False)]}
