"""Usage: viewers.py BIN_DIR. Reads trajectories with ASE, and fields with meshio."""

import os
import pathlib
import subprocess
import sys
import tempfile

import ase.io
import meshio
import numpy as np

sys.path.insert(0, str(pathlib.Path(__file__).resolve().parents[2] / "python"))
import weft  # noqa: E402

BIN = pathlib.Path(sys.argv[1]).resolve()


def melt(*arguments):
    subprocess.run([BIN / "weft-melt", "--cells", "4", *arguments], check=True, stdout=subprocess.DEVNULL)


with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    melt("--steps", "30", "--trajectory", "whole.xyz", "--checkpoint", "end.weft")
    frames = ase.io.read("whole.xyz", ":")
    assert [frame.info["step"] for frame in frames] == [0, 10, 20, 30] and all(frames[0].pbc)
    assert np.isclose(len(frames[0]) / frames[0].get_volume(), 0.8442) and len(frames[0]) == 256
    saved = weft.load("end.weft")
    position, velocity = (next(name for name in saved.components if word in name.lower()) for word in ("pos", "vel"))
    assert (frames[-1].positions == saved[position]["r"]).all()
    assert (frames[-1].arrays["v"] == saved[velocity]["v"]).all()

    melt("--steps", "15", "--trajectory", "parts.xyz", "--checkpoint", "half.weft")
    melt("--steps", "30", "--trajectory", "parts.xyz", "--resume", "half.weft")
    assert pathlib.Path("parts.xyz").read_bytes() == pathlib.Path("whole.xyz").read_bytes()

    subprocess.run([BIN / "weft-test-viewer-files"], check=True)
    atoms = ase.io.read("atoms.xyz")
    assert atoms.get_chemical_symbols() == ["O", "H"] and atoms.positions.tolist() == [[1, 2, 0], [3, 4, 0]]
    assert atoms.arrays["spin"][0].tolist() == [0.5, -1] and atoms.arrays["is_fixed"].tolist() == [1, 0]
    assert atoms.arrays["Atom_id"][0] == 2**40 and atoms.pbc.tolist() == [True, False, False]

    heat = meshio.read("heat.vtk")
    assert heat.cell_data["heat"][0].ravel().tolist() == [0, 0, 0, 0, 0, 1.5]
    assert heat.points.max(axis=0).tolist() == [3, 2, 0]
    ground = meshio.read("ground.vtk")
    assert ground.cell_data["water"][0].ravel()[-1] == 0.25 and ground.cell_data["seeds"][0][-1].tolist() == [1, -2, 3]
    assert ground.points[ground.cells[0].data[-1]].mean(axis=0).tolist() == [0.5, 5, 1.75]

    for name in "members", "serialized":
        assert weft.load(f"{name}.weft").field("heat", "f4").tolist() == [[0, 0, 0], [0, 0, 1.5]]
