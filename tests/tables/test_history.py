import pandas as pd
import pytest

from tuyere.errors import InputError
from tuyere.plant.config import Furnace, Plant
from tuyere.tables import read_history

A = "2024-03-13 10:00"
B = "2024-03-13 11:00"
PLANT = Plant.model_validate(
    {
        "time_zone": "Asia/Shanghai",
        "tags": {"Hearth_Wall": {"unit": "°C"}},
        "furnaces": {"bf1": {"columns": {"HB PRESS": {"tag": "blast_pressure", "unit": "bar"}, "TP": "top_pressure"}}},
    }
)


@pytest.fixture
def read(saved):
    def history(*contents, **options):
        paths = [saved(content, f"{number}.csv") for number, content in enumerate(contents)]
        return read_history(paths, PLANT, PLANT.furnace()[1], **options).values

    return history


def test_headings_become_tags_in_order_of_name(read):
    values = read(f"time,Zeta (rpm),hb_press,TOP-CO₂,hearth wall,FAN SPEED\n{A},1,3,20,90,5\n", expected=["Fan_speed"])
    assert list(values.iloc[0].items()) == [
        ("blast_pressure", 300),
        ("Fan_speed", 5),
        ("Hearth_Wall", 90),
        ("top_co2", 20),
        ("Zeta (rpm)", 1),
    ]


@pytest.mark.parametrize(
    "content",
    [
        f"time,Blast pressure (bar)\n{A},3.5\n",
        f"time,blast_pressure [MPa]\n{A},0.35\n",
        f"time,blast_pressure\uff08MPa\uff09\n{A},0.35\n",
        f"time,blast_pressure\n,[bar]\n{A},3.5\n",
        f"Unit,bar\nSampled,blast_pressure\n{A},3.5\n",
        f"time,blast_pressure\n-,-\n{A},350\n",
        f"time,HB PRESS (barg)\n{A},3.5\n",
        f"time,TP (bar)\n{A},3.5\n",
        f"time,tag,value,unit\n{A},blast_pressure,3.5,bar\n",
        f"time,blast_pressure,unit\n{A},3.5,bar\n",
        f"time,tag,value (bar)\n{A},blast_pressure,3.5\n",
        f"time,blast_pressure\n{A},3.5 bar\n",
        f"time,tag,value\n{A},blast_pressure,0.35MPa\n",
        f"Tag: blast_pressure\nUnit: bar\ntime,value\n{A},3.5\n",
    ],
)
def test_a_stated_unit_is_converted(read, content):
    assert read(content).squeeze() == pytest.approx(350)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (f"time,blast_pressure (mmHg)\n{A},1\n", "cannot convert 'mmHg' to kPa"),
        (f"time,blast_pressure\n,mmHg\n{A},1\n", "cannot convert 'mmHg' to kPa"),
        (f"time,HB PRESS (MPa)\n{A},1\n", "in bar and MPa"),
        (f"time,TP,Top pressure\n{A},1,2\n", "'TP' and 'Top pressure' are both top_pressure"),
        (f"time,TP\n{A},230\n{B},2.3 bar\n", r"in kPa and bar \(line 3"),
        (f"time,fan,FAN\n{A},1,2\n", "are both fan"),
        (f"time,tag,value,unit\n{A},TP,1,bar\n{B},TP,99,kPa\n", "both 'bar' and 'kPa'"),
    ],
)
def test_conflicts_are_refused(read, content, message):
    with pytest.raises(InputError, match=rf"0\.csv: .*{message}"):
        read(content)


def test_files_merge_by_time_in_the_plants_zone(read):
    files = f"time,Fan speed\n{B},1\n", f"time,fan_speed,top_co\n{A},2,20\n{B},3,\n"
    values = read(*files)
    assert values.fillna(0).to_dict("list") == {"Fan speed": [2, 1, 3], "top_co": [20, 0, 0]}
    assert list(values.index.hour) == [2, 3, 3]
    assert list(read(*files, time_zone="UTC").index.hour) == [10, 11, 11]


def test_a_tag_with_no_good_value_stays(read):
    values = read(f"time,top_co,top_h2,fan,by,TP\n{A},Shutdown,,Off,Li,1\n", expected=["fan"])
    assert values.count().to_dict() == {"fan": 0, "top_co": 0, "top_h2": 0, "top_pressure": 1}


def test_a_repeated_row_counts_once_but_another_sample_of_that_time_stays(read):
    wide = f"time,a,b\n{A},1,2\n{A},3,2\n"
    assert read(wide, wide).to_numpy().tolist() == [[1, 2], [3, 2]]
    assert read(f"time,tag,value\n{A},a,1\n{A},b,2\n{A},a,1\n").to_numpy().tolist() == [[1, 2]]


def test_a_model_keeps_its_spelling_of_a_column_that_has_since_become_a_known_tag():
    rows = pd.DataFrame({"Blast Moisture": [12, 13]}, pd.date_range("2024-03-01", periods=2, freq="h"))
    assert list(read_history([rows], Plant(), Furnace()).values) == ["blast_moisture"]
    assert list(read_history([rows], Plant(), Furnace(), expected=["Blast Moisture"]).values) == ["Blast Moisture"]
