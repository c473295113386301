import torch
from hypothesis import given
from hypothesis import strategies as st

from gapsweep.core.networks import Network
from gapsweep.core.points import CACHE_ELEMENTS
from gapsweep.solvers.lockstep import Call, finished, together

STEPS = st.lists(st.integers(1, 2), max_size=3)
ROUTINES = st.lists(st.tuples(st.integers(1, 3), st.integers(1, 2), STEPS), min_size=1, max_size=5)


def shifted(shift, x, network):
    return Network(x + shift, 2 * network.output)


def walk(function, number, rows, width, shifts):
    x = torch.arange(rows * width).view(rows, width) + 100 * number
    network = Network(x, x)
    for shift in shifts:
        network = yield Call(function, (shift,), (network.hidden, network))
    return network.hidden.tolist(), network.output.tolist()


@given(ROUTINES, st.integers(0, 5))
def test_routines_side_by_side_each_get_their_own_rows_even_in_nested_groups(routines, cut):
    walks = [walk(shifted, number, *routine) for number, routine in enumerate(routines)]
    first, second = finished(together([together(walks[:cut]), together(walks[cut:])]))
    for number, (found, (rows, width, shifts)) in enumerate(zip(first + second, routines, strict=True)):
        x = torch.arange(rows * width).view(rows, width) + 100 * number
        assert found == ((x + sum(shifts)).tolist(), (x * 2 ** len(shifts)).tolist())


@given(ROUTINES)
def test_calls_that_agree_in_their_turn_options_and_shape_are_made_once(routines):
    calls = []

    def counted(*arguments):
        calls.append(arguments)
        return shifted(*arguments)

    finished(together(walk(counted, 0, *routine) for routine in routines))
    assert len(calls) == len({(width, *step) for _, width, shifts in routines for step in enumerate(shifts)})


def test_a_routine_whose_calls_fill_the_cache_ends_before_the_next_one_takes_memory():
    events = []

    def large(number):
        events.append(f"start {number}")
        for _ in range(2):
            rows = yield Call(len, (), (torch.zeros(CACHE_ELEMENTS + 1),))
        events.append(f"end {number}")
        return rows

    assert finished(together(map(large, range(2)))) == [CACHE_ELEMENTS + 1] * 2
    assert events == ["start 0", "end 0", "start 1", "end 1"]
