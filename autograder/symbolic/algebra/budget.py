"""Work is counted, never timed, so that a verdict is the same on every machine."""

from collections.abc import Iterator
from contextlib import contextmanager

_PLENTY = 10**12


class TooLarge(Exception):
    """The work or the numbers would outgrow their limits."""


class Budget:
    """A store of work. One unit is roughly a microsecond."""

    def __init__(self, units: int, within: "Budget | None" = None) -> None:
        self.left, self.within = units, within

    @property
    def available(self) -> int:
        return min(self.left, self.within.available) if self.within else self.left

    def spend(self, units: int) -> None:
        if units > self.left:
            raise TooLarge("This is too large to work out.")
        if self.within:
            self.within.spend(units)
        self.left -= units


@contextmanager
def charged_to(payer: Budget | None) -> Iterator[Budget]:
    """Count work and charge it afterwards, so that its outcome never depends on how much the payer had."""
    if payer:
        payer.spend(1)
    meter = Budget(_PLENTY)
    yield meter
    if payer:
        used = _PLENTY - meter.left
        affordable = min(used, payer.available)
        payer.spend(affordable)
        payer.spend(used - affordable)  # raises, if anything is still owed
