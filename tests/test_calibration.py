from collections import Counter
from random import Random

import numpy as np
import pytest
from builders import copier, forgetful, ledger, stranger

from modelshield.calibration.fresh_coins import KS, RAPID, TWINS, retossed
from modelshield.calibration.ledgers import with_fewer_draws
from modelshield.calibration.needs import least_enough, needs
from modelshield.calibration.rates import rate
from modelshield.detection.verdict import judge
from modelshield.records.pairs import Pair


def test_fewer_draws_keep_the_served_reply_and_a_fair_coin():
    rows = ledger(2000, draws=4)
    fewer = with_fewer_draws(rows, 2, Random(0))
    assert copier(fewer) == copier(rows)
    assert {len(row.draws) for row in fewer} == {2}
    assert Counter(row.served for row in fewer)[0] == pytest.approx(1000, abs=70)


def test_the_interval_is_clopper_and_pearsons():
    assert rate([-1.0] * 20, 0.05) == pytest.approx((0, 20, 0, 1 - 0.025 ** (1 / 20)))
    assert str(rate([-2.0] + [0.0] * 9, 0.01)) == "1 of 10: 10% (0.253% to 44.5%)"


def test_a_model_that_knows_every_draw_fools_only_the_papers_tests():
    rows = ledger(100)
    knowing = [Pair(row.question, " ".join(w for d in row.draws for w in d.words)) for row in rows]
    found = retossed(rows, knowing, stranger(rows), 0.11, 100, np.random.default_rng(0))
    accused = {test: rate(log10_ps, 0.05).accused for test, log10_ps in found.items()}
    assert accused[RAPID] == accused[KS] == 100
    assert accused[TWINS] <= 10


def test_fresh_coins_are_judged_as_real_ones_are():
    rows = ledger(60)

    class AsTheyFell:
        def integers(self, draws, size):
            return np.array([[row.served for row in rows]])

    answers = forgetful(rows, 0.5)
    found, verdict = retossed(rows, answers, None, 0.11, 1, AsTheyFell()), judge(rows, answers)
    assert found == {
        TWINS: [pytest.approx(verdict.log10_p)],
        RAPID: [pytest.approx(verdict.paper.rapid_log10_p)],
    }


def test_more_draws_need_fewer_probes():
    rows = ledger(80, draws=4)
    two, four = needs(rows, copier(rows), 1e-6, 3, Random(0))
    assert (two.draws, four.draws) == (2, 4)
    assert four.log10_p < two.log10_p < -6
    # A probe of a verbatim copy is worth one bit with two draws, and two with four.
    assert 10 <= least_enough(four.by_probes, 1e-6) < least_enough(two.by_probes, 1e-6) <= 40


@pytest.mark.parametrize(
    ("curve", "enough"),
    [([(10, -7), (20, -5), (40, -6), (80, -9)], 40), ([(10, -7), (20, -1)], None), ([], None)],
)
def test_a_lucky_small_amount_is_not_enough(curve, enough):
    assert least_enough(curve, 1e-6) == enough
