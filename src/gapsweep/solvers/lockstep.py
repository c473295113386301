"""Searches that run side by side, so that the steps which they have in common are taken as one batch.

A routine is a Python generator. Where it would call a function that treats each row alone, it yields a `Call`
instead, and is sent the result.
"""

from collections import defaultdict
from collections.abc import Callable, Generator, Iterable
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

from gapsweep.core.joining import concatenated, fills_cache, rows_of, tensors_of


class Call(NamedTuple):
    function: Callable[..., Any]
    options: tuple
    """These must be hashable. Calls are joined if they agree in all but their batches' rows."""
    batches: tuple

    def result(self) -> Any:
        return self.function(*self.options, *self.batches)


type Routine[Result] = Generator[Call, Any, Result]


def finished[Result](routine: Routine[Result]) -> Result:
    answer = None
    while True:
        try:
            call = routine.send(answer)
        except StopIteration as end:
            return end.value
        answer = call.result()


def together[Result](routines: Iterable[Routine[Result]]) -> Routine[list[Result]]:
    """Each routine's result, just as if it had run alone."""
    results: dict[int, Result] = {}
    running = list(routines)
    answers = dict.fromkeys(range(len(running)))
    while answers:
        waiting: dict[tuple, dict[int, tuple]] = defaultdict(dict)
        for index in list(answers):
            try:
                call = running[index].send(answers.pop(index))
                while fills_cache(call.batches):  # It would gain nothing by waiting, and hold much memory.
                    call = running[index].send((yield call))
            except StopIteration as end:
                results[index] = end.value
            else:
                shapes = tuple(tensor.shape[1:] for tensor in tensors_of(call.batches))
                waiting[call.function, call.options, shapes][index] = call.batches
        for (function, options, _), calls in waiting.items():
            found = yield Call(function, options, concatenated(list(calls.values())))
            edges = accumulate((len(tensors_of(batches)[0]) for batches in calls.values()), initial=0)
            answers |= zip(calls, (rows_of(found, slice(*span)) for span in pairwise(edges)), strict=True)
    return [results[index] for index in range(len(running))]
