"""Files of one series each, with nothing but their names to say which."""

import pytest

from tuyere.errors import InputError
from tuyere.plant.config import Plant
from tuyere.tables import open_history

BAR = {"PT-7": {"tag": "blast_pressure", "unit": "bar"}, "blast_volume": {"tag": "blast_volume", "unit": "Nm3/h"}}
PLANT = Plant.model_validate({"furnaces": {"bf1": {"columns": BAR}}})


@pytest.fixture
def read(saved):
    def history(files, header="time,value", **options):
        """Each file is given as its first hour and its values."""
        paths = []
        for name, (first, *values) in files.items():
            rows = (f"2024-03-13 {hour:02}:00,{value}\n" for hour, value in enumerate(values, first))
            paths.append(saved(f"{header}\n{''.join(rows)}", f"{name}.csv"))
        with open_history(paths, PLANT, PLANT.furnace()[1], **options) as table:
            return {tag: column.dropna().tolist() for tag, column in table.load().values.items()}

    return history


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"TI101": (0, 1, 2), "TI102": (0, 3, 4)}, {"TI101": [1, 2], "TI102": [3, 4]}),
        ({"wind": (0, 1), "PT-7": (0, 3.5)}, {"wind": [1], "blast_pressure": [350]}),
        ({"top_co": (0, 1), "top_h2": (5, 2)}, {"top_co": [1], "top_h2": [2]}),
        ({"a_jan": (0, 1), "a_feb": (1, 2), "b_2024-01": (0, 3), "b_2024-02": (1, 4)}, {"a": [1, 2], "b": [3, 4]}),
        ({"jan": (0, 1, 2), "feb": (2, 3, 4)}, {"value": [1, 2, 3, 4]}),
        ({"jan": (0, 1, 2), "feb": (1, 2.5, 4)}, {"value": [1, 2, 2.5, 4]}),
        ({"part": (1, 2, 3), "whole": (0, 1, 2, 3, 4)}, {"value": [1, 2, 3, 4]}),
        ({"wind": (0, 1, 2)}, {"value": [1, 2]}),
    ],
)
def test_files_of_different_series_stay_apart_and_those_of_one_join(read, files, expected):
    assert read(files) == expected


def test_several_columns_keep_their_headings(read):
    found = read({"a": (0, "1,2"), "b": (0, "3,4")}, "time,Min,Max")
    assert found == {"a Min": [1], "a Max": [2], "b Min": [3], "b Max": [4]}


def test_samples_of_a_known_tag_join(read):
    assert read({"north": (0, 0.4), "south": (0, 0.5)}, "time,hot_metal_si") == {"hot_metal_si": [0.4, 0.5]}


def test_series_whose_files_have_one_name_are_refused(read):
    with pytest.raises(InputError, match="name each file"):
        read({"trend 2024-03-14 0801": (0, 1, 2), "trend 2024-03-14 0802": (0, 3, 4)})


def test_a_watched_file_is_named_by_itself(read):
    assert read({"PT-7_20240313": (0, 3.5)}, watched=True) == {"blast_pressure": [350]}


@pytest.mark.parametrize(("pressure", "volume"), [(5, 100), (380, 6000)])
def test_a_low_blast_volume_is_taken_as_converted_only_on_blast(read, pressure, volume):
    found = read({"day": (0, f"6000,{pressure}")}, "time,blast_volume,blast_pressure")
    assert found["blast_volume"] == pytest.approx([volume])
