"""Makes DataFrames. pandas is imported only when one is asked for."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Iterable

import numpy as np

from ._layout import Array, Kind, Layout

if TYPE_CHECKING:
    import pandas


def _for_pandas(layout: Layout, values: Array) -> Any:
    """An enumeration becomes a category, in which a value with no name is its number as text."""
    import pandas
    if layout.kind == Kind.ENUM and layout.enumerators:
        names = layout.enumerators
        is_dense = list(names) == list(range(len(names)))
        if is_dense and (len(values) == 0 or 0 <= values.min() and values.max() < len(names)):
            return pandas.Categorical.from_codes(values.astype(np.int16), list(names.values()))
        numbers = np.union1d(values, np.array(list(names), values.dtype))
        return pandas.Categorical.from_codes(np.searchsorted(numbers, values),
                                             [names.get(number, str(number)) for number in numbers.tolist()])
    if values.dtype.kind == "S":
        return np.array([str(text.split(b"\0")[0], "utf-8", "surrogateescape") for text in values.tolist()], object)
    if values.dtype.kind == "V":
        return np.array(values.tolist(), object)
    return np.require(values, requirements=["C", "W"])


def make_frame(handles: Array, columns: Iterable[tuple[str, Layout, Array]]) -> pandas.DataFrame:
    import pandas
    index = pandas.Index(handles, name="handle", copy=False)
    return pandas.DataFrame({name: _for_pandas(layout, values) for name, layout, values in columns}, index, copy=False)


def links_frame(pairs: Array, layout: Layout | None, values: Array) -> pandas.DataFrame:
    """A member that is itself called "source" or "target" gets "value." in front."""
    import pandas
    columns = {"source": pairs[:, 0].copy(), "target": pairs[:, 1].copy()}
    for own in [] if layout is None else layout.columns:
        name = own.path.lstrip(".")
        columns[name if name and name not in columns else "value" + own.path] = _for_pandas(own.layout, own.of(values))
    return pandas.DataFrame(columns)
