"""A charge counts once, by whatever routes it comes."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support import MINUTE, SECOND, START
from tuyere.messages.charges import FROM_HISTORY, FROM_SOURCE, MIRROR, distinct_charges
from tuyere.messages.schemas import Record

ROUTES = {
    "file": lambda n: {"id": f"{n} coke_charged"},
    "table": lambda n: {"id": f"{n + 7} coke_charged", "text": FROM_SOURCE + MIRROR},
    "server": lambda n: {"id": f"plc {n} coke_charged", "text": FROM_SOURCE + "plc"},
    "history": lambda n: {"id": f"{n} coke_charged", "text": FROM_HISTORY + "plc"},
    "rest": lambda n: {"id": f"hopper-{n}"},
}


def charge(route, weight, after=0 * SECOND, hopper=0):
    values = {"coke_charged": weight}
    return Record(type="charge", furnace="a", time=START + after, values=values, **ROUTES[route](hopper))


def total(*records):
    return sum(one.weight for one in distinct_charges(records))


@given(
    st.lists(st.lists(st.sampled_from([22, 23]), min_size=1, max_size=2), max_size=6),
    st.dictionaries(st.sampled_from(list(ROUTES)), st.integers(0, 60), min_size=1),
    st.randoms(),
)
def test_any_routes_in_any_order_give_the_true_total(rounds, delays_s, rng):
    records = [
        charge(route, weight, 5 * number * MINUTE + delay_s * SECOND, hopper)
        for route, delay_s in delays_s.items()
        for number, weights in enumerate(rounds)
        for hopper, weight in enumerate(weights)
    ]
    rng.shuffle(records)
    assert total(*records) == sum(map(sum, rounds))


def test_an_export_that_rounds_the_weight_is_the_same_charge():
    assert total(charge("table", 22.347), charge("file", 22.3, SECOND)) == 22.347


def test_another_weight_or_another_time_is_another_charge():
    assert total(charge("table", 22), charge("rest", 22.4)) == pytest.approx(44.4)
    assert total(charge("table", 22), charge("rest", 22, 3 * MINUTE)) == 44


def test_two_hoppers_on_one_server_are_two_charges_even_beside_a_file_of_both():
    other = charge("table", 22).model_copy(update={"id": "b 0 coke_charged"})
    assert total(charge("table", 22), other) == 44
    assert total(charge("table", 22), other, charge("file", 22), charge("file", 22, hopper=1)) == 44


@given(st.permutations(range(4)))
def test_two_sources_are_two_hoppers_even_beside_a_file_of_both(order):
    routes = "server", "server", "file", "file"
    records = [charge(route, 22, place * SECOND, place) for route, place in zip(routes, order, strict=True)]
    records[0] = records[0].model_copy(update={"text": FROM_SOURCE + "other"})
    assert total(*records) == 44


def test_two_tables_charges_that_were_stored_without_a_source_are_two_hoppers():
    stored = [charge("file", 22).model_copy(update={"id": f"{row} coke_charged"}) for row in ("71", "b 72")]
    assert total(*stored) == 44
