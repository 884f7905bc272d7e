#!/usr/bin/env python3
"""Usage: programs.py BIN_DIR. Checks weft-inspect, and --inspect on each example."""

import json
import pathlib
import re
import subprocess
import sys
import tempfile
import urllib.parse
import urllib.request

BIN = pathlib.Path(sys.argv[1])
OPENER = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def run(program, *arguments):
    return subprocess.run([BIN / program, *map(str, arguments)], capture_output=True, text=True, check=False)


def start(program, *arguments):
    process = subprocess.Popen([BIN / program, *map(str, arguments)], stdout=subprocess.PIPE, text=True)
    origin, token = re.fullmatch(r"inspector=(http://127\.0\.0\.1:\d+)/\?token=(\w{32})\n",
                                 process.stdout.readline()).groups()

    def ask(name, body=None):
        request = urllib.request.Request(f"{origin}/api/{name}", body, {"Authorization": f"Bearer {token}"})
        return json.load(OPENER.open(request))

    return process, ask


def check_files(folder):
    assert run("weft-test-inspector-host", 10, folder).returncode == 0
    before, after = folder / "before.weft", folder / "after.weft"
    scene = json.loads(run("weft-inspect", "--json", before).stdout)
    first, = [entity["components"] for entity in scene["entities"] if "name" in entity["components"]]
    assert len(scene["entities"]) == 10
    assert first["name"]["stock"] == {"bread": 1, "wine": 2} and first["secret"] == [7, 0, 0, 0], first

    same = run("weft-inspect", "--diff", before, before)
    assert (same.returncode, same.stdout) == (0, "")
    other = run("weft-inspect", "--diff", before, after)
    assert other.returncode == 1
    assert {"0v1 health.now: 1 -> 0", "0v1 pos.x: 0.0 -> 0.5"} <= set(other.stdout.splitlines()), other.stdout

    (folder / "short.weft").write_bytes(before.read_bytes()[:-9])
    for arguments, cause in [(["--json", folder / "short.weft"], "truncated"), ([folder / "none"], "none"),
                             (["--diff", before], "two"), (["--json", __file__], "not in Weft's format")]:
        refused = run("weft-inspect", *arguments)
        assert refused.returncode == 2 and cause in refused.stderr, refused

    process, ask = start("weft-inspect", after)
    try:
        assert ask("entities?filter=health.now%3C1")["total"] == 1
        assert ask("resource?name=weather")["value"] == {"wind": 0.5}
        assert ask("status")["read_only"]
    finally:
        process.kill()


def check_example(*command):
    def last_hash(output):
        return re.findall(r"hash=\w+", output)[-1]

    plain = last_hash(run(*command).stdout)
    shown = run(*command, "--inspect").stdout
    assert shown.startswith("inspector=http://") and last_hash(shown) == plain, shown

    process, ask = start(*command, "--inspect-paused")
    try:
        for pace in "pause", "frame", "step":
            ask(pace, b"")
            while ask("status")["state"] != "paused":
                pass
            assert not ask("history")["problem"]
            for entity in ask("entities?limit=3")["entities"]:
                assert ask(f"entity?id={entity['id']}")["components"]
        assert ask(f"tables?frame={ask('history')['last']}")["entities"] > 0
        for resource in ask("types")["resources"]:
            ask("resource?name=" + urllib.parse.quote(resource["label"]))
        try:
            ask("resume", b"")
        except ConnectionError:  # It may end before it has replied.
            pass
        assert last_hash(process.communicate()[0]) == plain, command
    finally:
        process.kill()


with tempfile.TemporaryDirectory() as temporary:
    check_files(pathlib.Path(temporary))
check_example("weft-balls", "--headless", "--frames", 20, "--dividing", 5)
check_example("weft-lockstep", "--headless", "--units", 100, "--ticks", 20)
check_example("weft-life", "--generations", 20)
check_example("weft-melt", "--cells", 5, "--steps", 10)
check_example("weft-epidemic", "--people", 2000)
check_example("weft-contacts", "--people", 2000)
check_example("weft-wolves", "--size", 30, "--steps", 10)
check_example("weft-flock", "--headless", "--birds", 200, "--steps", 10)
check_example("weft-ants", "--headless", "--size", 32, "--ants", 100, "--steps", 10)
