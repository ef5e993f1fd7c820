"""Try the hearth's advice in closed loop on the simulator, beside no action and a plain rule. All of it is simulated.

The furnace answers its levers half as strongly as the advice assumes, as strongly, and twice as strongly, and 2 h
earlier, on time and 2 h later. "No action" leaves the simulator's usual moves of its set points, as the others do.
"""

import argparse
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise, product

import numpy as np
import pandas as pd
from common import print_header, print_row

from advice_trials import (
    LOSS,
    LOSS_WATCHED,
    TUNED_RULE,
    Outcome,
    Rule,
    Trial,
    hearth_episodes,
    rms,
    run_advice,
    run_alone,
    run_rule,
)
from tuyere.advice.hours import NO_CHANGE
from tuyere.plant.levers import Lever
from tuyere.simulation import Action, Episode

TABLES = "normal", "episodes", "swings"
RULES = [
    *(Rule(gain, is_incremental=False) for gain in (0.05, 0.075, 0.1, 0.125, 0.15, 0.2)),
    *(Rule(gain, is_incremental=True) for gain in (0.002, 0.005, 0.01, 0.02)),
]


def count_reversals(actions: Sequence[Action]) -> int:
    """Count the changes that go the other way than the same lever's last one."""
    by_lever = ([action.amount for action in actions if action.lever == lever] for lever in Lever)
    return sum(before * after < 0 for amounts in by_lever for before, after in pairwise(amounts))


def deviation_cells(trials: Sequence[Trial], rule: Rule) -> list[str]:
    advised = [run_advice(trial) for trial in trials]
    runs = [run_alone(trial) for trial in trials], advised, [run_rule(trial, rule) for trial in trials]
    true = [rms([outcome.true for outcome in run]) for run in runs]
    sampled = [rms([outcome.samples for outcome in run]) for run in runs]
    days = sum(trial.days for trial in trials)
    no_change = sum(outcome.reasons[reason] for outcome in advised for reason in NO_CHANGE) / (24 * days)
    return [
        " / ".join(f"{value:.1f}" for value in true),
        " / ".join(f"{1 - value / true[0]:.0%}" for value in true[1:]),
        " / ".join(f"{value:.1f}" for value in sampled),
        " / ".join(f"{1 - value / sampled[0]:.0%}" for value in sampled[1:]),
        f"{no_change:.0%}",
        " / ".join(f"{sum(count_reversals(outcome.actions) for outcome in run) / days:.1f}" for run in runs[1:]),
    ]


def find_swings(course: pd.Series) -> list[float]:
    """Return the peak of each stretch on one side of zero."""
    stretches = course.groupby((np.sign(course).diff() != 0).cumsum())
    return [stretch.loc[stretch.abs().idxmax()] for _, stretch in stretches]


def swing_cells(trials: Sequence[Trial], run: Callable[[Trial], Outcome]) -> list[str]:
    """Describe the answer to LOSS. The same days without it are subtracted, which takes most of the noise away."""
    with_loss = (run(replace(trial, days=LOSS_WATCHED.days, episodes=(LOSS,))) for trial in trials)
    answers = [(loss.true - run(trial).true).dropna() for loss, trial in zip(with_loss, trials, strict=True)]
    mean = sum(answers) / len(answers)
    # Swings that are out of step cancel in the mean, but not in these.
    by_two_days = [rms([answer.iloc[hour : hour + 48] for answer in answers]) for hour in range(0, len(mean), 48)]
    swings = ", ".join(f"{swing:+.0f}" for swing in find_swings(mean)[:4])
    return [swings, ", ".join(f"{value:.1f}" for value in by_two_days)]


def tune_rule(seeds: Sequence[int], days: int) -> Rule:
    """Return the rule with the least deviation where the furnace is as assumed, with episodes and without."""
    trials = [Trial(1, 0, seed, days, episodes) for seed in seeds for episodes in ((), hearth_episodes(days))]
    print_header("Rule", "Deviation, °C")
    deviations = {}
    for rule in RULES:
        deviations[rule] = rms([run_rule(trial, rule).true for trial in trials])
        print_row(rule, f"{deviations[rule]:.2f}")
    return min(deviations, key=deviations.get)


Cases = Mapping[tuple[str, str], Sequence[Trial]]


def print_deviations(title: str, cases: Cases, rule: Rule) -> None:
    print(f"\n{title}. RMS from the target in °C, for no action / the advice / the rule.\n")
    print_header("Gain", "Delay", "True", "Cut", "Samples", "Cut", '"No change"', "Reversals a day")
    for names, trials in cases.items():
        print_row(*names, *deviation_cells(trials, rule))
    reasons = sum((run_advice(trial).reasons for trials in cases.values() for trial in trials), Counter())
    print("\nHours:", ", ".join(f"{reason} {count / reasons.total():.0%}" for reason, count in reasons.most_common()))


def print_swings(cases: Cases, rule: Rule) -> None:
    print("\nAfter a lasting loss of 25 °C: the first swings of the seeds' mean, and the RMS of each two days.\n")
    print_header("Gain", "Delay", "Advice's swings", "RMS", "Rule's swings", "RMS")
    for names, trials in cases.items():
        print_row(*names, *swing_cells(trials, run_advice), *swing_cells(trials, partial(run_rule, rule=rule)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", nargs="+", type=int, default=[1, 2, 3])
    parser.add_argument("--days", type=int, default=18, help=f"of each run; at least {LOSS_WATCHED.days}")
    parser.add_argument("--gains", nargs="+", type=float, default=[0.5, 1, 2])
    parser.add_argument("--delays", nargs="+", type=float, default=[-2, 0, 2], help="hours later than is assumed")
    parser.add_argument("--only", nargs="+", choices=TABLES, default=TABLES, help="the tables to print")
    parser.add_argument("--tune", action="store_true", help="first find the best rule")
    options = parser.parse_args()
    if options.days < LOSS_WATCHED.days:
        parser.error(f"--days must be at least {LOSS_WATCHED.days}")
    rule = tune_rule(options.seeds, options.days) if options.tune else TUNED_RULE
    print(f"\nSimulated. The rule is {rule}.")

    def cases(episodes: tuple[Episode, ...] = ()) -> Cases:
        return {
            (f"×{gain:g}", f"{later_h:+g} h"): [
                Trial(gain, later_h, seed, options.days, episodes) for seed in options.seeds
            ]
            for gain, later_h in product(options.gains, options.delays)
        }

    if "normal" in options.only:
        print_deviations("Normal running", cases(), rule)
    if "episodes" in options.only:
        print_deviations("With cold and hot hearths", cases(hearth_episodes(options.days)), rule)
    if "swings" in options.only:
        print_swings(cases(), rule)


if __name__ == "__main__":
    main()
