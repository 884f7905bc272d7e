"""Usage: numpy_reader.py EXPORTER. Opens saved worlds with the Python package, and compares them with exports."""

import os
import pathlib
import struct
import subprocess
import sys
import tempfile

import numpy as np
import xxhash

HERE = pathlib.Path(__file__).resolve().parent
sys.dont_write_bytecode = True
sys.path.insert(0, str(HERE.parents[1] / "python"))
import weft  # noqa: E402


def error_from(action, *arguments):
    try:
        action(*arguments)
    except weft.Error as error:
        return str(error)
    raise AssertionError(f"no error for {arguments}")


with tempfile.TemporaryDirectory() as folder:
    subprocess.run([sys.argv[1], folder], check=True, stdout=subprocess.DEVNULL)
    os.chdir(folder)
    world, pack, mid_frame, empty = (weft.load(f"{name}.weft") for name in ["model", "pack", "mid-frame", "empty"])
    points, targets, offsets, heat, volume, shaped = (
        np.load(f"{name}.npy") for name in ["points", "targets", "offsets", "heat", "volume", "shaped"])
    campaign, exported_units = weft.load("campaign.weft"), np.load("units.npy")
    assert np.load("scalar.npy").tolist() == [1.5, 2.5]
    assert "points.npy: it is not a Weft file" in error_from(weft.load, "points.npy")

POINT = np.dtype([("x", "f4"), ("y", "f4")])
assert (world.handles("point") == points["id"]).all() and len(points) > 40_000  # More than one checksum piece.
assert (world.column("point", POINT)["y"] == points["y"]).all()
assert (world.column("point", ("f4", 2))[:, 0] == points["x"]).all()
assert (world.column("point", POINT, points["id"][::-7])["x"] == points["x"][::-7]).all()
assert 0 < len(targets) < len(points)  # It is toggled.
assert (world.handles("point", "target") == targets[:, 0]).all()
assert (world.column("target", "u8") == targets[:, 1]).all()
assert sum(len(table.handles()) for table in world.tables) == len(world.handles())
assert world.resource("score", "i8") == 42
links = zip(np.sort(world.links("offset")).tolist(), world.link_values("offset", POINT)["x"].tolist())
assert sorted(links) == sorted(([a, b], x) for a, b, x in offsets.tolist() if a <= b) and len(offsets) > 0

assert heat.shape == (2, 3) and heat[1, 2] == 5 and np.array_equal(world.field("heat", "f4"), heat)
assert volume.shape == (4, 3, 2) and volume[3, 1, 0] == -7 and np.array_equal(world.field("volume", "i2"), volume)
assert shaped.tolist() == [[[1, 2]], [[3, 4]]]

assert "takes 8 bytes, but the dtype takes 4" in error_from(world.column, "point", "f4")
assert "stored as serialized" in error_from(world.column, "name", "f4")
assert "'pint'; there are" in error_from(world.column, "pint", "f4")
assert "has no 'target'" in error_from(world.column, "target", "u8", points["id"])
assert "no Field" in error_from(world.field, "score", "f4")
assert "dtype takes 8" in error_from(world.field, "heat", "f8")
assert np.isin(pack.links("offset"), pack.handles()).all() and len(mid_frame.handles()) > 0

assert len(empty.handles("point")) == len(empty.column("point", POINT)) == len(empty.links("offset")) == 0
assert "'pint'; there are" in error_from(empty.column, "pint", "f4")

# The file gives the dtypes.
assert world.column("point").dtype == world.link_values("offset").dtype == empty.column("point").dtype == POINT
assert world.resource("score")["points"] == 42 and world.resource("weft.time")["tick"] == 0
assert np.array_equal(world.field("heat"), heat) and np.array_equal(world.field("volume"), volume)
assert world.field("heat").dtype == np.float32 and world.field("volume").dtype == np.int16
bodies, units = (campaign.column(name, handles=exported_units["entity"]) for name in ["body", "unit"])
assert (bodies["mass"] == exported_units["body.mass"]).all() and (bodies["marks"] == [4, 5, 6]).all()
assert campaign.components["body"].enumerators("mood") == {0: "calm", 3: "cross"}
assert (units["at"]["x"] == exported_units["unit.at.x"]).all()
third, fourth = (units[units["at"]["x"] == number][0] for number in [3, 4])
assert third["name"] == "unit 3" and third["boss"] is None and third["order"] == ("text", "hold")
assert fourth["squad"].tolist() == [fourth["boss"]] * 2 and fourth["grudges"] == {fourth["boss"]: 0.5}
assert sorted(fourth["keys"]) == [-7, 4, 40] and fourth["load"]["second"]["mass"].tolist() == [2.5]
assert fourth["pay"].tolist() == (2, 0.5)
assert fourth["skills"]["leads_to"][0]["leads_to"]["name"].tolist() == ["leap"]
assert "takes no dtype" in error_from(campaign.column, "unit", "f4")

for version in [1, 2]:
    # Each rank has ten accounts of its own, and ghosts of the other's.
    ranks = [weft.load(path) for path in (HERE / "released" / f"ranks-{version}").iterdir()]
    assert sum(rank.column("coins", "i8").sum() for rank in ranks) == 1090
    assert [len(rank.handles()) for rank in ranks] == [10, 10]
    assert "give a dtype" in error_from(ranks[0].column, "coins")

for version in [1, 2, 3]:
    data = (HERE / f"format-{version}.weft").read_bytes()
    sample = weft.SavedWorld(data)
    assert sample.version == version and len(sample.column("point", POINT)) == len(sample.handles("point")) > 0
    assert len(sample.hierarchy()) > 0 and np.isin(sample.hierarchy(), sample.handles()).all()
    for at in range(0, len(data), 1 if version < 3 else 7):
        assert "cut short" in error_from(weft.SavedWorld, data[:at])
        error_from(weft.SavedWorld, data[:at] + bytes([data[at] ^ 16]) + data[at + 1:])
    assert "checksum" in error_from(weft.SavedWorld, data[:-1] + bytes([data[-1] ^ 1]))
    assert "format 4" in error_from(weft.SavedWorld, data[:8] + b"\4" + data[9:])

    # Damage behind the manifest's checksum gives an Error or a world, and no other exception.
    end = 40 + struct.unpack_from("<Q", data, 24)[0]
    for at in range(40, end):
        manifest = data[40:at] + bytes([data[at] ^ 129]) + data[at + 1:end]
        checksum = xxhash.xxh3_64_intdigest(manifest, xxhash.xxh3_64_intdigest(data[:32]))
        try:
            damaged = weft.SavedWorld(data[:32] + struct.pack("<Q", checksum) + manifest + data[end:])
            damaged.column("point", POINT)
            damaged.column("body")
            damaged.column("unit")
        except weft.Error:
            pass
