"""Where a question's symbols may lie: inside their declared ranges, and where its formulas have a value."""

import contextlib
import math
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import sympy
from sympy import Expr, S

from autograder.symbolic.algebra import core, domain
from autograder.symbolic.algebra.domain import Condition, Need
from autograder.symbolic.algebra.points import is_met
from autograder.symbolic.algebra.reals import Undefined
from autograder.symbolic.calculus.expressions import Entry, free, free_indices, is_scalar
from autograder.symbolic.calculus.normal import normal
from autograder.symbolic.calculus.sampling import Limits, Sample, World, assignments, sizes_in

_TRIES = 24
_SEED_STRIDE = 5000


def needs_of(expr: Expr) -> list[Condition]:
    """What the symbols, and single entries of arrays, must satisfy for the expression to have a value."""
    return [
        (need, part)
        for need, part in domain.conditions(expr)
        if need is not Need.DEFINED and (is_scalar(part) or limit_in((need, part)))
    ]


def limit_in(fact: Condition) -> tuple[Expr, Fraction, bool] | None:
    """For a numeric bound on a symbol or a whole array: which, the number, and whether it is the lower."""
    need, expr = fact
    poly = dict(normal(expr))
    offset = poly.pop(frozenset(), 0)
    if need is Need.NONZERO or len(poly) != 1:
        return None
    [(monomial, slope)] = poly.items()
    (owner, exponent), *others = monomial
    if type(owner) is Entry and [getattr(at, "range", None) for at in owner.args[1:]] == [
        axis.range for axis in owner.args[0].args[1:]
    ]:
        owner = owner.args[0]
    elif not owner.is_Symbol:
        return None
    if others or exponent != 1:
        return None
    end = Fraction(-offset) / slope
    if (owner.args[0] if owner.args else owner).is_integer:
        way = 1 if slope > 0 else -1
        end = Fraction(way * (math.floor(way * end) + 1 if need is Need.POSITIVE else math.ceil(way * end)))
    return owner, end, slope > 0


@dataclass(frozen=True)
class Region:
    facts: tuple[Condition, ...] = ()  # each holds for every value of its free indices

    def about(self, *exprs: Expr) -> "Region":
        """Only the facts that bear on these expressions, directly or through other facts."""
        names = frozenset[Expr]().union(*map(free, exprs))
        while True:
            facts = tuple(fact for fact in self.facts if names & free(fact[1]))
            if (more := names.union(*(free(expr) for _, expr in facts))) == names:
                return Region(facts)
            names = more

    @property
    def scalar_facts(self) -> list[Condition]:
        return [fact for fact in self.facts if is_scalar(fact[1])]

    @property
    def sizes(self) -> list[Expr]:
        return sizes_in(*(expr for _, expr in self.facts))

    def guarded(self, expr: Expr) -> Expr:
        """A scalar expression, with no value outside the region."""
        guards = (
            core.call(sympy.log, part)
            if need is Need.POSITIVE
            else core.power(part, -1 if need is Need.NONZERO else S.Half)
            for need, part in self.scalar_facts
        )
        return core.add(expr, *(core.mul(S.Zero, guard) for guard in guards))

    @cached_property
    def limits(self) -> dict[Expr, Limits]:
        found: dict[Expr, list[tuple[Fraction, bool]]] = {}
        for owner, end, is_low in filter(None, map(limit_in, self.facts)):
            found.setdefault(owner, []).append((end, is_low))
        return {
            owner: (
                max((end for end, is_low in ends if is_low), default=None),
                min((end for end, is_low in ends if not is_low), default=None),
            )
            for owner, ends in found.items()
        }

    def placing(self, settle: Callable[[World], World] = lambda world: world) -> Callable[[World], World]:
        """`settle`, with the values drawn again until they lie in the region."""

        def place(world: World) -> World:
            sizes = {slot: size for slot, size in world.values.items() if self._admits_size(slot[0], size)}
            for turn in range(_TRIES if world.seed >= 0 else 1):
                with contextlib.suppress(Undefined):
                    drawn = settle(World(world.seed + turn * _SEED_STRIDE, dict(sizes), self.limits))
                    if all(self._holds(fact, drawn) for fact in self.facts):
                        return drawn
            raise Undefined

        return place if self.facts else settle

    def _admits_size(self, size: Expr, value: object) -> bool:
        low, high = self.limits.get(size, (None, None))
        return (
            isinstance(value, Fraction) and (low is None or low <= value) and (high is None or value <= high)
        )

    @staticmethod
    def _holds(fact: Condition, world: World) -> bool:
        return all(is_met(fact, each) for each in assignments(Sample(world), free_indices(fact[1])))


EVERYWHERE = Region()
