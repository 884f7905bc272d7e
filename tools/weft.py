"""Opens a world that weft::save wrote, or the bytes of a pack, in NumPy. It needs numpy and xxhash.

    world = weft.load("state.weft")
    x = world.column("position")["x"]   # one row for each of world.handles("position")
    scent = world.field("scent")        # indexed as [y, x]

The dtypes come from the file. Give one only to see the bytes in another way, or for a file of release 0.2 or earlier.
"""

from __future__ import annotations

import dataclasses
import enum
import functools
import math
import os
import pathlib
import struct
from typing import Any, Callable, Mapping, TypeVar, cast

import numpy as np
import numpy.typing as npt
import xxhash

__all__ = ["Error", "Kind", "Layout", "Mode", "Table", "Type", "World", "load"]

Array = npt.NDArray[Any]
_T = TypeVar("_T")

_MAGIC = b"\x89WEFT\r\n\x1a"
_HEADER = struct.Struct("<8sIIQQQ")
_NEWEST_VERSION = 3
_CHECKSUM_PIECE = 256 << 10
_HANDLE = np.dtype("<u8")
_WORLD = 1  # The kind of contents; the other is a pack.
_GHOST = "weft.ghost"
_MOST_NESTING = 200  # Python has less stack than the library, whose limit is 1,000.


class Error(ValueError):
    """A file cannot be read, or does not have what was asked for."""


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


_SCALARS = dict(zip(range(Kind.BOOL, Kind.ENUM), "? S1 i1 <i2 <i4 <i8 u1 <u2 <u4 <u8 <f4 <f8 <u8 <u8".split()))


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
        return _find({own: layout for own, _, layout in self.parts}, name, "member")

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
            return np.dtype(_SCALARS.get(self.kind, f"V{self.size}"))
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


class _Stream:
    """Bytes that are read from front to back."""

    def __init__(self, data: memoryview, what: str) -> None:
        self.rest = data
        self._what = what

    def take(self, length: int) -> memoryview:
        if length > len(self.rest):
            raise Error(f"the file is corrupt: {self._what} ends too early")
        taken, self.rest = self.rest[:length], self.rest[length:]
        return taken

    def number(self, code: str) -> int:
        return int(struct.unpack("<" + code, self.take(struct.calcsize(code)))[0])

    def values(self, layout: Layout, count: int, depth: int = 0) -> Array:
        """An array of the next values."""
        if layout.size:
            return np.frombuffer(self.take(count * layout.size), layout.dtype)
        dtype = layout.dtype
        if count * layout._leaves > len(self.rest) or depth > _MOST_NESTING:
            raise Error(f"{self._what} is corrupt, or its values nest more than {_MOST_NESTING} deep")
        values = np.empty(count, dtype)
        for row in range(count):
            if layout.kind == Kind.RECORD:
                self.take(0 if layout.parts else 1)
                for name, _, member in layout.parts:
                    values[name][row:row + 1] = self.values(member, 1, depth + 1)
            elif layout.kind == Kind.ARRAY:
                values[row] = self.values(layout.parts[0][2], layout.length, depth + 1)
            else:
                values[row] = self._container(layout, depth + 1)
        return values

    def _container(self, layout: Layout, depth: int) -> Any:
        """A str, an array, a dict, a value or None, or for a variant the name and value of its alternative."""
        count = self.number({Kind.VARIANT: "I", Kind.OPTIONAL: "B"}.get(layout.kind, "Q"))
        is_map = layout.kind in (Kind.MAP, Kind.HASHED_MAP)
        if len(layout.parts) <= (count if layout.kind == Kind.VARIANT else is_map):
            raise Error(f"the file is corrupt: {self._what} has a container that makes no sense")
        if layout.kind == Kind.VARIANT:
            return layout.parts[count][0], self.values(layout.parts[count][2], 1, depth)[0]
        if layout.kind == Kind.TEXT:
            return str(self.take(count), "utf-8", "surrogateescape")
        if layout.kind in (Kind.HASHED_SET, Kind.HASHED_MAP):
            self.take(8)  # The number of its buckets.
        if is_map:
            entries = [[self.values(part, 1, depth) for _, _, part in layout.parts[:2]] for _ in range(count)]
            return _mapping([(key.tolist()[0], value[0]) for key, value in entries])
        elements = self.values(layout.parts[0][2], count, depth)
        return elements if layout.kind != Kind.OPTIONAL else elements[0] if count else None


