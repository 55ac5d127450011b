"""Mutation testing of the reference solutions, with cosmic-ray's operators.

    pip install cosmic-ray && python -m tests.benchmarks.mutation

Each mutant is marked as a student's answer would be. Exits with 1 if one gets full marks,
unless it is listed below as behaving just like the reference.
"""

import sys
from collections import Counter

from cosmic_ray.mutating import mutate_code
from cosmic_ray.plugins import get_operator, operator_names

from autograder.authoring import source
from tests.lessons.marking import NAMES, assignment, defined_by, mark

# By question: a piece of the mutated line, and why the change makes no difference.
EQUAL_LENGTHS = {"strict=False": "the sequences are equally long"}
EQUIVALENT = {
    "best_degree": EQUAL_LENGTHS,
    "select_lambda": EQUAL_LENGTHS | {"error <= lowest": "no error is below the lowest"},
    "radius_predict": EQUAL_LENGTHS
    | {
        "default=": "without votes there are no leaders, whatever the default",
        "leaders[ -1]": "there is just one leader",
        "votes[label] >= most": "no label has more than the most votes",
    },
    "error_rate": EQUAL_LENGTHS,
}


def mutants(text):
    found = set()
    for operator in map(get_operator, operator_names()):
        # The operators that take arguments need variable names, and draw their changes at random.
        occurrence = 0
        while not operator.arguments() and (mutant := mutate_code(text, operator(), occurrence)):
            found.add(mutant)
            occurrence += 1
    return sorted(found - {text})


def main():
    totals = Counter()
    for name in NAMES:
        counts = Counter()
        for id, code in assignment(name).code.items():
            text = source.as_answer(code.reference, code, assignment(name).names)
            assert mark(name, id, defined_by(text, name)).passed, f"{id} fails without any mutation"
            for mutant in mutants(text):
                if not mark(name, id, defined_by(mutant, name)).passed:
                    counts["killed"] += 1
                    continue
                line = next(line for line in mutant.splitlines() if line not in text.splitlines()).strip()
                reason = next((why for piece, why in EQUIVALENT.get(id, {}).items() if piece in line), None)
                counts["equivalent" if reason else "survived"] += 1
                print(f"  {id}: {line}\n    {reason or 'SURVIVED'}")
        print(summary(name, counts))
        totals += counts
    print(summary("In all", totals))
    return bool(totals["survived"])


def summary(title, counts):
    parts = ", ".join(f"{counts[fate]} {fate}" for fate in ("killed", "equivalent", "survived"))
    return f"{title}: {counts.total()} mutants, {parts}"


if __name__ == "__main__":
    sys.exit(main())
