"""The types of a running world, and their values as the compiled part takes and gives them."""

from __future__ import annotations

import json
import math
from typing import Any, Callable

import numpy as np

from ._fitting import fit_records
from ._layout import Array, Error, Kind, Layout
from ._named import with_names

Member = tuple[str, int, int, list[Any], dict[int, str], int, int]


def compiled_part() -> Any:
    """The module weft._core."""
    try:
        from . import _core  # type: ignore[attr-defined]
    except ImportError as error:
        raise Error("this copy of weft has no compiled part, so it can only load files; "
                    f"install it with 'pip install .' in Weft's source ({error})") from error
    return _core


def _layout_of(member: Member, is_flat: bool) -> Layout:
    _, number, length, members, enumerators, _, size = member
    kind = Kind(number)
    if kind == Kind.RECORD:
        parts = [(inner[0], inner[5], _layout_of(inner, is_flat)) for inner in members]
        element = Layout(kind, size if is_flat else 0, parts=parts)
    elif kind == Kind.ARRAY:
        element = _layout_of(members[0], is_flat)
    elif enumerators:
        element = Layout(Kind.ENUM, size, parts=[("", 0, Layout(kind, size))], enumerators=enumerators)
    else:
        element = Layout(kind, size if kind < Kind.TEXT else 0)
    return Layout(Kind.ARRAY, element.size * length, length, [("", 0, element)]) if length else element


def _from_json(layout: Layout, value: Any) -> Any:
    """For a member that is no struct and no array. A container stays as JSON has it."""
    if layout.is_text or layout.kind == Kind.CHAR:
        text = value.encode() if isinstance(value, str) else bytes(
            [ord(c) if isinstance(c, str) else c for c in (value if isinstance(value, list) else [value])])
        return text.decode("utf-8", "surrogateescape") if layout.kind == Kind.TEXT else text
    if layout.kind == Kind.ENTITY:
        return int(value or 0)
    if layout.kind == Kind.ENUM and isinstance(value, str):
        return next(number for number, name in layout.enumerators.items() if name == value)
    return float(value) if layout.kind in (Kind.F32, Kind.F64) else value


def records_from_json(layout: Layout, parsed: list[Any]) -> Array:
    records = np.zeros(len(parsed), layout.dtype)
    for column in layout.columns:
        target = column.of(records)
        for row, value in enumerate(parsed):
            for key in column.keys:
                value = value[key]
            target[row] = _from_json(column.layout, value)
    return with_names(records, layout)


def to_json(layout: Layout, value: Any) -> Any:
    if layout.kind == Kind.RECORD:
        return {name: to_json(part, value[name]) for name, _, part in layout.parts}
    if layout.kind == Kind.TEXT:
        return value if value.isascii() else list(value.encode("utf-8", "surrogateescape"))
    if layout.is_text or layout.kind == Kind.CHAR:
        codes = list(bytes(value).ljust(layout.dtype.itemsize, b"\0"))
        return codes if layout.is_text else codes[0]
    if layout.kind == Kind.ARRAY:
        return [to_json(layout.parts[0][2], element) for element in value]
    if layout.kind == Kind.ENTITY:
        return str(value) if value else None
    return str(float(value)) if layout.kind in (Kind.F32, Kind.F64) and not math.isfinite(value) else value


def _plain(value: Any) -> Any:
    if not hasattr(value, "tolist"):
        raise TypeError(f"{value!r} is no number, text, list or dict")
    return value.tolist()


class LiveType:
    """One that is flat crosses as bytes, and any other as JSON. A tag has no layout."""

    def __init__(self, name: str, size: int, is_flat: bool, members: list[Member],
                 default_bytes: Callable[[str], bytes]) -> None:
        self.name = name
        self.is_flat = is_flat
        self.is_tag = size == 0
        is_class = len(members) != 1 or members[0][0] != ""
        whole: Member = ("", Kind.RECORD, 0, members, {}, 0, size) if is_class else members[0]
        self.layout = _layout_of(whole, is_flat)
        self._default_bytes = default_bytes

    def require_values(self) -> None:
        if self.is_tag:
            raise Error(f"'{self.name}' is a tag, so it has no values")

    def decode(self, crossed: Any) -> Array:
        """An array of records."""
        self.require_values()
        if self.is_flat:
            return with_names(np.frombuffer(crossed, self.layout.dtype), self.layout)
        return records_from_json(self.layout, [json.loads(text) for text in crossed])

    def _blank(self) -> Array:
        return self.decode(self._default_bytes(self.name)) if self.is_flat else np.zeros(1, self.layout.dtype)

    def encode(self, given: Any, old: Array | None = None) -> tuple[Any, int | None]:
        """Returns what crosses, and the number of rows: None if one value stands for all.

        Given the `old` record, members may be left out.
        """
        self.require_values()

        def start() -> Array:
            return np.asarray(self._blank() if old is None else old)

        records, is_for_all = fit_records(self.name, self.layout, given, start, is_partial=old is not None)
        rows = None if is_for_all else len(records)
        if self.is_flat:
            return records.reshape(-1).view("u1"), rows
        texts = []
        for row, record in enumerate(records):
            try:
                texts.append(json.dumps(to_json(self.layout, record), default=_plain))
            except (TypeError, ValueError, RecursionError) as error:
                raise Error(f"'{self.name}', row {row}: {error}") from None
        return texts, rows
