"""Reads the file of a saved world, or the bytes of a pack, with NumPy alone."""

from __future__ import annotations

import dataclasses
import math
import struct
from typing import TYPE_CHECKING, Any, Callable, Mapping, TypeVar

import numpy as np
import numpy.typing as npt
import xxhash

from ._frames import links_frame, make_frame
from ._layout import HANDLE, Array, Error, Kind, Layout, Mode, Type, find
from ._named import with_names

if TYPE_CHECKING:
    import pandas

_T = TypeVar("_T")

_MAGIC = b"\x89WEFT\r\n\x1a"
_HEADER = struct.Struct("<8sIIQQQ")
_NEWEST_VERSION = 3
_CHECKSUM_PIECE = 256 << 10
_WORLD = 1  # The kind of contents; the other is a pack.
_GHOST = "weft.ghost"
_MOST_NESTING = 200  # Python has less stack than the library, whose limit is 1,000.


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
        if self.length % (each * HANDLE.itemsize):
            raise Error(f"the file is corrupt: {self.what} end in half a handle")
        handles = np.frombuffer(self.data, HANDLE)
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
        members = None if component is None else find(self._columns, component, "column").members
        if members is None:
            return handles
        if members.length != (len(handles) + 7) // 8:
            raise Error(f"the file is corrupt: {members.what} have the wrong length")
        bits = np.unpackbits(np.frombuffer(members.data, np.uint8), count=len(handles), bitorder="little")
        chosen: Array = handles[bits.astype(bool)]
        return chosen

    def column(self, component: str, dtype: npt.DTypeLike | None = None) -> Array:
        """The values of a component, in the order of `handles(component)`."""
        return find(self._columns, component, "column").array(dtype, len(self.handles(component)))


class SavedWorld:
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
            find(used, name, what)

    def _tables_with(self, components: tuple[str, ...]) -> list[Table]:
        for name in components:
            self._check_name(name, self.components, "component")
        return [table for table in self.tables if set(components) <= set(table.components)]

    def handles(self, *components: str) -> Array:
        """Of the entities that have all these components, in storage order. Each is `Entity::bits()`."""
        parts = [np.empty(0, HANDLE)]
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
        values = with_names(values, stored.layout if stored and dtype is None else None)
        if handles is None:
            return values
        holders, wanted = self.handles(component), np.asarray(handles, HANDLE)
        lacking = wanted[~np.isin(wanted, holders)]
        if lacking.size:
            raise Error(f"the entity with the handle {lacking[0]} has no '{component}'")
        order = np.argsort(holders)
        chosen: Array = values[order[np.searchsorted(holders, wanted, sorter=order)]]
        return chosen

    def __getitem__(self, component: str) -> Array:
        """As `column`."""
        return self.column(component)

    def __len__(self) -> int:
        return len(self.handles())

    def __repr__(self) -> str:
        return f"<weft.SavedWorld of {len(self):,} entities: {', '.join(self.components)}>"

    def to_pandas(self, *components: str) -> pandas.DataFrame:
        """The entities that have all these components, by handle, with a column such as "pos.x" for each member."""
        handles = self.handles(*components)
        columns = []
        for name in components:
            stored = self.components.get(name) or self._unused.get(name)
            if stored is not None and stored.mode != Mode.TAG:
                values = self.column(name, handles=handles if len(components) > 1 else None)
                columns += [(name + own.path, own.layout, own.of(values)) for own in stored.known_layout().columns]
        return make_frame(handles, columns)

    def links_to_pandas(self, relation: str) -> pandas.DataFrame:
        """The columns "source" and "target", and one for each member of the links' value."""
        pairs = self.links(relation)
        stored = self.relations.get(relation) or self._unused.get(relation)
        if stored is None or stored.mode == Mode.TAG:
            return links_frame(pairs, None, pairs)
        return links_frame(pairs, stored.known_layout(), self.link_values(relation))

    def resource(self, name: str, dtype: npt.DTypeLike | None = None) -> Any:
        """The value of a resource."""
        return find(self._resources, name, "resource").array(dtype, 1)[0]

    def field(self, name: str, dtype: npt.DTypeLike | None = None) -> Array:
        """A resource that is a weft::Field, indexed as [y, x] or [z, y, x]."""
        stored = find(self._resources, name, "resource")
        extent, cells = _split_field(stored)
        layout = np.dtype(dtype) if dtype is not None else stored.type.known_layout().part("cells").parts[0][2].dtype
        if len(cells) != math.prod(extent) * layout.itemsize:
            raise Error(f"the {math.prod(extent)} cells of '{name}' take {len(cells)} bytes, but the dtype takes "
                        f"{layout.itemsize} for each")
        if dtype is None and stored.type.mode == Mode.SERIALIZED and layout.names:
            raise Error(f"the cells of '{name}' are in the order of their serialize function; give a dtype")
        values = np.frombuffer(cells, layout).reshape(tuple(reversed(extent)) + layout.shape)
        return values if dtype is not None else with_names(values, stored.type.known_layout().part("cells").parts[0][2])

    def links(self, relation: str) -> Array:
        """A row of source and target for each link. A symmetric one is there once."""
        self._check_name(relation, self.relations, "relation")
        pairs = self._relations[relation].members if relation in self._relations else None
        return np.empty((0, 2), HANDLE) if pairs is None else pairs.handles(2)

    def link_values(self, relation: str, dtype: npt.DTypeLike | None = None) -> Array:
        """The values of a relation, in the order of `links`."""
        count = len(self.links(relation))
        if count == 0:
            return np.empty(0, _dtype_of(self._unused.get(relation), dtype))
        stored = self._relations[relation]
        return with_names(stored.array(dtype, count), stored.type.layout if dtype is None else None)

    def hierarchy(self) -> Array:
        """A row of child and parent for each entity that has a parent."""
        return self._hierarchy.handles(2)


def _split_field(stored: _Values) -> tuple[list[int], memoryview]:
    """The extent of a Field, and the bytes of its cells."""
    data, layout = stored.section.data, stored.type.layout
    if stored.type.mode == Mode.SERIALIZED and len(data) > 8 and data[8] in (2, 3):
        front = struct.Struct(f"<10x{data[8]}qQ")  # After its length, its dimensions and its edges.
        has_outside = data[9:10] == b"\2"
        end = len(data) - (data[8] + 1 if has_outside else 0)
    elif layout is not None and [name for name, _, _ in layout.parts][:3] == ["lattice", "cells", "outside"]:
        has_outside, end = True, len(data) - 1
        front = struct.Struct(f"<{len(layout.part('lattice').part('extent').parts)}q8xQ")  # Its edges follow.
    else:
        raise Error(f"'{stored.type.name}' is no Field")
    *extent, count = front.unpack_from(data) if len(data) >= front.size else (-1, 0)
    if min(extent, default=-1) < 0 or math.prod(extent) != count:
        raise Error(f"'{stored.type.name}' is no Field")
    cells = data[front.size:end]  # The value outside the field follows them, and takes as many bytes as each.
    return extent, cells[:len(cells) // (count + 1) * count] if has_outside else cells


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
