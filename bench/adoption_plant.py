"""Plants a defect in a function that a coverage report shows as reached."""

import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

# A read past a heap block, which only a sanitizer in that very file notices. It is one declaration
# on one line, so that it compiles as C89 and as C++, and moves no line.
DEFECT = (
    " __attribute__((unused)) volatile char planted = __extension__({"
    " char *volatile planted_block = (char *)__builtin_calloc(4, 1);"
    " char planted_byte = planted_block[4]; __builtin_free(planted_block); planted_byte; });"
)
HARNESS_PATH = re.compile(r"fuzz(?!y)|harness|(^|/)tests?/", re.IGNORECASE)


@dataclass(frozen=True)
class Function:
    file: str
    line: int
    name: str


def reached_functions(lcov: str, root: Path) -> list[Function]:
    """Those of the project's own code, without the harnesses and their helpers."""
    functions = []
    for record in lcov.split("end_of_record"):
        source = re.search(r"^SF:(.*)$", record, re.MULTILINE)
        file = source[1].removeprefix(f"{root}/") if source else ""
        if not source or HARNESS_PATH.search(file):
            continue
        for line, name in re.findall(r"^FN:(\d+),(.*)\nFNDA:1,", record, re.MULTILINE):
            functions.append(Function(file, int(line), name))
    return functions


def short_name(name: str) -> str:
    """`parse` for `xml::reader<char>::parse(int)`."""
    name = name.replace("(anonymous namespace)", "")
    while (shorter := re.sub(r"<[^<>]*>|\[[^\]]*\]", "", name)) != name:
        name = shorter
    return re.split(r"::| ", name.partition("(")[0])[-1]


def _bodies(text: str, function: Function) -> Iterator[int]:
    """The offset after the function's opening brace, unless a macro hides its definition."""
    name = re.escape(short_name(function.name))
    for found in re.finditer(rf"(?<![\w~]){name}\s*\([^;{{}}#]*\)[\w\s]*\{{", text):
        first, last = (text.count("\n", 0, offset) + 1 for offset in found.span())
        before = re.split(r"[;{}]", text[max(0, found.start() - 200) : found.start()])[-1]
        if first - 2 <= function.line <= last and "constexpr" not in before.lower():
            yield found.end()


def plant(root: Path, functions: list[Function]) -> Function | None:
    """Edits the first of them, by the hash of its name, whose body can be found."""
    for function in sorted(functions, key=lambda one: hashlib.sha1(one.name.encode()).digest()):
        path = root / function.file
        text = path.read_bytes().decode("latin-1") if path.is_file() else ""
        for offset in _bodies(text, function):
            path.write_bytes((text[:offset] + DEFECT + text[offset:]).encode("latin-1"))
            return Function(function.file, text.count("\n", 0, offset) + 1, function.name)
    return None
