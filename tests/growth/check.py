#!/usr/bin/env python3
"""Usage: check.py PROGRAM [--all]. Grows each dimension of a world tenfold under each call, and checks
the instructions that the call takes and the bytes that it allocates. --all prints every figure."""

import collections
import os
import pathlib
import re
import subprocess
import sys
import tempfile

# For ten times the size. The first allows for a logarithm, and the second for n log n.
MOST_GROWTH = {"constant": 1.5, "linear": 15}
SLACK = {"instructions": 500, "bytes": 256}
# With its fast bins, malloc puts off merging small blocks, and charges that to whoever frees a large one.
ENVIRONMENT = os.environ | {"GLIBC_TUNABLES": "glibc.malloc.mxfast=0"}


def measure(program):
    with tempfile.TemporaryDirectory() as scratch:
        dumps = pathlib.Path(scratch, "dumps")
        subprocess.run(["valgrind", "--quiet", "--tool=callgrind", "--combine-dumps=yes",
                        f"--callgrind-out-file={dumps}", program, f"{scratch}/world"],
                       check=True, env=ENVIRONMENT)
        text = dumps.read_text()
    found = re.findall(r"^desc: Trigger: Client Request: ([^\n]*).*?^summary: (\d+)", text, re.M | re.S)
    sizes = collections.defaultdict(list)
    for label, instructions in found:
        dimension, _, call, growth, allocated = label.split("|")
        sizes[dimension, call, growth].append({"instructions": int(instructions), "bytes": int(allocated)})
    return sizes


def is_cliff(growth, unit, small, large):
    return large[unit] > MOST_GROWTH[growth] * small[unit] + SLACK[unit]


results = measure(sys.argv[1])
small, large = results["entities", "iterate", "linear"]
assert is_cliff("constant", "instructions", small, large), "the check does not see a pass grow with its entities"
small, large = results["entities", "building the scene", "linear"]
assert is_cliff("constant", "bytes", small, large), "the check does not see memory grow with the entities"

cliffs = 0
for (dimension, call, growth), (small, large) in results.items():
    for unit in SLACK:
        failed = is_cliff(growth, unit, small, large)
        cliffs += failed
        if failed or "--all" in sys.argv:
            print(f"{'CLIFF ' if failed else ''}{call}: {small[unit]} {unit}, and {large[unit]} with ten times the "
                  f"{dimension}; it should be {growth}")
print(f"{len(results)} pairs of a call and a dimension, {cliffs} cliffs")
sys.exit(1 if cliffs else 0)
