#!/usr/bin/env python3
"""Times the Python package beside bare NumPy. A ratio is Weft's time over the yardstick's.

It needs the package and the tests' model on PYTHONPATH: <build>/python and <build>/tests/python.
"""

import statistics
import time
from typing import Any, Callable

import numpy as np

import model
import weft

ENTITIES = 1_000_000
ROUNDS = 21


def compare(what: str, ours: Callable[[], Any], theirs: Callable[[], Any]) -> None:
    times: tuple[list[float], list[float]] = [], []
    for _ in range(ROUNDS):
        for action, own in zip((ours, theirs), times):
            start = time.perf_counter()
            result = action()
            own.append(time.perf_counter() - start)
            del result  # Freeing it is no part of the call.
    first, second = (1e3 * statistics.median(own[1:]) for own in times)
    print(f"  {what:<32} {first:8.3f} ms   against {second:8.3f} ms   ratio {first / second:.2f}")


def time_records(members: int) -> None:
    dtype = np.dtype([(f"m{i}", "f4") for i in range(members)])
    records = np.ones(ENTITIES, dtype)
    builder = weft.Builder().component("unit", dtype)
    world = builder.build()
    world.spawn(unit=records)

    def rule(units: Any) -> None:
        units["m0"] += 0.5 * units["m1"]

    def rule_over_columns() -> None:
        with world.columns(write="unit") as tables:
            for table in tables:
                rule(table["unit"])

    def spawn() -> Any:
        fresh = builder.build()
        return fresh, fresh.spawn(unit=records)

    print(f"{ENTITIES:,} entities of {dtype.itemsize} bytes")
    compare("a rule, against bare arrays", rule_over_columns, lambda: rule(records))
    for name, copy in ("records.copy()", records.copy), ("a copy of bytes", records.view("u1").copy):
        compare(f"spawn, against {name}", spawn, copy)
        compare(f"to_pandas, against {name}", lambda: world.to_pandas("unit"), copy)


def time_frames(frames: int = 100_000) -> None:
    world, _, move = model.make()
    world.spawn("pos")
    added = []
    for _ in range(ROUNDS):
        start = time.perf_counter()
        for _ in range(frames):
            move.run(1.0)
        added.append((time.perf_counter() - start - model.seconds_for_frames(frames)) / frames)
    print(f"A call of Schedule.run adds {1e6 * statistics.median(added):.2f} us to a frame")


time_records(2)
time_records(8)
time_frames()
