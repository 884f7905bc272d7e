"""Turns a user's columns into records of a type, and refuses each value that its member cannot hold."""

from __future__ import annotations

import numbers
from typing import Any, Callable, Mapping, NoReturn

import numpy as np

from ._layout import HANDLE, Array, Column, Error, Kind, Layout

HANDLE_LAYOUT = Layout(Kind.ENTITY, HANDLE.itemsize)
_LOWEST_HANDLE = 1 << 32  # The high half is a generation, from 1.


def is_frame(given: Any) -> bool:
    return hasattr(given, "columns") and hasattr(given, "iloc")


def is_table(given: Any) -> bool:
    """Whether it has columns with names."""
    return is_frame(given) or isinstance(given, Mapping) or bool(getattr(getattr(given, "dtype", 0), "names", 0))


def columns_in(given: Any, prefix: str = "") -> dict[str, Any]:
    """Those of a DataFrame, a dict or a record array, by paths such as ".at.x"."""
    if not is_table(given):
        return {prefix: given}
    has_items = is_frame(given) or isinstance(given, Mapping)
    named = given.items() if has_items else [(name, given[name]) for name in given.dtype.names]
    columns: dict[str, Any] = {}
    for name, values in named:
        for path, column in columns_in(values, f"{prefix}.{name}").items():
            if path in columns:
                raise Error(f"the column '{path[1:]}' is there twice")
            columns[path] = column
    return columns


