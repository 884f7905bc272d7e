"""Opens a saved world, or the folder of an MPI checkpoint."""

from __future__ import annotations

import os
import pathlib
import re
from typing import TYPE_CHECKING, Any

import numpy as np
import numpy.typing as npt

from ._layout import Array, Error
from ._named import with_names
from ._saved import SavedWorld

if TYPE_CHECKING:
    import pandas


class Checkpoint:
    """The worlds of all ranks, one after another. A handle means something only on its rank."""

    def __init__(self, ranks: list[SavedWorld]) -> None:
        self.ranks = ranks
        self.components = {name: stored for rank in ranks for name, stored in rank.components.items()}

    def handles(self, *components: str) -> Array:
        """As `SavedWorld.handles`."""
        return np.concatenate([rank.handles(*components) for rank in self.ranks])

    def column(self, component: str, dtype: npt.DTypeLike | None = None) -> Array:
        """As `SavedWorld.column`."""
        parts = [rank.column(component, dtype) for rank in self.ranks]
        values = np.concatenate([part for part in parts if len(part)] or parts[:1])
        return with_names(values, getattr(parts[0], "layout", None))

    def __getitem__(self, component: str) -> Array:
        return self.column(component)

    def __len__(self) -> int:
        return sum(map(len, self.ranks))

    def __repr__(self) -> str:
        return f"<weft.Checkpoint of {len(self):,} entities on {len(self.ranks)} ranks: {', '.join(self.components)}>"

    def resource(self, name: str, dtype: npt.DTypeLike | None = None) -> Any:
        """That of rank 0."""
        return self.ranks[0].resource(name, dtype)

    def to_pandas(self, *components: str) -> pandas.DataFrame:
        """As `SavedWorld.to_pandas`, indexed by rank and handle."""
        import pandas
        return pandas.concat({i: rank.to_pandas(*components) for i, rank in enumerate(self.ranks)}, names=["rank"])


def _newest_whole_checkpoint(folder: pathlib.Path) -> list[pathlib.Path]:
    found: dict[tuple[int, int], dict[int, pathlib.Path]] = {}
    for path in folder.iterdir():
        if name := re.fullmatch(r"rank-(\d+)-of-(\d+)\.(\d+)\.weft", path.name):
            rank, ranks, number = map(int, name.groups())
            if rank < ranks:
                found.setdefault((number, ranks), {})[rank] = path
    whole = [key for key, files in found.items() if len(files) == key[1]]
    if not whole:
        raise Error(f"cannot load {folder}: it has no checkpoint with the files of all ranks")
    return [path for _, path in sorted(found[max(whole)].items())]


def _load_file(path: pathlib.Path) -> SavedWorld:
    try:
        return SavedWorld(path.read_bytes())
    except Error as error:
        raise Error(f"cannot load {path}: {error}") from None


def load(path: str | os.PathLike[str]) -> Any:
    """Gives a SavedWorld for a file, and for a folder its newest whole Checkpoint.

    It reads each file whole, and checks all its checksums. Raises Error, which names the cause, or OSError.
    """
    place = pathlib.Path(path)
    if place.is_dir():
        return Checkpoint([_load_file(file) for file in _newest_whole_checkpoint(place)])
    return _load_file(place)
