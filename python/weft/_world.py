"""A running world, and the schedules of a C++ model."""

from __future__ import annotations

import contextlib
import functools
import os
from typing import TYPE_CHECKING, Any, Iterable, Iterator, Mapping, Sequence

import numpy as np
import numpy.typing as npt

from ._fitting import aligned, columns_in, fit_handles, fit_records, is_frame, is_table
from ._frames import links_frame, make_frame
from ._layout import HANDLE, Array, Error, Kind, Layout, find
from ._types import LiveType, compiled_part, records_from_json, to_json

if TYPE_CHECKING:
    import pandas

Names = str | Sequence[str]
_COMPONENT, _RESOURCE, _RELATION = range(3)


def _listed(names: Names) -> list[str]:
    if not isinstance(names, Iterable):
        raise Error(f"give a component's name, or a list of names, not {names!r}")
    return [names] if isinstance(names, str) else list(names)


def _pairs_in(given: Any) -> tuple[Array, dict[str, Any]]:
    """The ends of each link as a row, and any other columns."""
    rest = {}
    if is_table(given):
        rest = {path[1:]: values for path, values in columns_in(given).items()}
        find(rest, "source", "column"), find(rest, "target", "column")
        sources, targets = rest.pop("source"), rest.pop("target")
    elif isinstance(given, tuple) and len(given) == 2 and all(hasattr(part, "shape") and part.shape for part in given):
        raise Error('links are rows of a source and a target; for two columns, give {"source": ..., "target": ...}')
    else:
        rows = given if isinstance(given, np.ndarray) else np.array(given, object)
        if rows.size > 0 and (rows.ndim != 2 or rows.shape[1] != 2):
            raise Error(f"links are rows of a source and a target, and these have the shape {rows.shape}")
        sources, targets = rows.reshape(-1, 2).T
    ends = fit_handles(sources, "source"), fit_handles(targets, "target")
    if len(ends[0]) != len(ends[1]):
        raise Error(f"there are {len(ends[0])} sources, and {len(ends[1])} targets")
    return np.column_stack(ends), rest


class Columns:
    """One table in a `World.columns` block. `table["pos"]` is a NumPy view of that component's values."""

    def __init__(self, handles: Array, views: dict[str, Array]) -> None:
        self.handles = handles
        self._views: dict[str, Array] | None = views

    def __len__(self) -> int:
        return len(self.handles)

    def __getitem__(self, component: str) -> Array:
        if self._views is None:
            raise Error("this 'columns' block has ended")
        return find(self._views, component, "column")

    def _end(self) -> None:
        for view in (self._views or {}).values():
            view.flags.writeable = False
        self._views = None


