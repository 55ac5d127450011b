"""Values as bounded, plain data. Nothing that is decoded here is unpickled or evaluated."""

import math
import numbers
import re
from collections import deque
from collections.abc import Callable, Iterator, Mapping, MappingView, Sequence, Set
from functools import cache
from itertools import islice
from typing import Any

import numpy as np

from autograder.submission.answers import Opaque

MAX_ITEMS = 200_000
MAX_BYTES = 16 << 20  # of arrays and text
MAX_KEYS = 10_000  # colliding hashes make a set quadratic
MAX_DEPTH = 24
MAX_INT_BITS = 1000  # so that every integer converts to a float

NUMERIC_DTYPES = {np.dtype(code).name: np.dtype(np.dtype(code).name) for code in "?bhiqBHIQefdFD"}
# NumPy does not validate the state of its other bit generators.
BIT_GENERATORS = ("PCG64", "PCG64DXSM")

Function = Callable[..., Any]


class TooLarge(Exception):
    """A value is past the limits above."""


class Malformed(Exception):
    """Data that no `Encoder` wrote."""


def plain(value: Any) -> Any:
    """A copy of a result, made of the plain data that `Answers` describes. Raises `TooLarge`."""
    raw = bytearray()
    return Decoder(raw).decode(Encoder(raw).encode(value))


def to_json(value: Any, name_function: Callable[[Function], str] | None = None) -> Any:
    """Arguments or a result as one exact JSON value."""
    return Encoder(None, name_function, arguments=True).encode(value)


def from_json(data: Any, find_function: Callable[[str], Function] | None = None) -> Any:
    return Decoder(b"", find_function, arguments=True).decode(data)


class _Budget:
    """Both directions count alike, so whatever one side may send the other accepts."""

    def __init__(self) -> None:
        self._items = self._bytes = 0

    def spend_items(self, count: int, depth: int) -> None:
        self._items += count
        if self._items > MAX_ITEMS:
            raise TooLarge(f"more than {MAX_ITEMS:,} items")
        if depth > MAX_DEPTH:
            raise TooLarge(f"lists nested more than {MAX_DEPTH} deep")

    def spend_bytes(self, count: int) -> None:
        self._bytes += count
        if self._bytes > MAX_BYTES:
            raise TooLarge(f"more than {MAX_BYTES >> 20} MB of data")

    def spend_array(self, shape: Sequence[int], itemsize: int) -> None:
        # An empty array of a billion rows is large too, for whoever walks through it.
        self.spend_bytes((math.prod(shape) or math.prod(size or 1 for size in shape)) * max(itemsize, 8))

    def check_keys(self, count: int) -> None:
        if count > MAX_KEYS:
            raise TooLarge(f"a set or dictionary of more than {MAX_KEYS:,} entries")

    def check_int(self, value: int) -> int:
        if value.bit_length() > MAX_INT_BITS:
            raise TooLarge("an integer of more than 300 digits")
        return value


