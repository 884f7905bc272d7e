import pathlib
import shutil

import numpy as np
import pandas
import pytest

import weft

RELEASED = pathlib.Path(__file__).parents[1] / "io" / "released"


def people(**changes):
    return {"age": [30, 40, 50], "state": ["well", "ill", "well"], "name": ["Ann", "Bo", "Zoë"], "id": 7, **changes}


def test_columns_go_by_name(world):
    handles = world.spawn(pos=pandas.DataFrame({"y": [1, 2], "x": [0.5, 1.5]}))
    more = world.spawn("sick", pos=np.array([(3, 2.5)], [("y", ">i2"), ("x", "f8")]))
    assert world["pos"].tolist() == [(0.5, 1), (1.5, 2), (2.5, 3)]
    assert world.handles("pos").tolist() == [*handles, *more]
    assert world.handles("pos", without="sick").tolist() == handles.tolist()
    assert world.column("pos", handles[::-1])["y"].tolist() == [2, 1]
    assert len(world.spawn(5, "sick", pos={"x": 1, "y": 2})) == 5
    assert len(world.spawn(pos=world["pos"][::2])) == 4
    assert len(world.spawn(pos=world["pos"][:0])) == 0
    assert "pos(x, y): 12" in repr(world)


def test_attach_detach_and_remove(world):
    handles = world.spawn(pos={"x": np.arange(5), "y": 0})
    world.attach(handles[:3], "sick")
    world.attach(handles[[4, 0]], fever=[39, 40], pos={"x": -1, "y": [8, 9]})
    assert world.to_pandas("pos", "fever").loc[handles[0]].tolist() == [-1, 9, 40]
    world.detach(handles, "fever")
    assert world.remove(handles[[1, 1, 3]]) == 2
    assert (len(world), world.count("sick"), world.count("fever")) == (3, 2, 0)
    before = world.hash()
    with pytest.raises(weft.Error, match="row 1 .*no living"):
        world.attach(handles[:2], fever=[1, 2])
    with pytest.raises(weft.Error, match="is a mask"):
        world.remove(handles > 0)
    with pytest.raises(weft.Error, match="numbers of rows differ"):
        world.attach(handles[[0, 2]], fever=[1])
    with pytest.raises(ValueError, match="read-only"):
        world["pos"]["x"] += 1
    assert world.hash() == before


def test_values_that_are_indexed_by_handle_go_to_those_entities(world):
    handles = world.spawn(pos={"x": [3, 1, 2], "y": 0})
    frame = world.to_pandas("pos").sort_values("pos.x")
    world.attach(handles, frame, fever=frame["pos.x"] + 30)
    world.attach(handles[:2], pos={"x": frame["pos.x"], "y": pandas.Series([8, 9], index=[1, 0])})
    assert world.to_pandas("pos", "fever").loc[handles].to_numpy().tolist() == [[3, 8, 33], [1, 9, 31], [2, 0, 32]]
    with pytest.raises(weft.Error, match="indexed by handle"):
        world.attach(handles[:2], frame[:2])
    others = world.spawn(3)
    world.attach(others, frame)
    assert world.column("pos", others)["x"].tolist() == [1, 2, 3]


def test_what_is_no_handle_or_name_is_refused(world):
    handles = world.spawn(4, "sick")
    for call, message in [(lambda: world.remove(np.arange(3)), "row numbers"),
                          (lambda: world.detach([1], "sick"), "row numbers"),
                          (lambda: world.unlink("near", [(0, 1)]), "row numbers"),
                          (lambda: world.remove(world.to_pandas("sick")), "give its index"),
                          (lambda: world.link("near", (handles[:2], handles[2:])), "for two columns"),
                          (lambda: world.to_pandas(["sick"]), "argument of its own"),
                          (lambda: world.columns("pos", write=True).__enter__(), "list of names"),
                          (lambda: weft.Schedule(world), "comes from a C")]:
        with pytest.raises(weft.Error, match=message):
            call()


