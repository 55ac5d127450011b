"""Scalar mathematics over the reals: equal values and equal solutions, within a fixed amount of work."""

from autograder.symbolic.algebra.budget import TooLarge
from autograder.symbolic.algebra.finding import Finding
from autograder.symbolic.algebra.solutions import Statement, same_solutions
from autograder.symbolic.algebra.values import same_value

__all__ = ["Finding", "Statement", "TooLarge", "same_solutions", "same_value"]
