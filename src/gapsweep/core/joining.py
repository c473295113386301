"""Work that rows share: small batches are joined, and rows with equal points are computed once.

A `Batched` is a tensor, or a dict, tuple or dataclass of them.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import torch
from torch import Tensor

from gapsweep.core.points import Points, cache_elements, chunks


def combined[Batched](join: Callable[[Sequence[Tensor]], Tensor], parts: Sequence[Batched]) -> Batched:
    items: Any = parts
    first = items[0]
    kind: Any = type(first)
    if first is None:
        return parts[0]
    if isinstance(first, Tensor):
        return join(items)  # type: ignore[return-value]
    if isinstance(first, dict):
        return kind({name: combined(join, [item[name] for item in items]) for name in first})
    if isinstance(first, tuple):
        return getattr(kind, "_make", kind)(combined(join, column) for column in zip(*items, strict=True))
    return kind(**combined(join, [vars(item) for item in items]))


def concatenated[Batched](parts: Sequence[Batched]) -> Batched:
    return parts[0] if len(parts) == 1 else combined(torch.cat, parts)  # type: ignore[arg-type]


def rows_of[Batched](whole: Batched, rows: slice | Tensor) -> Batched:
    return combined(lambda parts: parts[0][rows], [whole])


def tensors_of(whole: Any) -> list[Tensor]:
    found: list[Tensor] = []
    combined(lambda parts: found.extend(parts) or parts[0], [whole])  # type: ignore[func-returns-value]
    return found


def fills_cache(whole: Any) -> bool:
    tensors = tensors_of(whole)
    return sum(tensor.numel() for tensor in tensors) > cache_elements(tensors[0].device)


def in_chunks[Batched](
    function: Callable[..., Batched], row_elements: int, lead: Tensor, *others: Any
) -> Batched:
    """function(lead, *others), for as many rows at a time as fit the cache."""
    groups = chunks(len(lead), row_elements, lead.device)
    return concatenated([function(*rows_of((lead, *others), rows)) for rows in groups])


def by_size[Batched](
    search: Callable[..., Batched], calls: Iterable[tuple[Points, *tuple[Any, ...]]]
) -> Batched:
    """The results of search(points, …) for each call in turn.

    Sets of one size go as one batch, for which they wait until all that are waiting fill the cache.
    """
    waiting: dict[int, list[tuple[Tensor, tuple]]] = defaultdict(list)
    found, order, done, numbers = [], [], 0, 0

    def search_waiting() -> None:
        while waiting:
            rows, call = concatenated(waiting.popitem()[1])
            found.append(search(*call))
            order.append(rows)

    for call in calls:
        points = call[0]
        waiting[points.size].append((torch.arange(done, done + len(points)), call))
        done, numbers = done + len(points), numbers + points.x.numel()
        if numbers > cache_elements(points.x.device):
            search_waiting()
            numbers = 0
    search_waiting()
    if len(found) == 1:
        return found[0]
    return rows_of(concatenated(found), torch.cat(order).argsort().to(points.x.device))


def distinct[Batched](*batches: Points) -> tuple[tuple[Points, ...], Callable[[Batched], Batched]]:
    """One row of each run of equal rows, such as one sample's fits, and how to repeat a result on those."""
    differs = [(part[1:] != part[:-1]).flatten(1).any(1) for sets in batches for part in (sets.x, sets.w)]
    leads = torch.nn.functional.pad(torch.stack(differs).any(0), (1, 0), value=True)
    (first,) = torch.where(leads)
    if len(first) == len(leads):
        return batches, lambda found: found
    return rows_of(batches, first), lambda found: rows_of(found, leads.cumsum(0) - 1)


def once_each[Batched](function: Callable[..., Batched], *batches: Points) -> Batched:
    """function(*batches), computed once for each run of equal rows."""
    sets, repeated = distinct(*batches)
    return repeated(function(*sets))
