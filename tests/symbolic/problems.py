"""The derivation questions of the built-in and the example course, by id."""

import tomllib
from pathlib import Path

from autograder.symbolic import Problem, check_derivation, read_problems

ROOT = Path(__file__).parents[2]
FILES = [*ROOT.glob("solutions/*/derivations.toml"), *ROOT.glob("examples/*/solutions/*/derivations.toml")]
PROBLEMS = {
    problem.id: problem
    for file in sorted(FILES)
    for problem in read_problems(tomllib.loads(file.read_text("utf-8")))
}


def declared(text):
    """The one question that a piece of TOML declares."""
    return Problem.from_dict("question", tomllib.loads(text))


def judged(text, question=None):
    return check_derivation(text, PROBLEMS[question] if question else None)


def first_failure(text, question=None):
    return next(line for line in judged(text, question).lines if line.verdict.fails)


def marked(line):
    """The part of the student's line that the verdict points at."""
    return line.source[slice(*line.span)]
