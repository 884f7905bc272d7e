#!/usr/bin/env python3
"""Usage: odd_names.py PROGRAM. Has Graphviz and a JSON parser read back awkward step names."""

import json
import subprocess
import sys
from xml.etree import ElementTree

NAMES = ['say "hi"', "ends in \\", r"\N \G \l", '"]; x -> y; //', "<b>&amp;</b>", "{a|b}", "é😀"]
LONG = "long" * 5000


def output_of(what):
    arguments = [sys.argv[1], what, *NAMES, LONG, "two\nlines", b"bad \xff"]
    return subprocess.run(arguments, stdout=subprocess.PIPE, check=True).stdout


svg = subprocess.run(["dot", "-Tsvg"], input=output_of("graph"), stdout=subprocess.PIPE, check=True)
drawing = ElementTree.fromstring(svg.stdout)
labels = [text.text for text in drawing.findall(".//{*}text")]
for name in [*NAMES, "two", "lines", "bad \ufffd"]:
    assert labels.count(name) == 2, name  # The system, and its group.
assert '"];<b>&amp;\\ (Value)' in labels
assert len(drawing.findall(".//{*}g[@class='node']")) == len(NAMES) + 5

events = json.loads(output_of("trace").decode())["traceEvents"]
slices = {event["name"]: event for event in events if event["ph"] == "X"}
assert set(slices) == {*NAMES, LONG, "two\nlines", "bad \ufffd", "left", "right", "end of frame",
                       "frame"}
assert slices["left"]["tid"] != slices["right"]["tid"]
tracks = {event["tid"]: event["args"]["name"] for event in events if event["name"] == "thread_name"}
assert sorted(tracks.values()) == ["main", "worker"] and tracks[slices["frame"]["tid"]] == "main"
