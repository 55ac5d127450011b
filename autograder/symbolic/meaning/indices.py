"""What was left unsaid about an index: which letter a bare Σ runs over, and over what range."""

from collections.abc import Callable, Iterator, Sequence

from autograder.symbolic.calculus.expressions import Index, free_indices
from autograder.symbolic.meaning.scope import Scope, is_named
from autograder.symbolic.meaning.values import Value, tensor
from autograder.symbolic.notation.grammar import Node


def split_subscripts(subscripts: Sequence[Node], axes: int | None) -> list[Node]:
    """Subscripts one by one: `ij` and `01` are two each where there is room for two."""
    if len(subscripts) != 1 or (axes is not None and axes < 2):
        return list(subscripts)
    [only] = subscripts
    if only.kind == "num" and axes == len(only.text):
        return [only._replace(text=digit) for digit in only.text]
    is_row = only.kind == "mul" and all(kid.kind in ("name", "num", "group") for kid in only.kids)
    return list(only.kids) if is_row and (axes or only.kids[0].kind == "name") else [only]


def bound_letter(big: Node) -> str:
    index = big.kids[0]
    return (index.kids[0] if index.kind == "rel" else index).text


def unbound(node: Node, letter: str) -> Iterator[Node]:
    """The nodes in which the letter is not bound by a sum."""
    pending = [node]
    while pending:
        yield (part := pending.pop())
        if part.kind != "big" or bound_letter(part) != letter:
            pending += reversed(part.kids)


def range_of(
    letter: str, nodes: Sequence[Node], scope: Scope, axes_of: Callable[[str], list[tuple[Index, ...]]]
) -> Index | None:
    """The index that a letter is, going by the arrays that it is a subscript of, and else by its name."""
    declared = scope.indices.get(letter.rstrip("'"))
    slots = []
    for part in (part for node in nodes for part in unbound(node, letter)):
        if (
            part.kind == "sub"
            and is_named(part)
            and any(leaf.text == letter for kid in part.kids[1:] for leaf in kid.walk())
        ):
            name, subscripts = scope.split_label(part)
            for axes in axes_of(name)[:1]:
                pairs = zip(split_subscripts(subscripts, len(axes)), axes, strict=False)
                slots += [axis for subscript, axis in pairs if subscript[:2] == ("name", letter)]
    if slots and not (declared and any(slot.range == declared.range for slot in slots)):
        return slots[0].called(letter)
    model = declared or scope.free_index or next(iter(scope.indices.values()), None)
    return model and model.called(letter)


def implied_letter(body: Node, scope: Scope, taken: Sequence[str]) -> str | None:
    """The letter that a Σ with nothing under it runs over."""
    inner = {bound_letter(node) for node in body.walk() if node.kind == "big"}
    counts: dict[str, list[int]] = {}

    def visit(node: Node, depth: int) -> None:
        for subscript in node.kids[1:] if node.kind == "sub" else ():
            for leaf in subscript.walk():
                if leaf.kind == "name" and scope.is_index_letter(leaf.text) and leaf.text not in taken:
                    counts.setdefault(leaf.text, []).append(depth)
        for kid in node.kids:
            visit(kid, depth + (node.kind == "big"))

    visit(body, 0)
    usual = scope.free_index.letter if scope.free_index else ""
    ranked = sorted(
        counts,
        key=lambda letter: (letter == usual, letter in inner, min(counts[letter]), -len(counts[letter])),
    )
    return ranked[0] if ranked else None


def family(value: Value, node: Node) -> Value:
    """The vector or matrix that `{w_i}` or `(A_ij)` stands for, or else the value as it is."""
    indices = {each.letter: each for each in free_indices(value.body)}
    if node.kind != "group" or value.axes or not 0 < len(indices) < 3:
        return value
    letters = dict.fromkeys(part.text for part in node.walk() if part.text in indices)
    return (
        tensor(value.body, *(indices[letter] for letter in letters))
        if len(letters) == len(indices)
        else value
    )