class _Fitter:
    """Converts one column."""

    def __init__(self, name: str, layout: Layout, given: Any) -> None:
        self.name = name
        self.layout = layout
        self.labels = given.index if hasattr(given, "iloc") else None
        self.values = self.as_array(given)

    def refuse(self, row: int, cause: str) -> NoReturn:
        label = "" if self.labels is None or self.labels[row] == row else f" (labelled {self.labels[row]})"
        raise Error(f"column '{self.name}', row {row}{label}: {cause}")

    def require(self, fits: Array, why: str) -> None:
        if not fits.all():
            row = int(np.argmin(fits))
            self.refuse(row, f"{self.values[row:row + 1].tolist()[0]!r} {why}")

    def as_array(self, given: Any) -> Array:
        """A missing value becomes None. Nothing is rounded on the way, as NumPy would do to a mixed list."""
        if self.layout.kind > Kind.TEXT:
            values = np.empty(len(given), object)
            for row, value in enumerate(given):
                values[row] = value
        elif isinstance(given, np.ma.MaskedArray):
            values = np.where(given.mask, np.array(None), given.data.astype(object))
        elif isinstance(getattr(given, "dtype", None), np.dtype):
            values = np.atleast_1d(given)
        elif hasattr(given, "isna"):  # Nullable or categorical.
            missing = np.asarray(given.isna())
            values = np.asarray(given.astype(object)).copy()
            values[missing] = None
        else:
            values = np.atleast_1d(np.array(given, object))
        if values.ndim != 1:
            raise Error(f"column '{self.name}' has the shape {values.shape}, and needs one value to a row")
        return values

    def each(self, convert: Callable[[Any], Any], dtype: Any) -> Array:
        """For a column of Python objects. `convert` raises ValueError with the cause."""
        converted = []
        for row, value in enumerate(self.values.tolist()):
            try:
                converted.append(convert(value))
            except (ValueError, OverflowError) as error:
                is_missing = value is None or type(value).__name__ == "NAType"
                self.refuse(row, "the value is missing" if is_missing else f"{value!r} {error}")
        return np.array(converted, dtype)

    def integers(self) -> Array:
        dtype = self.layout.dtype
        low, high = (0, 1) if dtype.kind == "b" else (int(np.iinfo(dtype).min), int(np.iinfo(dtype).max))
        out_of_range = f"does not fit {dtype.name}"
        kind = self.values.dtype.kind
        if kind == "f":
            wide = self.values.astype(np.promote_types(self.values.dtype, "f8"), copy=False)
            self.require(np.isfinite(wide) & (wide == np.floor(wide)), "is no whole number")
            self.require((wide >= float(low)) & (wide < float(high + 1)), out_of_range)
        elif kind in "iu":
            own, number = np.iinfo(self.values.dtype), self.values.dtype.type
            if own.min < low or own.max > high:
                self.require((self.values >= number(max(low, own.min))) & (self.values <= number(min(high, own.max))),
                             out_of_range)
        elif kind != "b":
            by_name = {name: value for value, name in self.layout.enumerators.items()}

            def convert(value: Any) -> int:
                if isinstance(value, str) and by_name:
                    if value not in by_name and not value.lstrip("-").isdecimal():
                        raise ValueError(f"is none of {', '.join(by_name)}")
                    value = by_name[value] if value in by_name else int(value)
                if not isinstance(value, (numbers.Real, np.bool_)) or value != value or value % 1 != 0:
                    raise ValueError("is no whole number")
                if not low <= int(value) <= high:
                    raise ValueError(out_of_range)
                return int(value)

            return self.each(convert, dtype)
        return self.values

    def reals(self) -> Array:
        def convert(value: Any) -> float:
            if value is None or type(value).__name__ == "NAType":
                return float("nan")
            if not isinstance(value, (numbers.Real, np.bool_)):
                raise ValueError("is no number")
            return float(value)

        wide = self.values if self.values.dtype.kind in "biuf" else self.each(convert, "f8")
        with np.errstate(over="ignore"):
            fitted = wide.astype(self.layout.dtype, copy=False)
        if wide.dtype.kind == "f" and wide.itemsize > fitted.itemsize:
            self.require(np.isfinite(fitted) | ~np.isfinite(wide), f"does not fit {fitted.dtype.name}")
        return fitted

    def texts(self) -> Array:
        def convert(value: Any) -> str | bytes:
            if not isinstance(value, (str, bytes)):
                raise ValueError("is no text")
            encoded = value if isinstance(value, bytes) else value.encode("utf-8", "surrogateescape")
            if self.layout.kind == Kind.TEXT:
                return encoded.decode("utf-8", "surrogateescape")
            if len(encoded) > self.layout.dtype.itemsize:
                raise ValueError(f"is longer than {self.layout.dtype.itemsize} bytes")
            return encoded

        return self.each(convert, self.layout.dtype)

    def fit(self) -> Array:
        if self.values.dtype.kind in "mM":
            raise Error(f"column '{self.name}' holds times; make numbers of them, in a unit of your choice")
        if self.layout.is_text or self.layout.kind == Kind.CHAR:
            return self.texts()
        if self.layout.kind > Kind.TEXT:
            return self.values
        return self.reals() if self.layout.kind in (Kind.F32, Kind.F64) else self.integers()


def fit_handles(given: Any, name: str = "handles") -> Array:
    if getattr(getattr(given, "dtype", None), "kind", None) == "b":
        raise Error(f"'{name}' is a mask; index the handles with it, as in handles[mask]")
    if is_frame(given):
        raise Error(f"'{name}' is a DataFrame; give its index, or one of its columns")
    handles = np.ascontiguousarray(_Fitter(name, HANDLE_LAYOUT, given).fit(), HANDLE)
    too_low = np.flatnonzero((handles != 0) & (handles < _LOWEST_HANDLE))
    if len(too_low):
        raise Error(f"in '{name}', row {too_low[0]} has the handle {handles[too_low[0]]}, which no entity can have; "
                    "if these are row numbers, write handles[rows]")
    return handles


def aligned(given: Any, handles: Array) -> Any:
    """Puts pandas's values in the order of these handles, if they are indexed by them. Others go by position."""
    if isinstance(given, Mapping):
        return {name: aligned(values, handles) for name, values in given.items()}
    if not hasattr(given, "iloc") or given.index.dtype.kind not in "iu":
        return given
    labels = np.asarray(given.index).astype(HANDLE, copy=False)
    if labels.max(initial=0) < _LOWEST_HANDLE or np.array_equal(labels, handles):
        return given
    is_there = np.isin(handles, labels)
    if not is_there.any():
        return given
    if not is_there.all() or not given.index.is_unique:
        raise Error("the values are indexed by handle, and do not have each of these handles once; "
                    "to go by position, give them after reset_index(drop=True)")
    order = np.argsort(labels)
    return given.iloc[order[np.searchsorted(labels, handles, sorter=order)]]