def test_an_enumeration_takes_its_names_in_numpy(world, tmp_path):
    world.spawn(person=people())
    with world.columns(write="person") as (table,):
        person = table["person"]
        assert np.sum(person["state"] == "well") == 2
        person["state"] = np.where(person["age"] > 30, "ill", "well")
        person["state"][person["age"] == 30] = "ill"
        person["state"][2] = 0
        person["age"] += 1
        with pytest.raises(weft.Error, match="no enumerator 'dead'"):
            np.sum(person["state"] == "dead")
    world.save(tmp_path / "end.weft")
    for person in world["person"], weft.load(tmp_path / "end.weft")["person"]:
        assert person[person["state"] != "well"]["age"].tolist() == [31, 41]
        assert np.isin(person[1:]["state"], ["ill"]).tolist() == [True, False]
        assert person["state"].tolist() == [1, 1, 0] and isinstance(person["state"].max(), np.uint8)


@pytest.mark.parametrize("changes, message", [
    ({"age": [1, np.nan, 3]}, "'person.age', row 1: nan is no whole number"),
    ({"age": np.array([1, np.nan, 3])}, "'person.age', row 1: nan is no whole number"),
    ({"age": np.array([1, 2, 0.5])}, "'person.age', row 2: 0.5 is no whole number"),
    ({"age": [1, 2, float("inf")]}, "'person.age', row 2: inf is no whole number"),
    ({"age": np.array([256, 2, 3])}, "'person.age', row 0: 256 does not fit uint8"),
    ({"age": np.array([1, -1, 3], "i1")}, "'person.age', row 1: -1 does not fit"),
    ({"age": [1, "2", 3]}, "'person.age', row 1: '2' is no whole number"),
    ({"age": pandas.array([1, None, 3], "Int64")}, "'person.age', row 1: the value is missing"),
    ({"age": np.ma.array([1, 2, 3], mask=[0, 0, 1])}, "'person.age', row 2: the value is missing"),
    ({"age": pandas.Series([1, 2, 300], index=[7, 8, 9])}, r"row 2 \(labelled 9\)"),
    ({"age": np.array([1, 2, 3], "M8[ns]")}, "holds times"),
    ({"id": np.array([1, 2, 2**63], "u8")}, "'person.id', row 2: 9223372036854775808 does not fit"),
    ({"id": np.array([1, 2, 2.0**63])}, "'person.id', row 2: .* does not fit"),
    ({"state": ["well", "dead", "ill"]}, "'person.state', row 1: 'dead' is none of well, ill"),
    ({"state": pandas.Categorical(["well", None, "ill"])}, "'person.state', row 1: the value is missing"),
    ({"name": ["Ann", "Chloë", "Bo"]}, "'person.name', row 1: 'Chloë' is longer than 4 bytes"),
    ({"height": [1, 2, 3]}, "no member for the column 'height'"),
    ({"age": [1, 2]}, "differ in length"),
])
def test_a_value_that_does_not_fit_adds_nothing(world, changes, message):
    before = world.hash()
    with pytest.raises(weft.Error, match=message):
        world.spawn(pos={"x": 0, "y": 0}, person=people(**changes))
    assert world.hash() == before


def test_other_mistakes(world):
    for given, message in [({"pos": {"x": [1]}}, "'pos.y' is missing"), ({"post": {}}, "no component 'post'"),
                           ({"pos": {"x": [0, 1e300], "y": 0}}, "'pos.x', row 1: 1e.300 does not fit float32"),
                           ({"pos": np.zeros((2, 2))}, "go by name"), ({"sick": [1]}, "is a tag"),
                           ({"pos": pandas.DataFrame([[1, 2, 3]], columns=["x", "y", "x"])}, "there twice")]:
        with pytest.raises(weft.Error, match=message):
            world.spawn(**given)
    with pytest.raises(weft.Error, match="at most"):
        world.spawn(10**30)
    with pytest.raises(weft.Error, match="cannot be"):
        weft.Builder().component("name", [("text", "U8")])
    assert len(world) == 0


