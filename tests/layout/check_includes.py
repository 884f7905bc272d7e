#!/usr/bin/env python3
"""Checks that includes point only down the layers, and that dependencies stay where they belong."""

import pathlib
import re
import sys

ROOT = pathlib.Path(__file__).resolve().parents[2]
LAYERS = ["support", "platform", "types", "storage", "exec", "staging", "sets", "frames", "pass", "observe", "change",
          "links", "commit", "world", "schedule", "sim", "dynamic", "json", "io", "mpi", "inspector"]
ROOMS = LAYERS[LAYERS.index("staging"):LAYERS.index("world")]
OPEN_TO_ROOMS = ["lib/world/core.hpp", "lib/world/guards.hpp"]  # Core holds the state of each room.
MODULES = LAYERS[LAYERS.index("schedule"):]
OUTSIDE_THEIR_FOLDERS = {"published": "schedule", "field": "sim", "series": "sim", "sweep": "sim",
                         "trajectory": "sim", "python": "schedule"}
OF_THE_CORE = ["include/weft/sim/rng.hpp",  # Any closure may take an Rng.
               "include/weft/dynamic/member.hpp"]  # The registry makes types of these.

# A dependency's headers, and the only files that may include them.
CONFINED = {
    "oneapi/|tbb/": "lib/exec/",
    "xxhash": "lib/io/",
    "cereal/": "include/weft/detail/io/",
    "nlohmann/": "lib/(json|inspector)/",
    "httplib": "lib/inspector/",
    "pybind11/": r"include/weft/python\.hpp",
    r"mpi\.h": "(lib|include/weft)/mpi/",
    "SDL|catch2/|CLI/": "nowhere",
    r"(?!oneapi/|xxhash|httplib|pybind11/|mpi\.h).*\.h$": "lib/platform/",
}

# The insides of a feature, and the only files that may name them. All others go through the
# operations of Table, Storage and LinkTables.
INSIDES = {
    "a page of a toggled component": (
        r"\b(?:Page|PageEntry|ToggledColumns?|ToggledEntry)\b|\w(?:\.|->)toggled\(\)(?:\.|->)(?:all|find|page)\b",
        r"lib/storage/|lib/change/(toggle_plan|replacement|transaction)\.|lib/pass/match_list\.cpp"
        r"|lib/io/(decoding|encoding|placement|state_parts)\.|lib/mpi/ghost_values\.cpp"
        r"|include/weft/detail/(directory|shortcut)\.hpp"),
    "a link table": (
        r"\b(?:LinkTable|LinkGraph|Adjacency)\b",
        r"lib/(storage|links)/|lib/change/(link_plan|one_row|replacement|upkeep)\.|lib/commit/references\."
        r"|lib/io/(decoding|encoding|links_part|outside|pack|state_parts|stored_relations)\."
        r"|lib/mpi/(crossings|departure|link_delivery|link_settling)\."),
    "a ghost": (
        r"\bGhost\b|\bis_read_only\b|\b(?:has_)?hidden\(",
        r"(lib|include/weft)/mpi/|include/weft/ghost\.hpp|lib/types/registry\.|lib/storage/(border|storage|table)\."
        r"|lib/pass/(pass_plan|query)\.cpp|lib/observe/|lib/change/(one_row|transaction|transaction_sets)\."
        r"|lib/links/(border_rules|cascade)\.cpp|lib/commit/command_fold\.cpp|lib/world/core\.cpp"
        r"|lib/schedule/bound_step\.cpp|lib/dynamic/type\.cpp|lib/io/outside\.cpp"),
    "the log of writes": (
        r"\bwrites_?(?:\.|->)record",
        r"lib/storage/|lib/pass/binding\.cpp|lib/commit/references\.cpp"),
}

# The marks of one compiler or system, and the only files that may hold them.
EXTENSION = r"\b__(?!VA_)\w+|\b(?:gnu|clang|msvc)::|#\s*pragma (?:GCC|clang|warning)|\b_MSC_VER\b|\b_WIN32\b"
PLATFORM_FILES = r"lib/platform/|include/weft/detail/(compiler|padding)\.hpp"


