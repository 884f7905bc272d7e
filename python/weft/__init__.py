"""Weft's worlds from Python: build one, drive a C++ model, or open a saved file.

    world = weft.Builder().component("pos", [("x", "f4"), ("y", "f4")]).build()
    world.spawn(pos=pandas.read_csv("people.csv"))
    world.save("end.weft")
    weft.load("end.weft").to_pandas("pos")

`load` needs only numpy and xxhash, and no compiled code.
"""

from ._builder import Builder, enum
from ._layout import Error, Kind, Layout, Mode, Type
from ._load import Checkpoint, load
from ._saved import SavedWorld, Table
from ._world import Columns, Schedule, World

__all__ = ["Builder", "Checkpoint", "Columns", "Error", "Kind", "Layout", "Mode", "SavedWorld", "Schedule", "Table",
           "Type", "World", "enum", "load"]
