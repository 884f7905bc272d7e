"""What a type is made of, whether a file says so or a running world."""

from __future__ import annotations

import dataclasses
import enum
import functools
from typing import Any, Mapping, TypeVar, cast

import numpy as np
import numpy.typing as npt

Array = npt.NDArray[Any]
HANDLE = np.dtype("<u8")
_T = TypeVar("_T")


class Error(ValueError):
    """Weft has refused a call or a file. The message names the cause."""

    __module__ = "weft"


class Mode(enum.Enum):
    """How a type is stored."""

    TAG = 0
    PLAIN = 1
    SERIALIZED = 2
    TRANSIENT = 3
    MEMBERWISE = 4


class Kind(enum.IntEnum):
    """What a type, or a part of one, is."""

    OPAQUE, BOOL, CHAR, I8, I16, I32, I64, U8, U16, U32, U64, F32, F64, ENTITY, FOREIGN_ENTITY = range(15)
    ENUM, RECORD, ARRAY, TEXT, LIST, SET, HASHED_SET, MAP, HASHED_MAP, OPTIONAL, VARIANT = range(15, 26)


SCALARS = dict(zip(range(Kind.BOOL, Kind.ENUM), "? S1 i1 <i2 <i4 <i8 u1 <u2 <u4 <u8 <f4 <f8 <u8 <u8".split()))


@dataclasses.dataclass(eq=False, repr=False)
class Layout:
    """What a type is made of. Its size is 0 unless it is stored as its bytes."""

    kind: Kind = Kind.OPAQUE
    size: int = 0
    length: int = 0  # Of an array.
    parts: list[tuple[str, int, Layout]] = dataclasses.field(default_factory=list)  # With names and offsets.
    enumerators: dict[int, str] = dataclasses.field(default_factory=dict)

    def part(self, name: str) -> Layout:
        """The layout of a member."""
        return find({own: layout for own, _, layout in self.parts}, name, "member")

    @functools.cached_property
    def dtype(self) -> np.dtype[Any]:
        """A struct is a record, and a container a Python object."""
        try:
            dtype = self._make_dtype()
        except (ValueError, TypeError, IndexError, OverflowError, RecursionError) as error:
            raise Error("the file is corrupt: a layout makes no sense") from error
        if self.size and (dtype.hasobject or dtype.itemsize != self.size):
            raise Error("the file is corrupt: a layout does not have its size")
        return dtype

    @property
    def is_text(self) -> bool:
        """Whether it is a string, or an array of char."""
        return self.kind == Kind.TEXT or (self.kind == Kind.ARRAY and self.parts[0][2].kind == Kind.CHAR)

    @property
    def is_place(self) -> bool:
        """Whether it is the Place of a live space, which sets the member "agent" itself."""
        return [name for name, _, _ in self.parts] == ["at", "agent"] and self.parts[1][2].kind == Kind.FOREIGN_ENTITY

    @functools.cached_property
    def columns(self) -> list[Column]:
        """Its members, with structs and arrays taken apart."""
        if self.kind == Kind.RECORD:
            return [own.within("." + name, name, offset) for name, offset, part in self.parts for own in part.columns]
        if self.kind == Kind.ARRAY and not self.is_text:
            element = self.parts[0][2]
            return [own.within(f"[{i}]", i, i * element.size) for i in range(self.length) for own in element.columns]
        return [Column("", (), 0, self)]

    @functools.cached_property
    def _leaves(self) -> int:
        """At least how many bytes a value takes."""
        inner = sum(layout._leaves for _, _, layout in self.parts) if self.kind < Kind.TEXT else 0
        return max(1, inner * max(1, self.length))

    def _make_dtype(self) -> np.dtype[Any]:
        if self.kind >= Kind.TEXT:
            return np.dtype(object)
        if self._leaves > min(2 * self.size or 1 << 20, 1 << 31) + 64:
            raise ValueError("it names its parts over and over")
        if self.kind < Kind.ENUM:
            return np.dtype(SCALARS.get(self.kind, f"V{self.size}"))
        if self.kind == Kind.RECORD:
            fields = {"names": [name for name, _, _ in self.parts], "formats": [own.dtype for _, _, own in self.parts]}
            places = {"offsets": [offset for _, offset, _ in self.parts], "itemsize": self.size} if self.size else {}
            return np.dtype(cast(Any, {**fields, **places}))
        element = self.parts[0][2]
        if self.kind == Kind.ENUM:
            return element.dtype
        if element.kind == Kind.CHAR:
            return np.dtype(f"S{self.length}")
        return np.dtype((element.dtype, (self.length,)))


@dataclasses.dataclass(frozen=True)
class Column:
    """One member of a type, at any depth, that is no struct and no array."""

    path: str  # Such as ".at[0]". Empty if the type is no class.
    keys: tuple[str | int, ...]
    offset: int
    layout: Layout

    def within(self, step: str, key: str | int, offset: int) -> Column:
        return Column(step + self.path, (key, *self.keys), offset + self.offset, self.layout)

    def of(self, records: Array) -> Array:
        """A view of this member in an array of the type."""
        for key in self.keys:
            records = records[key] if isinstance(key, str) else records[:, key]
        return records


@dataclasses.dataclass(frozen=True)
class Type:
    """A component, resource or relation. Its size is 0 unless it is plain, and its layout None if unknown."""

    name: str
    mode: Mode
    size: int
    layout: Layout | None = dataclasses.field(default=None, compare=False, repr=False)

    def known_layout(self) -> Layout:
        """Raises Error if the file has none."""
        if self.layout is None:
            raise Error(f"the file does not say how '{self.name}' is laid out; give a dtype")
        return self.layout

    def enumerators(self, member: str = "") -> dict[int, str]:
        """The names of the values of a member such as "state.mood", or of the type itself."""
        return functools.reduce(Layout.part, filter(None, member.split(".")), self.known_layout()).enumerators


def find(named: Mapping[str, _T], name: str, what: str) -> _T:
    if not isinstance(name, str):
        raise Error(f"give the name of each {what} as an argument of its own, not as {name!r}")
    if name not in named:
        raise Error(f"there is no {what} '{name}'; there are {sorted(named)}")
    return named[name]
