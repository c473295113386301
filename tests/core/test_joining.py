from itertools import groupby

import torch
from hypothesis import given
from hypothesis import strategies as st

from gapsweep.core.joining import by_size, once_each
from gapsweep.core.points import CACHE_ELEMENTS, Points

LARGE = CACHE_ELEMENTS // 2 + 1


def random_sets(rows, size, seed):
    source = torch.Generator().manual_seed(seed)
    return Points(torch.rand(rows, size, 2, generator=source), torch.rand(rows, size, generator=source))


@given(st.lists(st.tuples(st.integers(1, 3), st.sampled_from([2, 5, LARGE])), min_size=1, max_size=8))
def test_sets_of_one_size_are_searched_together_until_the_cache_is_full_and_keep_their_places(shapes):
    calls = [(random_sets(*shape, seed), torch.full(shape[:1], seed)) for seed, shape in enumerate(shapes)]
    searched = []

    def search(points, labels):
        searched.append(points.size)
        return {"top": points.w.amax(1), "labels": labels}

    found = by_size(search, iter(calls))
    assert found["top"].tolist() == [row.max() for points, _ in calls for row in points.w.numpy()]
    assert found["labels"].tolist() == [seed for seed, (rows, _) in enumerate(shapes) for _ in range(rows)]
    sizes = [size for _, size in shapes]
    small_runs = [set(run) for large, run in groupby(sizes, LARGE.__eq__) if not large]
    assert len(searched) == sum(map(len, small_runs)) + sizes.count(LARGE)


@given(st.lists(st.tuples(*[st.integers(0, 1)] * 3), min_size=1))
def test_a_run_of_equal_rows_is_computed_once(rows):
    pool, (places, weights, others), computed = random_sets(2, 3, 0), torch.tensor(rows).T, []
    data, noise = Points(pool.x[places], pool.w[weights]), pool[others]

    def function(data, noise):
        computed.append(len(data))
        return data.centre() - 2 * noise.centre()

    assert torch.equal(once_each(function, data, noise), data.centre() - 2 * noise.centre())
    assert computed == [1 + sum(row != before for row, before in zip(rows[1:], rows, strict=False))]
