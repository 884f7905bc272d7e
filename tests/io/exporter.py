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

causes = ["needs names", "'a', which is empty or repeated", "no text", "1 names for 5 fields",
          "needs names in UTF-8", "(2, 2,) for 3 values"]
lines = errors.stdout.splitlines()
assert len(lines) == len(causes) and all(cause in line for cause, line in zip(causes, lines))
