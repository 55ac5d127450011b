"""The checks of a code question, with the outputs of its reference and of its known mistakes."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Self

from autograder.questions.call import Call
from autograder.questions.question import Case
from autograder.submission.wire import from_json, to_json

Function = Callable[..., Any]
Judge = Callable[[Call, Any, Any], None]
Property = Callable[[Function], None]


@dataclass(frozen=True)
class Raised:
    """Stands for the output of a mistake that raises."""


@dataclass(frozen=True)
class Trial:
    call: Call
    expected: Any
    mistaken: Mapping[str, Any] = field(default_factory=dict)  # by label, for the mistakes that fail here

    def to_json(self, name_function: Callable[[Function], str]) -> dict[str, Any]:
        return {
            "args": [to_json(value, name_function) for value in self.call.args],
            "kwargs": {name: to_json(value, name_function) for name, value in self.call.kwargs.items()},
            "expected": to_json(self.expected),
            "mistaken": {
                label: to_json(out) for label, out in self.mistaken.items() if type(out) is not Raised
            },
            "raising": [label for label, out in self.mistaken.items() if type(out) is Raised],
        }

    @classmethod
    def from_json(cls, data: Mapping[str, Any], find_function: Callable[[str], Function]) -> Self:
        args = [from_json(value, find_function) for value in data["args"]]
        kwargs = {name: from_json(value, find_function) for name, value in data["kwargs"].items()}
        mistaken = {label: from_json(output) for label, output in data["mistaken"].items()}
        mistaken |= dict.fromkeys(data["raising"], Raised())
        return cls(Call(*args, **kwargs), from_json(data["expected"]), mistaken)


@dataclass(frozen=True)
class Check:
    """Trials that must all pass, or a property that must hold."""

    case: Case
    trials: tuple[Trial, ...] = ()
    holds: Property | None = None
