import gc
import json
import subprocess
import sys
import urllib.request

import numpy as np
import pytest

import model
import weft


def test_python_sets_a_model_up_runs_it_and_reads_it():
    world, frame, move = model.make()
    handles = world.spawn("pos", mass=[1.5, 2.5])
    assert world["pos"]["drift"].tolist() == [[1, 2], [1, 2]] and world["mass"].tolist() == [1.5, 2.5]
    assert world.resource("seen")["added"] == 2
    world.set_resource("rules", speed=3, limits=[4, 5])
    with pytest.raises(weft.Error, match="'rules.fail_at', row 0: 200 does not fit"):
        world.set_resource("rules", speed=9, fail_at=200)
    assert world.resource("rules")["limits"].tolist() == [4, 5] and world.resource("rules")["fail_at"] == -1
    move.run(0.5, frames=4)
    assert world.to_pandas("pos", "mass").loc[handles[1]].tolist() == [6, 1, 2, 2.5]
    assert repr(move) == "<weft.Schedule 'move': move>"

    del world, frame
    gc.collect()
    move.run()
    assert move.world["pos"]["x"].tolist() == [9, 9]


def test_a_system_sees_what_a_block_has_written():
    world, frame, _ = model.make()
    world.spawn(3, "pos")
    frame.run(frames=2)
    with world.columns("pos"):
        pass
    frame.run()
    assert world.resource("seen")["changed"] == 3
    with world.columns(write="pos") as (table,):
        table["pos"]["x"] = 1
    frame.run()
    assert world.resource("seen")["changed"] == 6


def test_strings_and_containers():
    world, _, _ = model.make()
    first, = world.spawn("name")
    names = {"text": ["Zoë", ""], "mood": ["angry", "calm"], "friend_of": [first, 0], "scores": [[1, 2], np.arange(1)],
             "weight": [np.nan, 0.1]}
    world.spawn(name=names)
    frame = world.to_pandas("name")
    assert frame["name.text"].tolist() == ["nobody", "Zoë", ""] and frame["name.scores"].tolist() == [[], [1, 2], [0]]
    assert frame["name.friend_of"].tolist() == [0, first, 0] and frame["name.mood"].tolist()[1] == "angry"
    assert np.isnan(world["name"]["weight"][1]) and world["name"]["weight"][2] == np.float32(0.1)
    assert world.column("name", world.spawn(frame))["text"].tolist() == ["nobody", "Zoë", ""]
    with pytest.raises(weft.Error, match="name, row 1: .*scores"):
        world.spawn(name={**names, "scores": [[1], [0.5]]})
    with pytest.raises(weft.Error, match="has no view"):
        world.columns("name").__enter__()
    assert len(world) == 6


def test_agents_enter_and_move_in_a_live_space():
    world = model.make_meadow()
    agents = world.spawn({"meadow.place.at.x": [0, 1], "meadow.place.at.y": 1})
    world.attach(agents[:1], {"meadow.place.at.x": 2, "meadow.place.at.y": 0})
    assert world["meadow.place"]["at"].tolist() == [(2, 0), (1, 1)]
    assert world["meadow.place"]["agent"].tolist() == agents.tolist()
    with pytest.raises(weft.Error, match="move agents with attach"):
        world.columns(write="meadow.place").__enter__()


def test_fields(tmp_path):
    world = model.make_meadow()
    world.set_field("grass", np.arange(6).reshape(2, 3))
    world.set_field("moods", [["calm"], ["angry"]])
    world.save(tmp_path / "meadow.weft")
    for source in world, weft.load(tmp_path / "meadow.weft"):
        assert source.field("grass").tolist() == [[0, 1, 2], [3, 4, 5]] and source.field("grass").dtype == "f4"
        assert (source.field("moods") == "angry").tolist() == [[False], [True]]
    with pytest.raises(weft.Error, match=r"has the shape \(2, 3\)"):
        world.set_field("grass", np.zeros((3, 2)))
    with pytest.raises(weft.Error, match="no Field"):
        world.field("meadow")
    world.set_field("grass", 0.5)
    assert world.field("grass").sum() == 3


def test_an_exception_of_a_step_reaches_python():
    world, frame, _ = model.make()
    world.set_resource("rules", {"fail_at": 2})
    with pytest.raises(weft.Error, match="number of frames"):
        frame.run(frames=2.0)
    with pytest.raises(RuntimeError, match="as planned"):
        frame.run(frames=5)
    with pytest.raises(weft.Error, match="dt of 0 or more"):
        frame.run(-1)
    frame.run()
    assert world.resource("weft.time")["tick"] == 3


def run_script(text):
    return subprocess.run([sys.executable, "-c", text], capture_output=True, text=True, timeout=300, check=False)


def test_ctrl_c_ends_a_run():
    result = run_script("""
import signal, model
world, frame, move = model.make()
signal.signal(signal.SIGALRM, signal.default_int_handler)
try:
    signal.setitimer(signal.ITIMER_REAL, 0.2)
    move.run(frames=10**15)
except KeyboardInterrupt:
    print(len(world.spawn(2)))
""")
    assert (result.returncode, result.stdout) == (0, "2\n"), result.stderr


def test_the_interpreter_may_end_while_a_thread_runs_frames():
    result = run_script("""
import threading, model
world, frame, move = model.make()
has_run = threading.Event()
def run():
    while True:
        move.run(frames=10)
        has_run.set()
threading.Thread(target=run, daemon=True).start()
has_run.wait()
""")
    assert (result.returncode, result.stderr) == (0, "")


def test_the_inspector_answers_between_calls():
    world, _, _ = model.make()
    world.spawn(mass=[1.0, 2.0, 3.0])
    url = world.inspect().replace("/?", "/api/entities?filter=mass%3E1&")
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    assert json.load(opener.open(url))["total"] == 2
