"""Opens a world that weft::save wrote, or the bytes of a pack, in NumPy. It needs numpy and xxhash.

    world = weft.load("state.weft")
    positions = world.column("position", ("f4", 3))   # one row for each of world.handles("position")
    scent = world.field("scent", "f4")                # indexed as [y, x]

A file does not say how a value is laid out, so each call takes a dtype.
"""

from __future__ import annotations

import dataclasses
import enum
import math
import os
import pathlib
import struct
from typing import Any, Callable, Mapping, TypeVar

import numpy as np
import numpy.typing as npt
import xxhash

__all__ = ["Error", "Mode", "Table", "Type", "World", "load"]

Array = npt.NDArray[Any]
_T = TypeVar("_T")

_MAGIC = b"\x89WEFT\r\n\x1a"
_HEADER = struct.Struct("<8sIIQQQ")
_NEWEST_VERSION = 3
_CHECKSUM_PIECE = 256 << 10
_HANDLE = np.dtype("<u8")
_WORLD = 1  # The kind of contents; the other is a pack.
_GHOST = "weft.ghost"


class Error(ValueError):
    """A file cannot be read, or does not have what was asked for."""


class Mode(enum.Enum):
    """How a type is stored."""

    TAG = 0
    PLAIN = 1
    SERIALIZED = 2
    TRANSIENT = 3


@dataclasses.dataclass(frozen=True)
class Type:
    """A component, resource or relation. Its size is 0 unless it is plain."""

    name: str
    mode: Mode
    size: int


@dataclasses.dataclass
class _Section:
    what: str
    length: int
    checksum: int
    data: memoryview = dataclasses.field(default_factory=lambda: memoryview(b""))

    def handles(self, each: int = 1) -> Array:
        if self.length % (each * _HANDLE.itemsize):
            raise Error(f"the file is corrupt: {self.what} end in half a handle")
        handles = np.frombuffer(self.data, _HANDLE)
        return handles if each == 1 else handles.reshape(-1, each)


@dataclasses.dataclass
class _Values:
    type: Type
    section: _Section
    members: _Section | None = None  # Of a toggled column; or the pairs of a relation.

    def plain(self, dtype: npt.DTypeLike, count: int) -> Array:
        name = self.type.name
        if self.type.mode != Mode.PLAIN:
            raise Error(f"'{name}' is stored as {self.type.mode.name.lower()}, and only plain values have a dtype")
        layout = np.dtype(dtype)
        if layout.itemsize != self.type.size:
            raise Error(f"'{name}' takes {self.type.size} bytes, but the dtype takes {layout.itemsize}; "
                        "for a struct with padding, make it with align=True")
        if self.section.length != count * self.type.size:
            raise Error(f"the file is corrupt: {self.section.what} have the wrong length")
        return np.frombuffer(self.section.data, layout)


def _find(named: Mapping[str, _T], name: str, what: str) -> _T:
    if name not in named:
        raise Error(f"there is no {what} '{name}'; there are {sorted(named)}")
    return named[name]


class _Manifest:
    """Reads the manifest from front to back, and lists the sections that it meets."""

    def __init__(self, data: memoryview, version: int) -> None:
        self.rest = data
        self.version = version
        self.sections: list[_Section] = []

    def take(self, length: int) -> memoryview:
        if length > len(self.rest):
            raise Error("the file is corrupt: its manifest ends too early")
        taken, self.rest = self.rest[:length], self.rest[length:]
        return taken

    def number(self, code: str) -> int:
        return int(struct.unpack("<" + code, self.take(struct.calcsize(code)))[0])

    def items(self, read: Callable[[], _T], since: int = 1) -> list[_T]:
        return [read() for _ in range(self.number("I") if self.version >= since else 0)]

    def text(self) -> str:
        return str(self.take(self.number("I")), "utf-8", "surrogateescape")

    def stored_type(self) -> Type:
        name, mode, size = self.text(), self.number("B"), self.number("Q")
        if mode >= len(Mode) or (size > 0) != (Mode(mode) == Mode.PLAIN):
            raise Error(f"the file is corrupt: '{name}' is stored in no known way")
        return Type(name, Mode(mode), size)

    def section(self, what: str) -> _Section:
        self.sections.append(_Section(what, self.number("Q"), self.number("Q")))
        return self.sections[-1]

    def column(self, types: list[Type], is_toggled: bool) -> _Values:
        number = self.number("I")
        if number >= len(types):
            raise Error("the file is corrupt: a column has no type")
        members = self.section(f"the members of '{types[number].name}'") if is_toggled else None
        return _Values(types[number], self.section(f"the values of '{types[number].name}'"), members)

    def table(self, types: list[Type]) -> Table:
        handles = self.section("the handles of a table")
        return Table(handles, self.items(lambda: self.column(types, False))
                     + self.items(lambda: self.column(types, True), since=2))

    def resource(self) -> _Values:
        stored = self.stored_type()
        return _Values(stored, self.section(f"the bytes of '{stored.name}'"))

    def relation(self) -> _Values:
        stored = self.stored_type()
        self.number("B")  # Whether it is symmetric.
        pairs = self.section(f"the links of '{stored.name}'")
        self.section(f"the ends of '{stored.name}'")
        return _Values(stored, self.section(f"the values of '{stored.name}'"), pairs)

    def skip_clock(self) -> None:
        self.number("B")
        self.items(lambda: (self.text(), self.take(24)))
        for since in (2, 3):  # The last runs of steps, and their last turns.
            self.items(lambda: (self.number("B"), self.text(), self.text(), self.take(8)), since)

    def skip_named_clock(self) -> None:
        self.text()
        self.take(32)
        self.skip_clock()

    def skip_channel(self) -> None:
        self.text()
        self.take(16)
        self.items(lambda: (self.text(), self.number("B"), self.text(), self.text(), self.take(18)))

    def skip_what_is_not_committed(self) -> None:
        self.items(self.relation)  # What leads out of a pack: links, handles and parents.
        self.section("the handles outside the pack")
        self.section("the parents outside the pack")
        self.section("the staged commands")
        self.take(25)  # The seed, and the counts of draws.
        self.items(self.skip_channel)