def _mapping(entries: list[tuple[Any, Any]]) -> Any:
    """A dict; or the list itself, if a key repeats or cannot be one of a dict."""
    try:
        mapping = dict(entries)
    except TypeError:
        return entries
    return mapping if len(mapping) == len(entries) else entries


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

    def array(self, dtype: npt.DTypeLike | None, count: int) -> Array:
        name = self.type.name
        if self.type.mode == Mode.MEMBERWISE:
            if dtype is not None:
                raise Error(f"'{name}' is stored member by member, and so takes no dtype")
            stream = _Stream(self.section.data, f"'{name}'")
            values = stream.values(self.type.known_layout(), count)
            if stream.rest:
                raise Error(f"the file is corrupt: {self.section.what} have the wrong length")
            return values
        if self.type.mode != Mode.PLAIN:
            raise Error(f"'{name}' is stored as {self.type.mode.name.lower()}, so it has no values to read here")
        layout = _dtype_of(self.type, dtype)
        if layout.itemsize != self.type.size:
            raise Error(f"'{name}' takes {self.type.size} bytes, but the dtype takes {layout.itemsize}; "
                        "for a struct with padding, make it with align=True")
        if self.section.length != count * self.type.size:
            raise Error(f"the file is corrupt: {self.section.what} have the wrong length")
        return np.frombuffer(self.section.data, layout)


def _dtype_of(stored: Type | None, given: npt.DTypeLike | None) -> np.dtype[Any]:
    return np.dtype(given) if given is not None or stored is None else stored.known_layout().dtype


def _find(named: Mapping[str, _T], name: str, what: str) -> _T:
    if name not in named:
        raise Error(f"there is no {what} '{name}'; there are {sorted(named)}")
    return named[name]


