import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from tuyere.messages.results import round_significant
from tuyere.messages.rounding import round_decimals, round_significant_array

HALVES = st.builds(lambda digits, power: (digits + 0.5) / 10**power, st.integers(-(10**7), 10**7), st.integers(0, 8))


@given(st.lists(st.floats(-1e300, 1e300) | HALVES | st.just(np.nan)))
def test_arrays_are_rounded_exactly_as_single_values_are(values):
    np.testing.assert_array_equal(round_decimals(np.array(values), 4), [round(value, 4) for value in values])
    np.testing.assert_array_equal(round_significant_array(np.array(values)), list(map(round_significant, values)))
