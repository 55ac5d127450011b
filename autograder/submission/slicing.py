"""Chooses the top-level statements that the answers can depend on. The rest is never run."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from autograder.submission.splitting import Piece
from autograder.submission.statements import ANY_NAME, DYNAMIC, Statement


@dataclass(frozen=True, eq=False)
class Located:
    piece: Piece
    statement: Statement


def without_late_stubs(
    statements: Sequence[Located], answers: Collection[str], imported: set[str]
) -> list[Located]:
    """A stub in a copied cell must not replace the real answer above it, nor one that `import *` brings."""
    kept = []
    real: set[str] = set()
    for located in statements:
        statement = located.statement
        if not statement.is_stub:
            real |= imported if ANY_NAME in statement.binds else statement.binds
        elif statement.binds <= real and (statement.is_definition or not statement.binds.isdisjoint(answers)):
            continue
        kept.append(located)
    return kept


class Dependencies:
    def __init__(self, statements: Sequence[Located], answers: Collection[str]) -> None:
        self._statements, self._answers = statements, answers
        self._affecting: dict[str, list[Located]] = defaultdict(list)
        self._definitions: dict[str, list[Statement]] = defaultdict(list)
        fixed: set[str] = set()  # modules and functions, which a call does not change
        stateful: set[str] = set()
        for located in statements:
            statement = located.statement
            if statement.is_definition or statement.is_import:
                fixed |= statement.binds
            elif statement.is_stateful and "needs" not in statement.uses:
                stateful |= statement.binds
            for name in statement.binds if statement.is_definition else ():
                self._definitions[name].append(statement)
        for located in statements:
            statement = located.statement
            affected = {*statement.binds, *statement.spoils}
            if statement.is_definition:  # a decorator may enter it in a table
                affected |= self._definitions.keys() & statement.decorators
                affected |= self._called_effects(statement.decorators)
            else:
                affected |= statement.uses & stateful | statement.changes
                if "needs" not in statement.uses:  # the lesson's pictures only read
                    affected |= (statement.touches | self._called_effects(statement.uses)) - fixed
            for name in affected:
                self._affecting[name].append(located)

    def needed(self, names: Iterable[str]) -> tuple[list[Located], set[str]]:
        """The statements that these names depend on, in order, and every name that those read."""
        chosen: set[Located] = set()
        read: set[str] = set()
        pending = [ANY_NAME, *names]
        seen = set(pending)
        while pending:
            name = pending.pop()
            for located in self._affecting.get(name, ()):
                if located not in chosen:
                    chosen.add(located)
                    uses = located.statement.uses
                    read |= uses
                    more = (uses if uses.isdisjoint(DYNAMIC) else uses.union(self._affecting)) - seen
                    seen |= more
                    pending += more
        return [located for located in self._statements if located in chosen], read

    def _called_effects(self, names: Iterable[str]) -> set[str]:
        """What calling the student's own set-up functions may change."""
        effects: set[str] = set()
        pending = [name for name in names if name in self._definitions]
        seen = {*pending}
        while pending and len(seen) < 200:
            if (name := pending.pop()) not in self._answers:
                for definition in self._definitions[name]:
                    effects |= definition.changes | definition.touches
                    more = (self._definitions.keys() & definition.uses) - seen
                    seen |= more
                    pending += more
        return effects
