"""Lets an enumeration's names stand for its numbers in NumPy, where `values == "ill"` would otherwise be all False."""

from __future__ import annotations

from typing import Any

import numpy as np

from ._layout import Array, Kind, Layout, find


def with_names(values: Array, layout: Layout | None) -> Array:
    """A view of an array of this layout. It is the array itself unless the layout has an enumeration."""
    while layout is not None and layout.kind == Kind.ARRAY:
        layout = layout.parts[0][2]
    if layout is None or all(own.layout.kind != Kind.ENUM for own in layout.columns):
        return values
    named = values.view(Named)
    named.layout = layout
    return named


def _plain(given: Any) -> Any:
    return given.view(np.ndarray) if isinstance(given, Named) else given


class Named(np.ndarray):  # type: ignore[type-arg]
    """The values of an enumeration, or records that hold one. Comparisons and assignments take its names."""

    layout: Layout | None

    def __array_finalize__(self, source: Any) -> None:
        is_alike = isinstance(source, Named) and source.dtype == self.dtype
        self.layout = source.layout if is_alike else None

    def _numbers(self, given: Any) -> Any:
        given = _plain(given)
        if self.layout is None or self.layout.kind != Kind.ENUM or np.asarray(given).dtype.kind != "U":
            return given
        by_name = {name: number for number, name in self.layout.enumerators.items()}
        names, places = np.unique(given, return_inverse=True)
        numbers = np.array([find(by_name, name, "enumerator") for name in names.tolist()], self.dtype)
        return numbers[places].reshape(np.shape(given))

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, str) and self.layout is not None:
            return with_names(_plain(self)[key], self.layout.part(key))
        return super().__getitem__(key)

    def __setitem__(self, key: Any, value: Any) -> None:
        if isinstance(key, str):
            self[key][...] = value
        else:
            _plain(self)[key] = self._numbers(value)

    # NumPy's own comparisons would swallow the error for a name that is none.
    def __eq__(self, other: Any) -> Any:
        return _plain(self) == self._numbers(other)

    def __ne__(self, other: Any) -> Any:
        return _plain(self) != self._numbers(other)

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **options: Any) -> Any:
        if "out" in options:
            options["out"] = tuple(map(_plain, options["out"]))
        return getattr(ufunc, method)(*map(self._numbers, inputs), **options)

    def __array_function__(self, function: Any, types: Any, arguments: Any, options: Any) -> Any:
        if function is np.isin:
            return np.isin(*map(self._numbers, arguments), **options)
        return super().__array_function__(function, types, arguments, options)

    def __repr__(self) -> str:
        return repr(_plain(self))
