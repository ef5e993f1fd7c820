"""The advice in closed loop, on simulated furnaces. `python benchmarks closed_loop` has the whole trial."""

from dataclasses import replace

import pytest

from advice_trials import LOSS, TUNED_RULE, Trial, rms, run_advice, run_alone, run_rule


def test_following_the_advice_holds_the_metal_nearer_its_target_than_no_action_and_than_a_plain_rule():
    trial = Trial(gain=1, later_h=0, seed=1, days=5, episodes=(LOSS,))
    advised = rms([run_advice(trial).true])

    assert advised < 0.7 * rms([run_alone(trial).true])
    assert advised < rms([run_rule(trial, TUNED_RULE).true])


@pytest.mark.parametrize("later_h", [-2, 2])
def test_the_swings_after_a_loss_of_heat_die_away_on_a_furnace_that_answers_twice_as_strongly(later_h):
    calm = Trial(gain=2, later_h=later_h, seed=1, days=4)
    answer = run_advice(replace(calm, episodes=(LOSS,))).true - run_advice(calm).true
    dip = -answer.iloc[:12].min()

    assert dip > 15
    assert answer.iloc[12:].abs().max() < dip
    assert rms([answer.iloc[48:]]) < dip / 3
    # Swings that both runs share would not show in their difference.
    assert rms([run_advice(calm).true]) < rms([run_alone(calm).true])
