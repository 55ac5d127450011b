"""How an author declares a code question: a reference function, its inputs and its mistakes."""

import copy
import inspect
import traceback
import warnings
import zlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np

from autograder.errors import AuthorError
from autograder.questions.call import Call, Wrong
from autograder.questions.checks import Check, Function, Judge, Raised, Trial
from autograder.questions.code_question import CodeQuestion
from autograder.questions.compare import FLOOR, TOLERANCE
from autograder.questions.question import Case
from autograder.results import split_points
from autograder.submission.answers import CALL_SECONDS
from autograder.submission.wire import plain

# Small, so that hard-coding the examples earns little.
PUBLIC_SHARE = 0.25

F = TypeVar("F", bound=Function)


@dataclass(frozen=True)
class Mistake:
    label: str
    message: str
    function: Function


@dataclass(frozen=True)
class _Source:
    function: Function
    hidden: bool
    is_property: bool


class Code:
    """A code question while it is being declared. Calling it calls the reference solution."""

    def __init__(self, reference: Function, question: CodeQuestion) -> None:
        self.reference = reference
        self.id, self.points = question.id, question.points
        self.mistakes: list[Mistake] = []
        self.alternatives: list[Function] = []
        self._question = question
        self._sources: list[_Source] = []

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.reference(*args, **kwargs)

    def example(self, inputs: F) -> F:
        """A public check: `inputs()` returns a `Call` or yields several. Its docstring is the label."""
        return self._add(inputs, hidden=False, is_property=False)

    def hidden(self, inputs: F) -> F:
        """A hidden check: like `example`, and given a seeded NumPy generator if it takes an argument."""
        return self._add(inputs, hidden=True, is_property=False)

    def example_property(self, holds: F) -> F:
        """A public check from `public.py`: `holds(answer)` calls the answer and may raise `Wrong`."""
        return self._add(holds, hidden=False, is_property=True)

    def hidden_property(self, holds: F) -> F:
        return self._add(holds, hidden=True, is_property=True)

    def mistake(self, message: str = "") -> Callable[[F], F]:
        """A wrong implementation, whose name is its label. A student with its outputs gets the message.

        Leave the message out when a judge or a property raises `Wrong` with this label.
        """

        def add(function: F) -> F:
            if any(mistake.label == function.__name__ for mistake in self.mistakes):
                raise fault_in(function, f"{self.id} already has a mistake of this name; rename it")
            self.mistakes.append(Mistake(function.__name__, message, function))
            return function

        return add

    def alternative(self, function: F) -> F:
        """A right answer in another style, which `verify` holds to full marks."""
        self.alternatives.append(function)
        return function

    def record(self) -> CodeQuestion:
        """Run the reference and the mistakes on every input."""
        public = [source for source in self._sources if not source.hidden]
        hidden = [source for source in self._sources if source.hidden]
        if not public or not hidden:
            cure = f"add an @{self.id}.{'hidden' if public else 'example'} function that returns a Call"
            raise fault_in(self.reference, f"{self.id} needs both public and hidden inputs; {cure}")
        shares = split_points(self.points, [PUBLIC_SHARE, 1 - PUBLIC_SHARE])
        points = split_points(shares[0], [1] * len(public)) + split_points(shares[1], [1] * len(hidden))
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            checks = tuple(map(self._check, public + hidden, points))
        messages = {mistake.label: mistake.message for mistake in self.mistakes if mistake.message}
        return replace(self._question, checks=checks, mistakes=messages)

    def _add(self, function: F, *, hidden: bool, is_property: bool) -> F:
        self._sources.append(_Source(function, hidden, is_property))
        return function

    def _check(self, source: _Source, points: float) -> Check:
        function = source.function
        label = inspect.getdoc(function) or function.__name__.replace("_", " ").strip().capitalize()
        case = Case(" ".join(label.split("\n\n")[0].split()).removesuffix("."), points, source.hidden)
        if source.is_property:
            return Check(case, holds=function)
        rng = np.random.default_rng(zlib.crc32(f"{self.id} {function.__name__}".encode()))
        try:
            made = function(rng) if inspect.signature(function).parameters else function()
            # Copied one by one, as a generator may go on to change what it has yielded.
            calls = [copy.deepcopy(call) for call in (made if isinstance(made, Iterable) else [made])]
        except Exception as error:
            raise fault_from(error, function) from error
        if not calls or not all(isinstance(call, Call) for call in calls):
            raise fault_in(function, "inputs must be a Call, or several; write `return Call(...)`")
        return Check(case, tuple(self._trial(call, function) for call in calls))

    def _trial(self, call: Call, inputs: Function) -> Trial:
        try:
            expected = _run(self.reference, call)
            self._question.assess(call, expected, expected)
        except Wrong as wrong:
            raise fault_in(inputs, f"{self.id}'s reference fails this check: {wrong.message}") from None
        except Exception as error:
            raise fault_from(error, inputs) from error
        mistaken: dict[str, Any] = {}
        for mistake in self.mistakes:
            if mistake.message:
                output: Any = Raised()
                try:
                    output = _run(mistake.function, call)
                    self._question.assess(call, output, expected)
                except Exception:
                    mistaken[mistake.label] = output
        return Trial(call, expected, mistaken)


def code(
    *,
    points: float = 1,
    hints: Sequence[str] = (),
    judge: Judge | None = None,
    tolerance: float = TOLERANCE,
    floor: float = FLOOR,
    seconds: float = CALL_SECONDS,
) -> Callable[[Function], Code]:
    """Make a function the reference solution of a question. Its signature and docstring are the stub.

    `judge(call, returned, expected)`, from `public.py`, replaces the usual comparison.
    """

    def declare(reference: Function) -> Code:
        if not isinstance(points, int | float) or not 0 < points < 1e6:
            raise fault_in(reference, "points must be a number above 0")
        if isinstance(hints, str):
            raise fault_in(reference, 'hints must be a list, such as ["First hint", "Second hint"]')
        parameters = tuple(inspect.signature(reference).parameters)
        question = CodeQuestion(
            reference.__name__, points, tuple(hints), parameters, judge, tolerance, floor, seconds, reference
        )
        return Code(reference, question)

    return declare


def fault_in(function: Function, message: str) -> AuthorError:
    return AuthorError(message, function.__code__.co_filename, function.__code__.co_firstlineno)


def fault_from(error: Exception, function: Function) -> AuthorError:
    """An exception in an author's code, placed at the deepest line of the file that holds `function`."""
    file, line = function.__code__.co_filename, function.__code__.co_firstlineno
    lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == file]
    message = f"{type(error).__name__}: {error} (under {function.__name__}); mend the code or the inputs"
    return AuthorError(message, file, lines[-1] if lines else line)


def _run(function: Function, call: Call) -> Any:
    args, kwargs = copy.deepcopy((call.args, call.kwargs))
    return plain(function(*args, **kwargs))
