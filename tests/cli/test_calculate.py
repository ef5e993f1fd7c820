from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from support import HOUR, MINUTE, SECOND, START
from tuyere import notebook
from tuyere.tables.sorting import merging

BLAST = {"blast_volume": 5000, "oxygen_flow": 18_000, "blast_temperature": 1200, "coal_injection": 45}
FLAME = 2331.29


def minutes(count, **values):
    return pd.DataFrame(values, pd.date_range(START, periods=count, freq="min", name="time"), dtype=float)


@pytest.fixture
def calculate(tuyere):
    def run(*tables, config=""):
        paths = [f"in-{number}.csv" for number in range(len(tables))]
        for table, path in zip(tables, paths, strict=True):
            table.to_csv(path, index_label="time")
        Path("plant.toml").write_text(config, encoding="utf-8")
        run.notes = tuyere("calculate", *paths, "--out", "out.csv", *["--config", "plant.toml"] * bool(config)).err
        return pd.read_csv("out.csv", index_col="time", parse_dates=True)

    return run


def test_it_needs_no_config_and_leaves_a_gap_for_a_bad_input_or_a_stop(calculate):
    rows = minutes(4, **BLAST, blast_moisture=[10, -9999, 10, 10]).assign(blast_volume=[5000, 5000, 30, 5000])
    found = calculate(rows)
    assert list(found) == ["oxygen_enrichment", "flame_temperature", "bosh_gas_volume"]
    assert found.flame_temperature.fillna(0).tolist() == [FLAME, 0, 0, FLAME]


def test_it_says_what_a_missing_tag_costs_and_takes_its_value_from_the_config(calculate):
    assert "flame_temperature" not in calculate(minutes(3, **BLAST))
    assert "left out bosh_gas_volume, flame_temperature: the files have no blast_moisture" in calculate.notes
    found = calculate(minutes(3, **BLAST), config="[furnaces.a]\nassumed_blast_moisture = 10")
    assert (set(found.flame_temperature), "left out" in calculate.notes) == ({FLAME}, False)


def test_the_plants_own_figures_come_first_and_are_not_mixed_with_the_formula(calculate):
    rows = minutes(3, **BLAST, blast_moisture=10, flame_temperature=[2200, None, 2210], steam=4, other=1)
    found = calculate(rows, config='[tags.steam]\nunit = "t/h"')
    assert found.flame_temperature.fillna(0).tolist() == [2200, 0, 2210]
    assert (set(found.steam), "other" in found) == ({4}, False)


def test_a_slower_tag_is_carried_forward_only_and_not_for_long(calculate):
    moisture = minutes(3, blast_moisture=10).shift(freq=90 * SECOND)
    found = calculate(minutes(9, **BLAST), moisture).flame_temperature.dropna()
    assert (found.index[0], found.index[-1]) == (START + 90 * SECOND, START + 5 * MINUTE)


def test_a_dead_zone_gives_no_heat_load(calculate):
    zones = {"heat_load_1": 1000, "heat_load_2": 2000}
    assert set(calculate(minutes(3, **zones, heat_load_3=500)).heat_load) == {3500}
    assert calculate(minutes(3, **zones, heat_load_3=None)).heat_load.isna().all()
    assert "no row has a valid heat_load" in calculate.notes


def test_a_frozen_analyser_gives_no_balance_until_it_moves_again(calculate, monkeypatch):
    monkeypatch.setattr(merging, "PIECE_CELLS", 100)
    found = calculate(minutes(70, **BLAST, top_co=[24] * 60 + [24.1] * 10, top_co2=22.5, top_h2=3))
    assert np.flatnonzero(found.oxygen_balance_iron.isna()).tolist() == list(range(45, 60))


def charged_hours():
    rows = minutes(271, **BLAST, blast_moisture=10)
    rows["blast_volume"] += np.random.default_rng(0).normal(0, 20, len(rows)).round()
    rows.loc[rows.index[5::10], ["iron_charged", "coke_charged"]] = 47.25, 17.5
    return rows[20:]


