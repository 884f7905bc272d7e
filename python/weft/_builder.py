"""Worlds whose types Python declares."""

from __future__ import annotations

import dataclasses
from typing import Any

import numpy as np

from ._layout import SCALARS, Error, Kind
from ._types import compiled_part
from ._world import World

_Member = tuple[str, int, int, list[Any], dict[int, str]]
_NUMBERS = {np.dtype(code): kind for kind, code in SCALARS.items() if kind <= Kind.F64 and kind != Kind.CHAR}


@dataclasses.dataclass(frozen=True)
class Enumeration:
    names: tuple[str, ...]


def enum(*names: str) -> Enumeration:
    """The format of a member that holds one of these names, as its number. In pandas it is a category."""
    return Enumeration(names)


def _member(name: str, given: Any, shape: Any = ()) -> _Member:
    lengths = (shape,) if isinstance(shape, int) else tuple(shape)
    if lengths:
        if lengths[0] < 1:
            raise Error(f"the array '{name}' needs a length of 1 or more")
        element = _member(name, given, lengths[1:])
        _, kind, own_length, members, names = element
        return (name, Kind.ARRAY, lengths[0], [element], {}) if own_length else (name, kind, lengths[0], members, names)
    if getattr(given, "categories", None) is not None:
        given = enum(*map(str, given.categories))
    if isinstance(given, Enumeration):
        return name, Kind.U8 if len(given.names) <= 256 else Kind.U16, 0, [], dict(enumerate(given.names))
    if isinstance(given, str) and given == "entity":
        return name, Kind.ENTITY, 0, [], {}
    if isinstance(given, list):
        return name, Kind.RECORD, 0, _members(given), {}
    try:
        dtype = np.dtype(given)
    except TypeError as error:
        raise Error(f"the member '{name}' has no format that NumPy knows: {error}") from None
    if dtype.names:
        return name, Kind.RECORD, 0, _members(dtype), {}
    if dtype.subdtype:
        return _member(name, *dtype.subdtype)
    if dtype.kind == "S" and dtype.itemsize > 0:
        return name, Kind.CHAR, dtype.itemsize, [], {}
    if dtype.newbyteorder("<") not in _NUMBERS:
        raise Error(f"the member '{name}' cannot be {dtype}; it can be a bool, an integer, 'f4', 'f8', "
                    "text such as 'S16', 'entity' or a weft.enum")
    return name, _NUMBERS[dtype.newbyteorder("<")], 0, [], {}


def _members(given: Any) -> list[_Member]:
    if isinstance(given, np.dtype) and given.names:
        return [_member(name, given[name]) for name in given.names]
    if not isinstance(given, (list, tuple)) or not all(isinstance(one, tuple) and 2 <= len(one) <= 3 for one in given):
        raise Error(f"the members of a type are a list such as [('x', 'f4'), ('y', 'f4')], not {given!r}")
    return [_member(*one) for one in given]


class Builder:
    """Registers a world's types. It can build any number of worlds.

    `members` is as for a NumPy record: a dtype, or a list of a name, a format and perhaps a shape for each. A format
    may also be "entity", for a handle, or an `enum`. A type with no members is a tag.
    """

    def __init__(self) -> None:
        self._core = compiled_part().Builder()

    def component(self, name: str, members: Any = (), *, toggled: bool = False) -> Builder:
        """One that is `toggled` comes and goes without moving its entity."""
        self._core.component(name, _members(members), toggled)
        return self

    def relation(self, name: str, members: Any = (), *, exclusive: bool = False, symmetric: bool = False,
                 acyclic: bool = False, remove_with_target: bool = False) -> Builder:
        """The members are those of each link's value, and the rules those of weft::RelationOptions."""
        self._core.relation(name, _members(members), (exclusive, symmetric, acyclic, remove_with_target))
        return self

    def build(self) -> World:
        """An empty world."""
        return World(self._core.build())
