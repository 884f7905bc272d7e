"""GDB printers for weft::Entity, Key and IdSet. Load them with: source weft_gdb.py

They only read memory, so they work on core files too.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator

import gdb
import gdb.printing

PROVISIONAL = 1 << 63


def elements(vector: gdb.Value) -> list[gdb.Value]:
    storage = vector["_M_impl"]
    start = storage["_M_start"]
    return [start + i for i in range(int(storage["_M_finish"] - start))]


def set_bits(words: gdb.Value) -> Iterator[int]:
    array = words["_M_elems"]
    for i in range(array.type.sizeof // 8):
        word = int(array[i])
        yield from (64 * i + bit for bit in range(64) if word >> bit & 1)


def reinterpret(value: gdb.Value, type_name: str) -> gdb.Value:
    """Reads the first bytes of a wrapper, such as an atomic or a smart pointer."""
    return value.address.cast(gdb.lookup_type(type_name).pointer()).dereference()


class EntityPrinter:
    def __init__(self, value: gdb.Value) -> None:
        self.bits = int(value["bits_"])

    def to_string(self) -> str:
        if self.bits & PROVISIONAL:
            return f"provisional {self.bits - PROVISIONAL}"
        return f"{self.bits & 0xFFFFFFFF}v{self.bits >> 32}" if self.bits else "null"


class KeyPrinter:
    def __init__(self, value: gdb.Value) -> None:
        self.words = value["mask_"]["words_"]

    def to_string(self) -> str:
        return "Key{" + ", ".join(map(str, set_bits(self.words))) + "}"


class IdSetPrinter:
    """A set holds the rows of its members, and the handles of those that have moved or died."""

    def __init__(self, value: gdb.Value) -> None:
        self.state = value["state_"]["state_"]
        self.problem: str | None = None
        self.size: int | None = 0
        if self.state:
            try:
                self.read_state()
            except gdb.error as error:
                self.problem = f"cannot be read: {error}"

    def read_state(self) -> None:
        fate = int(reinterpret(self.state["fate_"], "unsigned char"))
        self.world = self.state["owner_"]["_M_ptr"]["world_"]
        self.resolved = bool(reinterpret(self.state["resolved_"], "unsigned char"))
        if fate != 0:
            self.problem = "whose world is gone" if fate == 1 else "from before a restore or load"
        elif self.resolved:
            self.size = int(self.state["rows_"]["size_"])
        else:
            self.size = None  # Counting would take long in a large set.

    def by_rows(self) -> Iterator[gdb.Value]:
        tables = self.world["storage_"]["tables"]["all_"]["_M_impl"]["_M_start"]
        handle = gdb.lookup_type("weft::Entity").pointer()
        for block in elements(self.state["rows_"]["blocks_"]):
            memory = tables[int(block["first"]["table"])]["memory_"]["data_"]
            handles = next(iter(gdb.default_visualizer(memory).children()))[1].cast(handle)
            yield from (handles[int(block["first"]["row"]) + bit] for bit in set_bits(block["words"]))

    def by_handles(self) -> Iterator[gdb.Value]:
        entries = self.world["storage_"]["entities"]["slots_"]["entries"]["_M_impl"]
        handles = self.state["displaced_"]["_M_impl"]
        for i in range(int(handles["_M_finish"] - handles["_M_start"])):
            bits = int(handles["_M_start"][i]["bits_"])
            entry = entries["_M_start"] + (bits & 0xFFFFFFFF)
            if entry < entries["_M_finish"] and int(entry["generation"]) == bits >> 32:
                if int(entry["location"]["table"]) != 0xFFFFFFFF:
                    yield handles["_M_start"][i]

    def to_string(self) -> str:
        if self.problem:
            return "IdSet " + self.problem
        return "IdSet" if self.size is None else f"IdSet of {self.size}"

    def children(self) -> Iterator[tuple[str, gdb.Value]]:
        if self.size != 0:
            for i, entity in enumerate(itertools.chain(self.by_rows(), [] if self.resolved else self.by_handles())):
                yield f"[{i}]", entity

    def display_hint(self) -> str:
        return "array"


printers = gdb.printing.RegexpCollectionPrettyPrinter("weft")
for name, printer in ("Entity", EntityPrinter), ("Key", KeyPrinter), ("IdSet", IdSetPrinter):
    printers.add_printer(name, f"^weft::{name}$", printer)
gdb.printing.register_pretty_printer(gdb.current_objfile(), printers, replace=True)