class Encoder(_Budget):
    """Turns one value into JSON. Numeric arrays are appended to `raw`, or without it written as lists.

    With `arguments`, NumPy generators and every kind of array keep their type, and are not made plain.
    """

    def __init__(
        self,
        raw: bytearray | None,
        name_function: Callable[[Function], str] | None = None,
        *,
        arguments: bool = False,
    ) -> None:
        super().__init__()
        self._raw, self._name_function, self._arguments = raw, name_function, arguments
        self.generators: list[np.random.Generator] = []

    def encode(self, value: Any, depth: int = 0) -> Any:
        kind = type(value)
        if kind is float:
            return value if math.isfinite(value) else {"float": repr(value)}
        if kind is int:
            return self.check_int(value)
        if value is None or kind is bool:
            return value
        if isinstance(value, np.ndarray):
            return self._array(np.asarray(value), depth)
        if isinstance(value, list):
            return self._each(value, depth)
        if isinstance(value, float):
            return self.encode(float(value))
        if isinstance(value, str):
            self.spend_bytes(len(value))
            return str.__str__(value)
        if isinstance(value, tuple):
            return {"tuple": self._each(value, depth)}
        if isinstance(value, dict):
            return self._mapping(value, depth)
        return self._rarer(value, depth)

    def _rarer(self, value: Any, depth: int) -> Any:
        if isinstance(value, np.integer):
            return int(value) if value.dtype.kind != "m" else {"opaque": "timedelta64"}
        if isinstance(value, range | deque | MappingView | Iterator):
            return self._each(value, depth)
        if isinstance(value, np.bool_):
            return bool(value)
        library = str(type(value).__module__).partition(".")[0]
        if library == "sympy":
            return self.encode(_from_sympy(value), depth + 1)
        if isinstance(value, numbers.Number):
            return self._number(value)
        if library == "pandas" and hasattr(value, "to_numpy"):
            return self.encode(value.to_numpy(), depth + 1)
        return self._other(value, depth)

    def _each(self, values: Any, depth: int) -> list[Any]:
        if isinstance(values, (list, tuple)):
            self.spend_items(len(values), depth)
            return [self.encode(item, depth + 1) for item in values]
        encoded = []
        for item in islice(values, MAX_ITEMS + 1):  # one by one: a generator may refill the same list
            self.spend_items(1, depth)
            encoded.append(self.encode(item, depth + 1))
        return encoded

    def _mapping(self, mapping: Mapping[Any, Any], depth: int) -> Any:
        self.check_keys(len(mapping))
        return {"dict": self._each([[key, item] for key, item in mapping.items()], depth) if mapping else []}

    def _number(self, value: Any) -> Any:
        if isinstance(value, numbers.Integral):
            return self.check_int(int(value))
        if isinstance(value, numbers.Complex) and not isinstance(value, numbers.Real):
            return {"complex": [self.encode(float(value.real)), self.encode(float(value.imag))]}
        return self.encode(float(value))

    def _array(self, array: np.ndarray[Any, Any], depth: int) -> Any:
        kind = array.dtype.kind
        if kind not in "biufcUTO":
            return {"opaque": f"array of {array.dtype.name}"}
        if kind in "fc" and array.dtype.char in "gG":
            array = array.astype(float if kind == "f" else complex)
        if not self._arguments and (array.ndim == 0 or kind in "TO"):
            self.spend_items(array.size, depth)
            return self.encode(array.tolist(), depth + 1)
        self.spend_array(array.shape, array.itemsize)
        dtype = array.dtype.str if kind == "U" else "object" if kind in "TO" else _dtype_name(array.dtype)
        if self._raw is None or kind in "UTO":
            return {
                "array": self._each(array.ravel().tolist(), depth),
                "dtype": dtype,
                "shape": [*array.shape],
            }
        start = len(self._raw)
        self._raw += array.astype(dtype, copy=False).tobytes()
        return {"raw": start, "dtype": dtype, "shape": [*array.shape]}

    def _other(self, value: Any, depth: int) -> Any:
        if isinstance(value, Set):
            self.check_keys(len(value))
            return {"set": sorted(self._each(value, depth), key=repr)}
        if isinstance(value, Mapping):
            return self._mapping(value, depth)
        if isinstance(value, Opaque):
            return {"opaque": value.type_name}
        if self._name_function and callable(value):
            return {"function": self._name_function(value)}
        if self._arguments and isinstance(value, np.random.Generator):
            bits: Any = value.bit_generator
            if type(bits).__name__ in BIT_GENERATORS:
                self.generators.append(value)
                seed = bits.seed_seq  # `spawn` draws on the seed, not on the state
                origin = [np.ravel(seed.entropy).tolist(), [*seed.spawn_key], seed.n_children_spawned]
                return {"generator": bits.state, "seed": origin}
        return {"opaque": type(value).__name__}


@cache
def _dtype_name(dtype: np.dtype[Any]) -> str:
    """NumPy works this out slowly."""
    return dtype.name