def test_figures_for_each_tonne_are_of_whole_hours(calculate):
    found = calculate(charged_hours(), config="[furnaces.a]\niron_yield = 1").fuel_rate.dropna()
    assert found.to_dict() == {START + hours * HOUR: 350 + 150 for hours in (2, 3, 4)}


def test_no_row_depends_on_later_ones_or_on_the_size_of_the_pieces(calculate, monkeypatch):
    rows = charged_hours()
    rows = rows.mask(np.random.default_rng(1).random(rows.shape) < 0.3)
    whole = calculate(rows)
    monkeypatch.setattr(merging, "PIECE_CELLS", 100)
    pd.testing.assert_frame_equal(calculate(rows[:190]), whole[: rows.index[189]])


def test_files_that_allow_nothing_are_refused(tuyere):
    minutes(3, pump=1).to_csv("in.csv")
    assert "nothing can be calculated from pump" in tuyere("calculate", "in.csv", "--out", "o", succeed=False).err
    assert not Path("o").exists()


FORMULAS = """
[tags.total]
formula = "q1 + q2"
[tags.smooth]
formula = "trailing_mean(total, '10min')"
[tags.cold]
formula = "hot_metal_si < 0.3 and total > 0"
[tags.for_each_tonne]
formula = "total / theoretical_iron"
[tags.absent]
formula = "top_h2 / 2"
[furnaces.a]
iron_yield = 1
"""


def test_the_configs_own_formulas_are_written_and_given_to_notebooks(calculate, monkeypatch):
    rows = charged_hours().assign(Q1=0.1, q2=lambda rows: 0.2 + np.arange(len(rows)))
    rows.loc[rows.index[30], ["q2", "hot_metal_si"]] = 30.2, 0.25
    rows.loc[rows.index[100:110], "Q1"] = None
    found = calculate(rows, config=FORMULAS)
    assert "left out absent: the files and the config have no top_h2" in calculate.notes
    assert found.total.iloc[:2].tolist() == [0.3, 1.3]
    assert np.flatnonzero(found.total.isna()).tolist() == list(range(102, 110))
    assert found.smooth.iloc[50] == found.total.iloc[45] + 0.5
    assert found.cold.iloc[[29, 30, 99, 105]].fillna(-1).tolist() == [-1, 1, 1, -1]
    assert found.for_each_tonne[START + 4 * HOUR] == pytest.approx(190.8 / 300, rel=0.01)
    monkeypatch.setattr(merging, "PIECE_CELLS", 100)
    with pytest.warns(notebook.DataWarning, match="left out absent"):
        in_notebook = notebook.calculate(rows, config="plant.toml")
    np.testing.assert_array_equal(in_notebook, found)
    assert list(in_notebook) == list(found)


def test_an_analysis_adds_a_row_only_to_the_tags_that_take_it(calculate):
    sample = minutes(1, hot_metal_si=0.5).shift(freq=90 * SECOND)
    found = calculate(minutes(3, top_co=24, top_co2=24), sample, config='[tags.x]\nformula = "2 * hot_metal_si"')
    assert (found.x.dropna().to_dict(), found.gas_utilisation.count()) == ({START + 90 * SECOND: 1}, 3)


def test_an_unknown_tag_in_a_formula_is_refused(calculate, tuyere):
    calculate(minutes(3, q1=1, q2=2), config='[tags.total]\nformula = "q1 + q2"')
    Path("plant.toml").write_text('[tags.total]\nformula = "q1 + q22"')
    for command in ["calculate", "--out", "o"], ["backfill", "--data-dir", "d"]:
        said = tuyere(*command, "in-0.csv", "--config", "plant.toml", succeed=False).err
        assert "tags.total.formula: 'q22' is not a known tag" in said
