"""A meter for work, and a cache that charges for a hit too, so that no verdict depends on earlier ones."""

import functools
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar, TypeVarTuple

from autograder.symbolic.algebra.budget import Budget, TooLarge

_CACHE = 8192  # results
_CACHED_WORK = 30_000_000  # the work behind them, which bounds their size
_meter: ContextVar[Budget] = ContextVar("meter")
Arguments = TypeVarTuple("Arguments")
Result = TypeVar("Result")


class _Meter(Budget):
    def spend(self, units: int) -> None:
        """Running out uses up what was left, whether the work is charged at once or in steps."""
        if units > self.left:
            rest, self.left = max(self.left, 0), -1
            if self.within:
                self.within.spend(rest)
            raise TooLarge
        if self.within:
            self.within.spend(units)
        self.left -= units


def budget() -> Budget:
    return _meter.get()


def spend(units: int) -> None:
    _meter.get().spend(units)


@contextmanager
def allowance(units: int) -> Iterator[Budget]:
    """Allow so much work, out of what the enclosing allowance has left."""
    token = _meter.set(meter := _Meter(units, _meter.get(None)))
    try:
        yield meter
    finally:
        _meter.reset(token)


@contextmanager
def own_meter() -> Iterator[None]:
    """For work that is not charged to the enclosing allowance, such as work on the question itself."""
    token = _meter.set(Budget(10**12))
    try:
        yield
    finally:
        _meter.reset(token)


def remembered(function: Callable[[*Arguments], Result]) -> Callable[[*Arguments], Result]:
    results: dict[Hashable, tuple[Result, int]] = {}
    held = 0

    @functools.wraps(function)
    def recall(*arguments: *Arguments) -> Result:
        nonlocal held
        meter = _meter.get()
        if (known := results.get(arguments)) is not None:
            meter.spend(known[1])
            return known[0]
        before = meter.left
        result = function(*arguments)
        meter.spend(1)  # if the caller's allowance ran out on the way, the result is not to be trusted
        if len(results) >= _CACHE or held > _CACHED_WORK:
            results.clear()
            held = 0
        results[arguments] = result, before - meter.left
        held += before - meter.left
        return result

    return recall
