"""Usage: exporter.py PROGRAM. Reads what that exports, with NumPy and Python's csv module."""

import csv
import os
import subprocess
import sys
import tempfile

import numpy as np

with tempfile.TemporaryDirectory() as folder:
    errors = subprocess.run([sys.argv[1], folder], check=True, text=True, stdout=subprocess.PIPE)
    os.chdir(folder)
    one, none, two, records = (np.load(f"{name}.npy") for name in ["one", "none", "two", "records"])
    with open("table.csv", encoding="utf-8", newline="") as file:
        heading, *rows = csv.reader(file)
    with open("units.csv", encoding="utf-8", newline="") as file:
        units = list(csv.DictReader(file))
    unit_records = np.load("units.npy")
    assert not os.path.exists("bad")

xs = np.cumsum([0.1] + [1] * 8, dtype=np.float32)
assert one.dtype == bool and one.tolist() == [False] + [True] * 8
assert none.dtype == np.uint16 and none.shape == (0,)
assert two.shape == (9, 2) and (two[:, 0] == xs[::-1]).all() and np.isnan(two[:, 1]).all()
assert records.dtype == np.dtype(
    [("id", "<u8"), ("it's \\", "<f4"), ("é", "i1"), ("far", "?"), ("d", "<f8")])
assert records[1].item() == (2**32 + 1, xs[1], -3, True, 0.1)

assert heading == ["'=name", "x", "y", "n"]
assert [row[0] for row in rows] == [
    "plain", 'a, "b"\nc', "'=1+1", "' @x", "-2", "é", "", "a;'=1\t'+2", "'＝1"]
assert [float(row[1]) for row in rows] == xs.tolist() and rows[0][2:] == ["nan", "-5"]

assert list(units[0])[:7] == ["entity", "unit.at.x", "unit.at.y", "unit.name", "unit.squad", "unit.boss", "unit.mood"]
assert [name for name in unit_records.dtype.names if not name.endswith(".has_value")] == list(units[0])
assert units[0]["unit.name"] == "'" + unit_records["unit.name"][0] == "'=Zoë, \"Jr\""
by_number = {int(row["unit.at.x"]): row for row in units}
assert by_number[3]["unit.boss"] == "" and by_number[4]["unit.boss"] == by_number[3]["entity"]
assert by_number[4]["unit.squad"] == "[{0}, {0}]".format(by_number[3]["entity"])
assert by_number[3]["unit.mood"] == "cross" and by_number[3]["body.marks[2]"] == "6"
assert by_number[3]["unit.order"] == 'text "hold"' and by_number[4]["unit.order"] == "Point {x: 1, y: 1}"
assert by_number[4]["unit.skills.leads_to"] == '[{name: "run", leads_to: [{name: "leap", leads_to: []}]}]'
assert unit_records["unit.boss.has_value"].tolist() == [row["unit.boss"] != "" for row in units]
assert unit_records["unit.mood"].tolist() == [3 if row["unit.mood"] == "cross" else 0 for row in units]
assert unit_records["body.mass"].tolist() == [float(row["body.mass"]) for row in units]
assert unit_records["body.is_awake"].dtype == bool and unit_records["body.marks[0]"].dtype == np.int16

causes = ["needs names", "'a', which is empty or repeated", "no text", "1 names for 5 fields",
          "needs names in UTF-8", "(2, 2,) for 3 values"]
lines = errors.stdout.splitlines()
assert len(lines) == len(causes) and all(cause in line for cause, line in zip(causes, lines))
