import concurrent.futures
import gc

import numpy as np
import pytest

import weft


@pytest.fixture
def handles(world):
    own = world.spawn(pos={"x": np.arange(5000), "y": 0})
    world.attach(own[:10], "sick")
    return own


def test_a_rule_writes_whole_tables(world, handles):
    with world.columns("pos", write=["pos"], without=["sick"]) as tables:
        assert [len(table) for table in tables] == [4990]
        for table in tables:
            table["pos"]["x"] += 1
    assert world.column("pos", handles)["x"].tolist() == [*range(10), *range(11, 5001)]
    with world.columns("pos", "sick") as (table,):
        assert sorted(table.handles) == sorted(handles[:10])
        with pytest.raises(ValueError, match="read-only"):
            table["pos"]["x"] = 0


def test_a_rule_over_toggled_components(world, handles):
    world.attach(handles[::3], fever={"degrees": 38})
    with world.columns(write=["fever", "pos"], without="sick") as (table,):
        table["fever"]["degrees"] += table["pos"]["x"]
        table["pos"]["y"] = 1
    assert world.column("fever", handles[::3])["degrees"].tolist() == [38] * 4 + list(range(50, 5038, 3))
    assert world["pos"]["y"].sum() == len(table)


def test_a_view_that_is_kept_never_dangles():
    world = weft.Builder().component("pos", [("x", "f8")]).build()
    world.spawn(pos=np.arange(1_000_000))
    with world.columns(write="pos") as (table,):
        whole, kept, own = table["pos"], table["pos"]["x"][::2], table.handles
    with pytest.raises(weft.Error, match="has ended"):
        table["pos"]
    assert not whole.flags.writeable
    world.spawn(pos=np.zeros(3_000_000))
    del world, table, whole
    gc.collect()
    assert kept[-1] == 999_998 and own[-1] == 2**32 + 999_999
    kept[:] = 0


def test_a_call_or_an_exception_inside_a_block(world, handles):
    with pytest.raises(KeyError):
        with world.columns(write="pos") as tables:
            tables[0]["pos"]["y"] = 5
            for call in lambda: world.spawn(1), lambda: world["pos"], world.hash, world.columns("pos").__enter__:
                with pytest.raises(weft.Error, match="inside its own 'columns' block"):
                    call()
            assert len(world) == 5000 and "5,000" in repr(world)
            raise KeyError()
    assert world["pos"]["y"].sum() == 5 * len(tables[0])


def test_a_block_that_waits_for_another_thread(world, handles):
    with concurrent.futures.ThreadPoolExecutor(1) as pool:
        with world.columns("pos"):
            with pytest.raises(weft.Error, match="another thread"):
                pool.submit(world.spawn, 1).result()


def test_a_block_may_end_on_another_thread_or_never(world, handles):
    def blocks():
        with world.columns("pos"):
            yield

    with concurrent.futures.ThreadPoolExecutor(1) as pool:
        opened = blocks()
        pool.submit(next, opened).result()
    assert list(opened) == []
    next(blocks())
    gc.collect()
    assert len(world.spawn(1)) == 1


def test_threads_take_turns(world, handles):
    def work(_):
        for _ in range(50):
            with world.columns(write="pos", without="sick") as tables:
                for table in tables:
                    table["pos"]["y"] += 1
            world.remove(world.spawn("sick", pos={"x": np.zeros(100), "y": 0}))

    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))
    assert set(world.column("pos", handles[10:])["y"]) == {200} and len(world) == 5000