class Table:
    """The entities that have the same components, apart from toggled ones."""

    def __init__(self, handles: _Section, columns: list[_Values]) -> None:
        self._handles = handles
        self._columns = {column.type.name: column for column in columns}

    @property
    def components(self) -> list[str]:
        """The names of those that any of its rows has."""
        return list(self._columns)

    def handles(self, component: str | None = None) -> Array:
        """Of all rows, or of those that have a component. Each is `Entity::bits()`."""
        handles = self._handles.handles()
        members = None if component is None else _find(self._columns, component, "column").members
        if members is None:
            return handles
        if members.length != (len(handles) + 7) // 8:
            raise Error(f"the file is corrupt: {members.what} have the wrong length")
        bits = np.unpackbits(np.frombuffer(members.data, np.uint8), count=len(handles), bitorder="little")
        chosen: Array = handles[bits.astype(bool)]
        return chosen

    def column(self, component: str, dtype: npt.DTypeLike) -> Array:
        """The values of a plain component, in the order of `handles(component)`."""
        return _find(self._columns, component, "column").plain(dtype, len(self.handles(component)))


class World:
    """All that is committed in a saved world, but its ghosts.

    `components`, `resources` and `relations` map names to types.
    """

    def __init__(self, data: bytes) -> None:
        self.version, contents, manifest, sections = _split(memoryview(data))
        types = manifest.items(manifest.stored_type)
        tables = manifest.items(lambda: manifest.table(types))
        self.tables = [table for table in tables if _GHOST not in table.components]
        self._hierarchy = manifest.section("the pairs of the hierarchy")
        manifest.section("the free slots")
        manifest.section("the retired slots")
        self._resources = {values.type.name: values for values in manifest.items(manifest.resource)}
        manifest.number("I")  # The generation of fresh slots.
        manifest.skip_clock()
        manifest.items(manifest.skip_named_clock, since=2)
        self._relations = {values.type.name: values for values in manifest.items(manifest.relation, since=2)}
        if self.version >= 3:
            manifest.skip_what_is_not_committed()
        self._unused = manifest.items(manifest.text, since=3)
        if manifest.rest:
            raise Error("the file is corrupt: its manifest is longer than its contents")
        _check_sections(manifest.sections, sections)
        self._knows_unused = self.version >= 3 and contents == _WORLD

        self.components = {stored.name: stored for stored in types}
        self.resources = {name: values.type for name, values in self._resources.items()}
        self.relations = {name: values.type for name, values in self._relations.items()}

    def _check_name(self, name: str, used: Mapping[str, Type], what: str) -> None:
        if self._knows_unused and name not in self._unused:
            _find(used, name, what)

    def _tables_with(self, components: tuple[str, ...]) -> list[Table]:
        for name in components:
            self._check_name(name, self.components, "component")
        return [table for table in self.tables if set(components) <= set(table.components)]

    def handles(self, *components: str) -> Array:
        """Of the entities that have all these components, in storage order. Each is `Entity::bits()`."""
        parts = [np.empty(0, _HANDLE)]
        for table in self._tables_with(components):
            handles = table.handles()
            for name in components:
                handles = handles[np.isin(handles, table.handles(name))]
            parts.append(handles)
        return np.concatenate(parts)

    def column(self, component: str, dtype: npt.DTypeLike, handles: npt.ArrayLike | None = None) -> Array:
        """The values of a plain component: for `handles(component)`, or for the handles given."""
        parts = [table.column(component, dtype) for table in self._tables_with((component,))]
        values = np.concatenate(parts or [np.empty(0, dtype)])
        if handles is None:
            return values
        holders, wanted = self.handles(component), np.asarray(handles, _HANDLE)
        lacking = wanted[~np.isin(wanted, holders)]
        if lacking.size:
            raise Error(f"the entity with the handle {lacking[0]} has no '{component}'")
        order = np.argsort(holders)
        chosen: Array = values[order[np.searchsorted(holders, wanted, sorter=order)]]
        return chosen

    def resource(self, name: str, dtype: npt.DTypeLike) -> Any:
        """The value of a plain resource."""
        return _find(self._resources, name, "resource").plain(dtype, 1)[0]

    def field(self, name: str, dtype: npt.DTypeLike) -> Array:
        """A resource that is a serialized weft::Field, indexed as [y, x] or [z, y, x]."""
        stored = _find(self._resources, name, "resource")
        data = stored.section.data[8:]  # After its length.
        dimensions = data[0] if data else 0
        front = struct.Struct(f"<B?{dimensions}qQ")
        if stored.type.mode != Mode.SERIALIZED or dimensions not in (2, 3) or len(data) < front.size:
            raise Error(f"'{name}' is no serialized Field")
        _, _, *extent, count = front.unpack_from(data)
        if min(extent) < 0 or math.prod(extent) != count:
            raise Error(f"'{name}' is no serialized Field")
        layout, cells = np.dtype(dtype), data[front.size:]
        if len(cells) != count * layout.itemsize:
            raise Error(f"the {count} cells of '{name}' take {len(cells)} bytes, but the dtype takes "
                        f"{layout.itemsize} for each")
        return np.frombuffer(cells, layout).reshape(tuple(reversed(extent)) + layout.shape)

    def links(self, relation: str) -> Array:
        """A row of source and target for each link. A symmetric one is there once."""
        self._check_name(relation, self.relations, "relation")
        pairs = self._relations[relation].members if relation in self._relations else None
        return np.empty((0, 2), _HANDLE) if pairs is None else pairs.handles(2)

    def link_values(self, relation: str, dtype: npt.DTypeLike) -> Array:
        """The values of a plain relation, in the order of `links`."""
        count = len(self.links(relation))
        return self._relations[relation].plain(dtype, count) if count else np.empty(0, dtype)

    def hierarchy(self) -> Array:
        """A row of child and parent for each entity that has a parent."""
        return self._hierarchy.handles(2)