def _from_sympy(value: Any) -> Any:
    import sympy

    if isinstance(value, sympy.MatrixBase) and all(entry.is_number for entry in value):
        return np.array([[_from_sympy(entry) for entry in row] for row in value.tolist()])
    if value is sympy.true or value is sympy.false:
        return bool(value)
    if isinstance(value, sympy.Integer):
        return int(value)
    unevaluated = (sympy.Sum, sympy.Product, sympy.Integral, sympy.Derivative, sympy.Limit)
    if isinstance(value, sympy.Expr) and value.is_number and not value.has(*unevaluated):
        number = complex(value)
        return number if number.imag else number.real
    return str(value)


class Decoder(_Budget):
    """The inverse of `Encoder`, for data that may be hostile."""

    def __init__(
        self,
        raw: bytes | bytearray,
        find_function: Callable[[str], Function] | None = None,
        *,
        arguments: bool = False,
    ) -> None:
        super().__init__()
        self._raw, self._find_function, self._arguments = raw, find_function, arguments
        self.generators: list[np.random.Generator] = []

    def decode(self, data: Any) -> Any:
        try:
            return self._value(data, 0)
        except (TypeError, ValueError, LookupError, OverflowError) as error:
            raise Malformed(str(error)) from error

    def _value(self, data: Any, depth: int) -> Any:
        kind = type(data)
        if kind is int:
            return self.check_int(data)
        if kind is str:
            self.spend_bytes(len(data))
            return data if data.isascii() else data.encode(errors="replace").decode()  # lone surrogates
        if kind is list:
            return self._each(data, depth)
        return self._tagged(data, depth) if kind is dict else data

    def _each(self, items: Any, depth: int) -> list[Any]:
        self.spend_items(len(items), depth)
        return [item if type(item) is float else self._value(item, depth + 1) for item in items]

    def _tagged(self, data: dict[str, Any], depth: int) -> Any:
        if "shape" in data:
            return self._array(data, depth)
        match data:
            case {"tuple": list(items)}:
                return tuple(self._each(items, depth))
            case {"float": str(text)}:
                return float(text)
            case {"complex": [_, _] as parts}:
                return complex(*self._each(parts, depth))
            case {"set": list(items)} | {"dict": list(items)}:
                self.check_keys(len(items))
                container: type = set if "set" in data else dict
                try:
                    return container(self._each(items, depth))
                except TypeError:  # a member that is not hashable once it is plain
                    return Opaque(container.__name__)
            case {"opaque": str(name)}:
                return Opaque(self._value(name[:80], depth))
            case {"function": str(name)} if self._find_function:
                return self._find_function(name)
            case {"generator": dict(state), "seed": [entropy, key, spawned]} if self._arguments:
                return self._generator(state, self._each([entropy, key, spawned], depth))
        raise Malformed("unknown kind of value")

    def _array(self, data: dict[str, Any], depth: int) -> np.ndarray[Any, Any]:
        name, shape = data["dtype"], data["shape"]
        if name in NUMERIC_DTYPES:
            dtype = NUMERIC_DTYPES[name]
        elif "raw" not in data and (
            re.fullmatch(r"[<>]U[1-9]\d*", name) or (name == "object" and self._arguments)
        ):
            dtype = np.dtype(name)
        else:
            raise Malformed("unknown kind of array")
        if len(shape) > MAX_DEPTH or set(map(type, shape)) - {int} or min(shape, default=0) < 0:
            raise Malformed("impossible shape")
        count = math.prod(shape)
        self.spend_array(shape, dtype.itemsize)
        if "raw" in data:
            return np.frombuffer(self._raw, dtype, count, data["raw"]).reshape(shape).copy()
        return np.fromiter(self._each(data["array"], depth), dtype, count).reshape(shape)

    def _generator(self, state: dict[str, Any], origin: list[Any]) -> np.random.Generator:
        entropy, key, spawned = origin
        if state["bit_generator"] not in BIT_GENERATORS:
            raise Malformed("unknown kind of generator")
        seed = np.random.SeedSequence(
            entropy[0] if len(entropy) == 1 else entropy, spawn_key=key, n_children_spawned=spawned
        )
        bits = getattr(np.random, state["bit_generator"])(seed)
        bits.state = state
        self.generators.append(np.random.Generator(bits))
        return self.generators[-1]
