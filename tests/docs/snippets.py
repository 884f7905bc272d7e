#!/usr/bin/env python3
"""Takes the code out of the manual.

snippets.py block PAGE LANGUAGE NUMBER   prints one block, counted from 0
snippets.py join PAGE FILE               writes a page's C++ blocks as one program
snippets.py examples PAGE                lists the numbers of the C++ blocks that are examples
snippets.py prints PAGE NUMBER PROGRAM   checks that a program prints what that example should
snippets.py check PAGE COMPILER...       compiles the other C++ blocks, and checks the page's links

A block with a main is a program, and an example if a text block with its output follows. Any other
is the body of a function, and sees what context/PAGE.hpp declares, or else context/common.hpp.
"""

import pathlib
import re
import subprocess
import sys
import tempfile

CONTEXT = pathlib.Path(__file__).parent / "context"


def blocks(page, language):
    """Each block's first line number, and its text."""
    text = page.read_text()
    for found in re.finditer(rf"^```{language}\n(.*?)^```$", text, re.M | re.S):
        yield text.count("\n", 0, found.start(1)) + 1, found.group(1)


def located(page):
    return [f'#line {line} "{page}"\n{code}' for line, code in blocks(page, "cpp")]


def examples(page):
    """What each example prints, by the number of its block."""
    printed = dict(blocks(page, "text"))
    after = [line + code.count("\n") + 3 for line, code in blocks(page, "cpp")]
    return {number: printed[line] for number, line in enumerate(after) if line in printed}


def units(page):
    all_blocks = [code for number, code in enumerate(located(page)) if number not in examples(page)]
    if page.stem == "tutorial":
        return ["".join(all_blocks)]
    programs = [code for code in all_blocks if "int main(" in code]
    bodies = [f"void snippet_{n}() {{\n{code}}}\n" for n, code in enumerate(all_blocks) if code not in programs]
    context = CONTEXT / f"{page.stem}.hpp"
    include = f'#include "{context if context.exists() else CONTEXT / "common.hpp"}"\n'
    return programs + ([include + "".join(bodies)] if bodies else [])


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return [re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings]


def broken_links(page):
    prose = re.sub(r"^```.*?^```$|`[^`\n]*`", "", page.read_text(), flags=re.M | re.S)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            yield f"{page}: nothing is at {path}#{anchor}"


def check(page, compiler):
    for unit in units(page):
        subprocess.run(compiler + ["-std=c++20", "-fsyntax-only", "-xc++", "-"], input=unit, text=True, check=True)
    problems = list(broken_links(page))
    print("\n".join(problems) or "The blocks compile, and the links hold.")
    return 1 if problems else 0


def main(command, page, *rest):
    page = pathlib.Path(page).resolve()
    if command == "block":
        print(list(blocks(page, rest[0]))[int(rest[1])][1], end="")
    elif command == "join":
        pathlib.Path(rest[0]).write_text("".join(located(page)))
    elif command == "examples":
        print(*examples(page), sep=";", end="")
    elif command == "prints":
        with tempfile.TemporaryDirectory() as folder:
            printed = subprocess.run(rest[1], cwd=folder, stdout=subprocess.PIPE, text=True, check=True).stdout
        assert printed == examples(page)[int(rest[0])], printed
    else:
        sys.exit(check(page, list(rest)))


main(*sys.argv[1:])
