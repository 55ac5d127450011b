"""Work is counted, never timed, so that a verdict is the same on every machine."""


class TooLarge(Exception):
    """The work or the numbers would outgrow their limits."""


class Budget:
    """A store of work. One unit is roughly a microsecond."""

    def __init__(self, units: int, within: "Budget | None" = None) -> None:
        self.left, self.within = units, within

    def spend(self, units: int) -> None:
        if units > self.left:
            raise TooLarge("This is too large to work out.")
        if self.within:
            self.within.spend(units)
        self.left -= units
