#!/usr/bin/env python3
"""Usage: reports.py WEFT_BENCH. Its table, JSON and chart must tell one story."""

import json
import statistics
import subprocess
import sys
import tempfile
from xml.etree import ElementTree

with tempfile.TemporaryDirectory() as folder:
    command = [sys.argv[1], "cull", "memory", "few", "--shrink", "100", "--rounds", "3",
               "--chart", "weft-bench.svg"]
    table = subprocess.check_output(command + ["--threads", "1,3"], cwd=folder, text=True)
    with open(folder + "/weft-bench.json") as file:
        runs = json.load(file)["runs"]
    labels = [node.text for node in ElementTree.parse(folder + "/weft-bench.svg").iter()]
    for bad in ["0", "1,x", "2,-1"]:
        refused = subprocess.run(command + ["--threads", bad], cwd=folder, capture_output=True)
        assert refused.returncode != 0 and b"whole number" in refused.stderr, refused

assert [run["threads"] for run in runs] == [1, 3]
for run in runs:
    assert [case["name"] for case in run["cases"]] == ["cull", "memory"]
    assert [check["name"] for check in run["checks"]] == ["few"]

cull = runs[-1]["cases"][0]
ratios = [theirs / ours for theirs, ours in zip(cull["rounds"]["arrays"], cull["rounds"]["weft"])]
assert len(ratios) == 3
assert abs(statistics.median(ratios) / cull["arrays"]["median"] - 1) < 1e-4
row = [line for line in table.splitlines() if line.startswith("| cull")][1]
assert abs(float(row.split("|")[9]) - cull["arrays"]["median"]) < 0.006
assert "3 threads" in table.splitlines()[-4]
assert ("cull" in labels) == (cull["best_peer"] is not None)

alone = cull["best_peer_on_one_thread"]
assert (alone is None) == (cull["best_peer"] is None)
if "entt" in cull["rounds"] and "flecs" not in cull["rounds"]:
    pairs = zip(cull["rounds"]["entt"], cull["rounds"]["weft_one_thread"])
    assert abs(statistics.median(theirs / ours for theirs, ours in pairs) / alone["median"] - 1) < 1e-4