def test_nullable_and_categorical_columns(world):
    frame = pandas.DataFrame(people(id=pandas.array([2**62 + 1, 2, 3], "Int64"), age=pandas.Categorical([5, 6, 5])))
    frame["state"] = pandas.Categorical(frame["state"], categories=["ill", "well"])
    frame["name"] = frame["name"].astype("string")
    world.spawn(person=frame, pos={"x": pandas.array([1.5, None, 2], "Float64"), "y": 0})
    back = world.to_pandas("person", "pos")
    assert back["person.id"].tolist() == [2**62 + 1, 2, 3] and back["person.age"].tolist() == [5, 6, 5]
    assert back["person.state"].tolist() == ["well", "ill", "well"] and back["person.name"].tolist()[2] == "Zoë"
    assert back["pos.x"].isna().tolist() == [False, True, False]


def test_a_frame_goes_out_and_in_and_through_a_file(world, tmp_path):
    first = world.spawn(person=people())
    at = np.arange(12.0).reshape(3, 2, 2)
    world.attach(first, "sick", body={"at": at, "limb": {"size": [1, 2, 3], "on": True}, "owner": first[::-1]})
    frame = world.to_pandas("person", "body", "sick")
    assert frame["body.at[1][0]"].tolist() == [2, 6, 10] and frame.index.tolist() == first.tolist()

    second = world.spawn(frame)
    assert world.column("body", second).tobytes() == world.column("body", first).tobytes()
    world.link("knows", [first[:2]], {"weight": [0.5]})
    world.save(tmp_path / "end.weft")
    saved = weft.load(tmp_path / "end.weft")
    pandas.testing.assert_frame_equal(saved.to_pandas("person", "body", "sick"), frame)
    pandas.testing.assert_frame_equal(saved.links_to_pandas("knows"), world.links_to_pandas("knows"))
    assert list(saved.to_pandas("pos").columns) == ["pos.x", "pos.y"]

    before = world.hash()
    world.remove(first)
    world.load(tmp_path / "end.weft")
    assert world.hash() == before


def test_relations(world):
    a, b, c = world.spawn(3).tolist()
    world.link("knows", pandas.DataFrame({"weight": [0.5, 2], "source": [a, b], "target": [b, c]}))
    assert world.links("knows").tolist() == [[a, b], [b, c]]
    assert world.link_values("knows")["weight"].tolist() == [0.5, 2]
    world.unlink("knows", world.links_to_pandas("knows")[:1])
    assert world.links("knows").tolist() == [[b, c]]
    world.link("near", np.array([[b, a], [a, b]]))
    assert world.links_to_pandas("near").to_numpy().tolist() == [[a, b]]

    world.link("inside", [(a, c)])
    with pytest.raises(weft.Error, match="row 2: .*cycle"):
        world.link("inside", [(a, b), (b, c), (c, a)])
    assert world.links("inside").tolist() == [[a, c]]
    with pytest.raises(weft.Error, match="row 1 has the handle 5,"):
        world.link("near", [(a, c), (a, 5)])
    with pytest.raises(weft.Error, match="'knows.weight' is missing"):
        world.link("knows", pandas.DataFrame({"source": [a], "target": [b]}))
    assert len(world.links("near")) == 1


def test_the_newest_whole_checkpoint_of_a_folder(tmp_path):
    assert weft.load(RELEASED / "ranks-2").column("coins", "i8").sum() == 1090
    for number, ranks in (1, [0, 1]), (2, [0, 1]), (3, [1]):
        for rank in ranks:
            part = weft.Builder().component("n", [("value", "i4")]).build()
            part.spawn(n=[10 * number + rank] * rank)
            part.save(tmp_path / f"rank-{rank}-of-2.{number}.weft")
    checkpoint = weft.load(tmp_path)
    assert checkpoint["n"]["value"].tolist() == [21] and checkpoint.to_pandas("n").loc[1]["n.value"].tolist() == [21]
    shutil.rmtree(tmp_path)
    tmp_path.mkdir()
    with pytest.raises(weft.Error, match="no checkpoint"):
        weft.load(tmp_path)