class World:
    """A world from a `Builder`, or from a C++ model. Any thread may call it; the calls take turns.

    A handle is `Entity::bits()`. A call that raises Error for what it was given has changed nothing.
    """

    def __init__(self, core: Any, schedules: Sequence[Any] = ()) -> None:
        if not isinstance(core, compiled_part().World):
            raise Error("a World comes from Builder().build() or a C++ model; for a pack's bytes, use SavedWorld")
        self._core = core
        self._schedules = list(schedules)
        self._inspector: Any = None
        self._components, self._resources, self._relations = (
            {given[0]: LiveType(given[0], given[1], given[2], given[3], functools.partial(self._default, core, role))
             for given in core.types(role)} for role in (_COMPONENT, _RESOURCE, _RELATION))

    @staticmethod
    def _default(core: Any, role: int, name: str) -> Any:
        return core.default_bytes(name, role)

    def _component(self, name: str) -> LiveType:
        return find(self._components, name, "component")

    @property
    def components(self) -> dict[str, Layout]:
        """By name, each with its `dtype`."""
        return {name: own.layout for name, own in self._components.items()}

    def __len__(self) -> int:
        return self.count()

    def __repr__(self) -> str:
        def describe(own: LiveType) -> str:
            members = ", ".join(column.path.lstrip(".") for column in own.layout.columns[:8])
            more = ", ..." if len(own.layout.columns) > 8 else ""
            return own.name + (f"({members}{more})" if members else "")

        lines = [f"{describe(own)}: {self.count(name):,}" for name, own in self._components.items()]
        for title, types in ("relations", self._relations), ("resources", self._resources):
            lines += [f"{title}: {', '.join(map(describe, types.values()))}"] if types else []
        return "\n  ".join([f"<weft.World of {len(self):,} entities", *lines]) + ">"

    # Changing entities.

    def _encode(self, parts: Sequence[Any], named: dict[str, Any]) -> tuple[list[tuple[str, Any]], dict[int, str]]:
        """Returns what crosses for each component, and for each number of rows a component that has so many."""
        given = list(named.items())
        for part in parts:
            given += [(part, True)] if isinstance(part, str) else self._by_component(part).items()
        encoded: list[tuple[str, Any]] = []
        rows: dict[int, str] = {}
        for name, values in given:
            own = self._component(name)
            is_default = values is True and (own.is_tag or name not in named)
            crossing, count = (None, None) if is_default else own.encode(values)
            if name in dict(encoded):
                raise Error(f"'{name}' is given twice")
            encoded.append((name, crossing))
            rows.update({} if count is None else {count: f"'{name}'"})
        return encoded, rows

    def _by_component(self, table: Any) -> dict[str, dict[str, Any]]:
        """Sorts columns such as "pos.x"."""
        if not is_table(table):
            raise Error(f"a {type(table).__name__} does not say which component it is; give it as name=values")
        sorted_out: dict[str, dict[str, Any]] = {}
        for path, values in columns_in(table).items():
            owners = [name for name in self._components if (path[1:] + ".").startswith((name + ".", name + "["))]
            if not owners:
                raise Error(f"the column '{path[1:]}' names no component; there are {list(self._components)}")
            sorted_out.setdefault(max(owners, key=len), {})[path[1:]] = values
        return sorted_out

    @staticmethod
    def _common_length(rows: dict[int, str]) -> int:
        if len(rows) > 1:
            raise Error("the numbers of rows differ: " + ", ".join(f"{n} for {name}" for n, name in rows.items()))
        return next(iter(rows), 1)

    def spawn(self, /, *parts: Any, **components: Any) -> Array:
        """Creates an entity for each row, and returns their handles in that order.

        Each keyword gives a component as a DataFrame, a record array or a dict, whose columns go by name; one number
        in a dict stands for all rows. Each other argument is the name of a tag, a number of entities, or a table with
        columns such as "pos.x".
        """
        counts = [int(part) for part in parts if isinstance(part, (int, np.integer))]
        if min(counts, default=0) < 0:
            raise Error(f"cannot spawn {min(counts)} entities")
        encoded, rows = self._encode([part for part in parts if not isinstance(part, (int, np.integer))], components)
        count = self._common_length({**rows, **{count: "the count" for count in counts}})
        handles: Array = self._core.spawn(min(count, 1 << 63), encoded).view(HANDLE)
        return handles

    def attach(self, handles: npt.ArrayLike, /, *parts: Any, **components: Any) -> None:
        """Adds components, or replaces their values. They are given as for `spawn`, with a row for each handle.

        A DataFrame or a Series that is indexed by these handles goes by its index, and any other by position.
        """
        own = fit_handles(handles)
        encoded, rows = self._encode([aligned(part, own) for part in parts], aligned(components, own))
        self._common_length({**rows, len(own): "the handles"})
        self._core.attach(own.view("u1"), encoded)

    def detach(self, handles: npt.ArrayLike, *components: str) -> None:
        """Takes components off those entities that have them."""
        self._core.detach(fit_handles(handles).view("u1"), components)

    def remove(self, handles: npt.ArrayLike) -> int:
        """Removes those that are alive, and returns how many entities went."""
        return int(self._core.remove(fit_handles(handles).view("u1")))

    # Reading.

    def count(self, *components: str, without: Names = ()) -> int:
        """How many entities have all these components, and none of `without`."""
        return int(self._core.count(components, _listed(without)))

    def handles(self, *components: str, without: Names = ()) -> Array:
        """Of the entities that have all these components and none of `without`, in storage order."""
        handles: Array = self._core.gather(components, _listed(without), [])[0].view(HANDLE)
        return handles

    def column(self, component: str, handles: npt.ArrayLike | None = None) -> Array:
        """A copy of a component's values: for `handles(component)`, or for the handles given."""
        own = self._component(component)
        own.require_values()
        if handles is None and own.is_flat:
            return own.decode(self._core.gather([component], [], [(component, 0, own.layout.size)])[1])
        chosen = self.handles(component) if handles is None else fit_handles(handles)
        return own.decode(self._core.values_of(component, chosen.view("u1")))

    def __getitem__(self, component: str) -> Array:
        """As `column`, but read-only, so that a write to this copy cannot pass for one to the world."""
        values = self.column(component)
        values.flags.writeable = False
        return values

    def to_pandas(self, *components: str, without: Names = ()) -> pandas.DataFrame:
        """A copy of those that have these components, by handle, with a column such as "pos.x" for each member."""
        types = [self._component(name) for name in components]
        pieces = [(own.name, column.offset, column.layout.size)
                  for own in types if own.is_flat for column in own.layout.columns]
        handles, *arrays = self._core.gather(components, _listed(without), pieces)
        gathered = iter(arrays)
        columns = []
        for own in types:
            records = None if own.is_flat else self.column(own.name, handles.view(HANDLE))
            for column in own.layout.columns:
                values = next(gathered).view(column.layout.dtype) if records is None else column.of(records)
                columns.append((own.name + column.path, column.layout, values))
        return make_frame(handles.view(HANDLE), columns)

    @contextlib.contextmanager
    def columns(self, *components: str, write: Names = (), without: Names = ()) -> Iterator[list[Columns]]:
        """For `with`: NumPy views of the entities that have `components` and `write`, and none of `without`.

        Only the views of `write` can be written. Within the block, the world's other calls raise Error, but for
        `count`. If the block raises, its writes so far stay.
        """
        names = [*components, *_listed(write)]
        for name in names:
            if not self._component(name).is_flat:
                raise Error(f"'{name}' holds a string or a container, so it has no view; use column and attach")
        for name in _listed(write):
            if self._component(name).layout.is_place:
                raise Error(f"the space would not learn of a write to '{name}'; move agents with attach")
        block = compiled_part().Block(self._core, names, _listed(without), _listed(write))
        tables: list[Columns] = []
        try:
            for handles, views in block.tables():
                tables.append(Columns(np.frombuffer(handles, HANDLE),
                                      {name: self._component(name).decode(view) for name, view in views.items()}))
            yield list(tables)
        finally:
            for table in tables:
                table._end()
            block.close()

    # Relations and resources.

    def link(self, relation: str, pairs: Any, values: Any = None) -> None:
        """Adds links, or replaces their values.

        `pairs` has a row of source and target for each, and `values` is as a component of `spawn`. Or else `pairs` is
        a DataFrame with the columns "source" and "target", and one for each member.
        """
        own = find(self._relations, relation, "relation")
        ends, rest = _pairs_in(pairs)
        if rest and (values is not None or own.is_tag):
            raise Error(f"'{relation}' has no member for the column '{next(iter(rest))}'")
        crossing = None
        if values is not None or (not own.is_tag and (rest or is_frame(pairs))):
            renamed = {"value": relation, "value.source": "source", "value.target": "target"}
            if own.layout.kind == Kind.RECORD:
                del renamed["value"]
            crossing, count = own.encode({renamed.get(name, name): column for name, column in rest.items()}
                                         if values is None else values)
            self._common_length({len(ends): "the pairs", **({} if count is None else {count: f"'{relation}'"})})
        self._core.link(relation, ends.reshape(-1).view("u1"), crossing)

    def unlink(self, relation: str, pairs: Any) -> None:
        """Removes those of these links that are there."""
        self._core.unlink(relation, _pairs_in(pairs)[0].reshape(-1).view("u1"))

    def links(self, relation: str) -> Array:
        """A row of source and target for each link. A symmetric one is there once."""
        return np.frombuffer(self._core.links(relation)[0], HANDLE).reshape(-1, 2)

    def link_values(self, relation: str) -> Array:
        """A copy of the values of a relation, in the order of `links`."""
        return find(self._relations, relation, "relation").decode(self._core.links(relation)[1])

    def links_to_pandas(self, relation: str) -> pandas.DataFrame:
        """The columns "source" and "target", and one for each member of the links' value."""
        own = find(self._relations, relation, "relation")
        ends, values = self._core.links(relation)
        pairs = np.frombuffer(ends, HANDLE).reshape(-1, 2)
        return links_frame(pairs, None, pairs) if own.is_tag else links_frame(pairs, own.layout, own.decode(values))

    def hierarchy(self) -> Array:
        """A row of child and parent for each entity that has a parent."""
        return np.frombuffer(self._core.hierarchy(), HANDLE).reshape(-1, 2)

    def _resource(self, name: str) -> Array:
        return find(self._resources, name, "resource").decode(self._core.resource(name))

    def resource(self, name: str) -> Any:
        """A read-only copy of a resource."""
        value = self._resource(name)
        value.flags.writeable = False
        return value[0]

    def set_resource(self, name: str, value: Any = None, /, **members: Any) -> None:
        """Changes some members of a resource, given as keywords or a dict; or with `value`, one that is no struct."""
        own = find(self._resources, name, "resource")
        if isinstance(value, Mapping) and own.layout.kind == Kind.RECORD:
            value, members = None, {**value, **members}
        given = columns_in(members) if value is None else {"." + name: value}
        crossing, _ = own.encode({path[1:]: [one] for path, one in given.items()}, self._resource(name))
        self._core.set_resource(name, crossing)

    def field(self, name: str) -> Array:
        """A read-only copy of a resource that is a weft::Field, indexed as [y, x] or [z, y, x]."""
        value = self.resource(name)
        if (value.dtype.names or ())[:3] != ("lattice", "cells", "outside"):
            raise Error(f"'{name}' is no Field")
        cells = records_from_json(self._resources[name].layout.part("outside"), value["cells"])
        values = cells.reshape(value["lattice"]["extent"].tolist()[::-1])
        values.flags.writeable = False
        return values

    def set_field(self, name: str, values: npt.ArrayLike) -> None:
        """Replaces the cells of a weft::Field with an array of its shape, or with one value."""
        shape = self.field(name).shape
        if np.shape(values) not in (shape, ()):
            raise Error(f"the field '{name}' has the shape {shape}, and these values {np.shape(values)}")
        layout = self._resources[name].layout.part("outside")
        cells, _ = fit_records(name, layout, np.broadcast_to(values, shape).reshape(-1),
                               lambda: np.zeros(1, layout.dtype))
        self.set_resource(name, cells=[to_json(layout, cell) for cell in cells])

    # The whole world.

    def hash(self) -> int:
        """As weft::hash."""
        return int(self._core.hash())

    def save(self, path: str | os.PathLike[str]) -> None:
        """As weft::save."""
        self._core.save(path)

    def load(self, path: str | os.PathLike[str]) -> None:
        """As weft::load: puts the world of a file in this one's place."""
        self._core.load(path)

    def inspect(self, port: int = 0) -> str:
        """Starts the inspector, unless it runs already, and returns its page's address. It ends with this object."""
        if not hasattr(compiled_part(), "Inspector"):
            raise Error("this copy of weft was built without cpp-httplib, which the inspector needs")
        if self._inspector is None:
            self._inspector = compiled_part().Inspector(self._core, self._schedules, port)
        return str(self._inspector.url())


class Schedule:
    """The steps of a C++ model's frame."""

    def __init__(self, core: Any, world: World | None = None) -> None:
        if world is None:
            raise Error("a Schedule comes from a C++ model; in Python, write a loop over 'columns' blocks")
        self._core = core
        self.world = world

    def run(self, dt: float = 1.0, frames: int = 1) -> None:
        """Runs frames of that length, without the GIL. A Ctrl-C ends it between two of them."""
        if not isinstance(frames, (int, np.integer)) or frames < 0:
            raise Error(f"the number of frames is an integer of 0 or more, not {frames!r}")
        self._core.run(dt, frames)

    def __repr__(self) -> str:
        name = self._core.name()
        return f"<weft.Schedule{name and ' ' + repr(name)}: {', '.join(self._core.steps())}>"


def adopt(capsule: Any) -> Any:
    """For weft::python::hand_over."""
    core, schedules = compiled_part().adopt(capsule)
    world = World(core, schedules)
    return (world, *(Schedule(schedule, world) for schedule in schedules)) if schedules else world