def level(path):
    """The core's public headers are level 0: they declare what all layers share."""
    if path.startswith("lib/"):
        return LAYERS.index(path.split("/")[1])
    first = path.removeprefix("include/weft/").removeprefix("detail/").split("/")[0].removesuffix(".hpp")
    first = OUTSIDE_THEIR_FOLDERS.get(first, first)
    return LAYERS.index(first) if first in MODULES and path not in OF_THE_CORE else 0


def problems(path, text):
    for quote, name in re.findall(r'^#\s*include ([<"])(.*)[>"]', text, re.M):
        target = "lib/" + name if quote == '"' else "include/" + name if name.startswith("weft/") else None
        if target is None:
            for pattern, home in CONFINED.items():
                if re.match(pattern, name) and not re.match(home, path):
                    yield f"{name} belongs in {home}"
        elif quote == '"' and path.startswith("include/"):
            yield f"a public header includes {name}"
        elif quote == '"' and path.startswith("lib/inspector/"):
            if not name.startswith("inspector/") and not name.endswith(".inc"):
                yield f"the inspector is a client of the public interface, but includes {name}"
        elif name == "change/write_key.hpp" and not re.fullmatch(r"lib/change/\w+\.cpp", path):
            yield "only the sources of lib/change may change the storage"
        elif level(target) > level(path) and not (target in OPEN_TO_ROOMS and path.split("/")[1] in ROOMS):
            yield f"{name} is of a higher layer"
    if re.search(r"const_cast<[^>]*(Storage|Table|EntityIndex)", text):
        yield "only the sources of lib/change may change the storage"
    code = re.sub("//.*", "", text)
    if not re.match(PLATFORM_FILES, path):
        for word in re.findall(EXTENSION, code):
            yield f"'{word}' is not standard C++, and belongs in lib/platform or detail/compiler.hpp"
    for feature, (pattern, homes) in INSIDES.items():
        if re.search(pattern, code) and not re.match(homes, path):
            yield f"it names {feature}, but is not among the files that may"
    if path.startswith("include/"):
        for word in re.findall(r"\b(?:emit|slots|signals|foreach|forever)\b", code):
            yield f"Qt defines '{word}' as a macro"


planted = [
    ("lib/storage/a.cpp", '#include "world/core.hpp"'),
    ("lib/change/a.cpp", '#include "commit/commit.hpp"'),
    ("lib/commit/a.cpp", '#include "change/write_key.hpp"'),
    ("lib/change/a.hpp", '#include "change/write_key.hpp"'),
    ("lib/world/a.cpp", "#include <weft/sim/grid.hpp>"),
    ("include/weft/world.hpp", "#include <weft/detail/mpi/wire.hpp>"),
    ("include/weft/world.hpp", '#include "support/containers.hpp"'),
    ("lib/world/a.cpp", "#include <oneapi/tbb/task_group.h>"),
    ("include/weft/world.hpp", "int slots;"),
    ("lib/io/a.cpp", "const_cast<Table&>(table).clear();"),
    ("lib/schedule/a.cpp", "const Page* page = nullptr;"),
    ("lib/schedule/a.cpp", "const LinkTable* links = nullptr;"),
    ("lib/sim/a.cpp", "return table.is_read_only();"),
    ("lib/change/a.cpp", "storage.writes.record(table, row, 1);"),
    ("lib/io/a.cpp", "#include <unistd.h>"),
    ("lib/inspector/a.cpp", '#include "world/core.hpp"'),
    ("lib/sim/a.cpp", "__builtin_prefetch(next);"),
    ("include/weft/world.hpp", "[[gnu::cold]] void fail();"),
]
assert all(list(problems(*fault)) for fault in planted), "the check misses a planted fault"

files = [file for folder in ("include", "lib") for file in (ROOT / folder).rglob("*.[ch]pp")]
found = [f"{file}: {problem}" for file in files for problem in problems(str(file.relative_to(ROOT)), file.read_text())]
print("\n".join(found) or f"The includes of {len(files)} files are in order.")
sys.exit(1 if found or not files else 0)
