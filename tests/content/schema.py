#!/usr/bin/env python3
"""Usage: schema.py SCENE_TOOL. The schema and the reader of scenes must agree on what is right."""

import json
import pathlib
import re
import subprocess
import sys
import tempfile

import jsonschema


def printed(argument):
    return subprocess.run([sys.argv[1], argument], stdout=subprocess.PIPE, check=True).stdout


def reader_takes(scene):
    with tempfile.NamedTemporaryFile("w") as file:
        json.dump(scene, file)
        file.flush()
        return subprocess.run([sys.argv[1], file.name], capture_output=True).returncode == 0


def holding(**components):
    return {"entities": [{"components": components}]}


schema = json.loads(printed("schema"))
jsonschema.Draft7Validator.check_schema(schema)
validator = jsonschema.Draft7Validator(schema)
castle = (pathlib.Path(__file__).parent / "castle.json").read_text()

right = [json.loads(printed("sample")), json.loads(re.sub(r"//.*|/\*.*\*/", "", castle)), {"$schema": "x.json"},
         holding(numbers={"tiny": -128, "most": 2**64 - 1, "single": "nan", "code": "abcde", "temper": 7}),
         holding(baggage={"choice": {"text": "x"}, "doubt": [None], "stock": {"wood": 3}, "signs": [[1, "one"]]})]
wrong = [{"entity": []}, {"prefabs": {"a": {"prefab": "b"}}}, {"entities": [{"links": {"knows": [{}]}}]},
         holding(helth={}), holding(health={"mx": 1}), holding(health={"max": "1"}), holding(frozen={"a": 1}),
         holding(mood={"is": "clam"}), holding(numbers={"tiny": 128}), holding(numbers={"most": -1}),
         holding(numbers={"grid": [[1, 2]]}), holding(numbers={"code": "abcdef"}), holding(aim={"from": 3}),
         holding(baggage={"choice": {}}), holding(baggage={"tree": {"branches": [{"leaf": 0.5}]}}),
         holding(mana={"now": True})]
for scene in right:
    validator.validate(scene)
    assert reader_takes(scene), scene
for scene in wrong:
    assert not validator.is_valid(scene) and not reader_takes(scene), scene
print(f"Both take {len(right)} scenes, and refuse {len(wrong)}.")