def _split(data: memoryview) -> tuple[int, int, _Manifest, memoryview]:
    """Checks the header, and returns the version, the kind of contents, the manifest and the bytes of the sections."""
    if data[:len(_MAGIC)] != _MAGIC[:len(data)]:
        raise Error("it is not a Weft file")
    if len(data) < _HEADER.size:
        raise Error(f"the file is cut short: it has only {len(data)} bytes")
    _, version, contents, length, manifest_length, checksum = _HEADER.unpack_from(data)
    if not 1 <= version <= _NEWEST_VERSION:
        raise Error(f"the file is in format {version}, and this module reads 1 to {_NEWEST_VERSION}")
    end = _HEADER.size + manifest_length
    seed = xxhash.xxh3_64_intdigest(data[:_HEADER.size - 8])
    if end <= len(data) and xxhash.xxh3_64_intdigest(data[_HEADER.size:end], seed) != checksum:
        raise Error("the file is corrupt: its header or manifest fails its checksum")
    if len(data) != length or end > length:
        state = "cut short" if len(data) < length else "corrupt"
        raise Error(f"the file is {state}: it has {len(data)} bytes, where its header says {max(length, end)}")
    return version, contents, _Manifest(data[_HEADER.size:end], version), data[end:]


def _check_sections(sections: list[_Section], data: memoryview) -> None:
    """Gives each section its bytes."""
    if sum(section.length for section in sections) != len(data):
        raise Error("the file is corrupt: its sections do not add up to its length")
    for section in sections:
        section.data, data = data[:section.length], data[section.length:]
        hashes = [xxhash.xxh3_64_intdigest(section.data[at:at + _CHECKSUM_PIECE])
                  for at in range(0, section.length, _CHECKSUM_PIECE)]
        if xxhash.xxh3_64_intdigest(struct.pack(f"<{len(hashes)}Q", *hashes)) != section.checksum:
            raise Error(f"the file is corrupt: {section.what} fail their checksum")


def load(path: str | os.PathLike[str]) -> World:
    """Reads a file whole, and checks all its checksums. Raises Error, which names the cause, or OSError."""
    try:
        return World(pathlib.Path(path).read_bytes())
    except Error as error:
        raise Error(f"cannot load {os.fspath(path)}: {error}") from None