def _split_arrays(columns: dict[str, Any], wanted: list[Column]) -> None:
    """Takes apart each column that holds a whole array in each row."""
    paths = {own.path for own in wanted}
    for own in wanted:
        for end in (at for at, letter in enumerate(own.path) if letter == "["):
            if own.path[:end] in columns and own.path[:end] not in paths:
                whole = columns.pop(own.path[:end])
                rows = whole if isinstance(whole, np.ndarray) and whole.ndim > 1 else np.array(list(whole), object)
                rows = rows if rows.ndim > 1 or len(rows) == 0 else rows[np.newaxis]
                length = rows.shape[1] if rows.ndim > 1 else 0
                for i in range(length):
                    columns.update(columns_in(rows[:, i], f"{own.path[:end]}[{i}]"))


def _with_own_paths(name: str, layout: Layout, given: Any) -> dict[str, Any]:
    """A column may have the type's name in front, as those of `to_pandas` do."""
    columns = columns_in(given)
    if "" in columns and layout.kind == Kind.RECORD and len(layout.parts) == 1:
        return {"." + layout.parts[0][0]: given}
    if "" in columns and layout.kind == Kind.RECORD:
        raise Error(f"the columns of '{name}' go by name; give a DataFrame, a dict or a record array")
    members = {"." + member for member, _, _ in layout.parts}
    if "." + name not in members and all(path.startswith("." + name) for path in columns) and columns:
        if all(path[len(name) + 1:][:1] in ("", ".", "[") for path in columns):
            return {path[len(name) + 1:]: values for path, values in columns.items()}
    return columns


def fit_records(name: str, layout: Layout, given: Any, start: Callable[[], Array],
                is_partial: bool = False) -> tuple[Array, bool]:
    """Returns an array of the type, and whether that is one record to stand for all rows.

    `start` gives a record, with the values of the members that are opaque; or if `is_partial`, that are left out.
    """
    if isinstance(given, np.ndarray) and type(given) is not np.ma.MaskedArray and given.ndim == 1:
        if given.dtype == layout.dtype and not layout.dtype.hasobject:
            return np.ascontiguousarray(given), False
    columns = _with_own_paths(name, layout, given)
    is_scalar = {path: np.isscalar(values) or values is None for path, values in columns.items()}
    _split_arrays(columns, layout.columns)
    for own in layout.columns:
        if own.layout.kind == Kind.OPAQUE:
            columns.pop(own.path, None)
    wanted = {own.path: own for own in layout.columns if own.layout.kind != Kind.OPAQUE}
    listed = ", ".join(path.lstrip(".") or name for path in wanted)
    for path in columns:
        if path not in wanted:
            raise Error(f"'{name}' has no member for the column '{path.lstrip('.')}'; it has {listed}")
    for path in wanted:
        if path not in columns and not is_partial and not (layout.is_place and path == ".agent"):
            raise Error(f"the column '{name}{path}' is missing; '{name}' has {listed}")

    fitted = {path: _Fitter(name + path, wanted[path].layout, values).fit() for path, values in columns.items()}
    lengths = {len(values): path for path, values in fitted.items() if not is_scalar.get(path)}
    if len(lengths) > 1:
        raise Error("the columns differ in length: " + ", ".join(f"'{name}{p}' has {n}" for n, p in lengths.items()))
    records = np.repeat(start(), next(iter(lengths), 1), axis=0) if layout.dtype.hasobject or not layout.size else \
        np.tile(start().view("u1"), next(iter(lengths), 1)).view(layout.dtype)
    for path, values in fitted.items():
        wanted[path].of(records)[...] = values
    return records, not lengths