class _Manifest(_Stream):
    """Reads the manifest from front to back, and lists the sections that it meets."""

    def __init__(self, data: memoryview, version: int) -> None:
        super().__init__(data, "its manifest")
        self.version = version
        self.sections: list[_Section] = []

    def items(self, read: Callable[[], _T], since: int = 1) -> list[_T]:
        return [read() for _ in range(self.number("I") if self.version >= since else 0)]

    def text(self) -> str:
        return str(self.take(self.number("I")), "utf-8", "surrogateescape")

    def stored_type(self) -> Type:
        name, mode, size = self.text(), self.number("B"), self.number("Q")
        if mode >= len(Mode) or (size > 0) != (Mode(mode) == Mode.PLAIN):
            raise Error(f"the file is corrupt: '{name}' is stored in no known way")
        return Type(name, Mode(mode), size, self.layout() if self.version >= 3 else None)

    def layout(self) -> Layout | None:
        count = self.number("I")
        if count > min(4096, len(self.rest)):
            raise Error("the file is corrupt: a layout has too many parts")
        nodes = [Layout() for _ in range(count)]
        try:
            for node in nodes:
                node.kind, node.size, node.length = Kind(self.number("B")), self.number("Q"), self.number("Q")
                node.parts = self.items(lambda: (self.text(), self.number("Q"), nodes[self.number("I")]))
                node.enumerators = {value: name for name, value in self.items(lambda: (self.text(), self.number("H")))}
        except (ValueError, IndexError) as error:
            raise Error("the file is corrupt: a layout makes no sense") from error
        return nodes[0] if nodes else None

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
        self.section("the memories of schedules")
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

    def column(self, component: str, dtype: npt.DTypeLike | None = None) -> Array:
        """The values of a component, in the order of `handles(component)`."""
        return _find(self._columns, component, "column").array(dtype, len(self.handles(component)))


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
        self._unused = {stored.name: stored for stored in manifest.items(manifest.stored_type, since=3)}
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

    def column(self, component: str, dtype: npt.DTypeLike | None = None,
               handles: npt.ArrayLike | None = None) -> Array:
        """The values of a component: for `handles(component)`, or for the handles given."""
        parts = [table.column(component, dtype) for table in self._tables_with((component,))]
        stored = self.components.get(component) or self._unused.get(component)
        values = np.concatenate(parts or [np.empty(0, _dtype_of(stored, dtype))])
        if handles is None:
            return values
        holders, wanted = self.handles(component), np.asarray(handles, _HANDLE)
        lacking = wanted[~np.isin(wanted, holders)]
        if lacking.size:
            raise Error(f"the entity with the handle {lacking[0]} has no '{component}'")
        order = np.argsort(holders)
        chosen: Array = values[order[np.searchsorted(holders, wanted, sorter=order)]]
        return chosen

    def resource(self, name: str, dtype: npt.DTypeLike | None = None) -> Any:
        """The value of a resource."""
        return _find(self._resources, name, "resource").array(dtype, 1)[0]

    def field(self, name: str, dtype: npt.DTypeLike | None = None) -> Array:
        """A resource that is a weft::Field, indexed as [y, x] or [z, y, x]."""
        stored = _find(self._resources, name, "resource")
        extent, cells = _split_field(stored)
        layout = np.dtype(dtype) if dtype is not None else stored.type.known_layout().part("cells").parts[0][2].dtype
        if len(cells) != math.prod(extent) * layout.itemsize:
            raise Error(f"the {math.prod(extent)} cells of '{name}' take {len(cells)} bytes, but the dtype takes "
                        f"{layout.itemsize} for each")
        if dtype is None and stored.type.mode == Mode.SERIALIZED and layout.names:
            raise Error(f"the cells of '{name}' are in the order of their serialize function; give a dtype")
        return np.frombuffer(cells, layout).reshape(tuple(reversed(extent)) + layout.shape)

    def links(self, relation: str) -> Array:
        """A row of source and target for each link. A symmetric one is there once."""
        self._check_name(relation, self.relations, "relation")
        pairs = self._relations[relation].members if relation in self._relations else None
        return np.empty((0, 2), _HANDLE) if pairs is None else pairs.handles(2)

    def link_values(self, relation: str, dtype: npt.DTypeLike | None = None) -> Array:
        """The values of a relation, in the order of `links`."""
        count = len(self.links(relation))
        if count == 0:
            return np.empty(0, _dtype_of(self._unused.get(relation), dtype))
        return self._relations[relation].array(dtype, count)

    def hierarchy(self) -> Array:
        """A row of child and parent for each entity that has a parent."""
        return self._hierarchy.handles(2)


def _split_field(stored: _Values) -> tuple[list[int], memoryview]:
    """The extent of a Field, and the bytes of its cells."""
    data, layout = stored.section.data, stored.type.layout
    if stored.type.mode == Mode.SERIALIZED and len(data) > 8 and data[8] in (2, 3):
        front = struct.Struct(f"<10x{data[8]}qQ")  # After its length, its dimensions and its edges.
    elif layout is not None and [name for name, _, _ in layout.parts] == ["lattice", "cells"]:
        front = struct.Struct(f"<{len(layout.part('lattice').part('extent').parts)}q8xQ")  # Its edges follow.
    else:
        raise Error(f"'{stored.type.name}' is no Field")
    *extent, count = front.unpack_from(data) if len(data) >= front.size else (-1, 0)
    if min(extent, default=-1) < 0 or math.prod(extent) != count:
        raise Error(f"'{stored.type.name}' is no Field")
    return extent, data[front.size:]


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
