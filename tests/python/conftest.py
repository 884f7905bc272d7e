import pytest

import weft


@pytest.fixture
def world():
    return (weft.Builder()
            .component("pos", [("x", "f4"), ("y", "f4")])
            .component("person", [("age", "u1"), ("state", weft.enum("well", "ill")), ("name", "S4"), ("id", "i8")])
            .component("body", [("at", "f8", (2, 2)), ("limb", [("size", "i2"), ("on", "?")]), ("owner", "entity")])
            .component("sick")
            .component("fever", [("degrees", "f4")], toggled=True)
            .relation("knows", [("weight", "f4")])
            .relation("near", symmetric=True)
            .relation("inside", exclusive=True, acyclic=True)
            .build())
