"""What the source and the manual promise about themselves."""

import graphlib
import re

from conftest import ROOT

SOURCE = ROOT / "src"
FILES = {str(path.relative_to(SOURCE)): path.read_text() for path in SOURCE.rglob("*.[ch]")}
LAYERS = "engine base os core store config corpus build runner coverage kinds triage gate campaign audit draft report cli support"


def includes(name):
    return re.findall(r'#include "(\w+/[\w/]+\.h)"', FILES[name])


def outside(*folders):
    """The code of the other files, without its comments."""
    return {
        name: re.sub(r"/\*.*?\*/", "", text, flags=re.DOTALL)
        for name, text in FILES.items()
        if not name.startswith(folders)
    }


def matches(pattern, files):
    return [
        f"{name}: {found}" for name, text in files.items() for found in re.findall(pattern, text)
    ]


def test_includes_point_one_way():
    order = LAYERS.split()
    assert sorted(order) == sorted(path.name for path in SOURCE.iterdir())
    upward = [
        f"{name} includes {header}"
        for name in FILES
        for header in includes(name)
        if order.index(header.split("/")[0]) > order.index(name.split("/")[0])
    ]
    assert upward == []


def test_no_modules_include_each_other_in_a_circle():
    """A module is a header and the source file of the same name."""
    sorter = graphlib.TopologicalSorter()
    for name in FILES:
        sorter.add(name[:-2], *{header[:-2] for header in includes(name)} - {name[:-2]})
    assert len(list(sorter.static_order())) > 200


def test_only_its_folder_and_the_table_name_a_kind():
    kinds = re.findall(r'ROW\((\w+), "', FILES["kinds/table.c"])
    assert len(kinds) >= 8
    for kind in kinds:
        own = rf'"kinds/{kind}/|\b{kind}_(?:setup|building|running|measuring|runtime)\b'
        assert matches(own, outside(f"kinds/{kind}/", "kinds/table.c")) == []
    compared = r"\bKIND_(?!OWN_MAX|PART\b)\w+|target(?:->|\.)kind [!=]= (?!\w+(?:->|\.))\w+"
    languages = r"(?i:\b(?:\w+_)?(?:rust|cargo|golang|python)(?:_\w+)?\b)"
    code = {
        name: re.sub(r'"(\\.|[^"\\\n])*"', "", text) for name, text in outside("kinds/").items()
    }
    assert matches(f"{compared}|{languages}", code) == []


def test_only_os_calls_linux():
    """The engine and the library that records a build's reads run inside other programs."""
    linux = r"<linux/|<sys/(?:prctl|syscall|inotify|signalfd|eventfd|epoll|mount)|/proc/\w|/proc/%|memfd_create|sched_[gs]etaffinity"
    assert matches(linux, outside("os/", "engine/", "support/record_reads.c")) == []


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {"", *(re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings)}


def test_every_link_of_the_manual_leads_somewhere():
    broken = []
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")]:
        for name, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / name if name else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {name}#{anchor}")
    assert broken == []


def test_every_file_that_the_guides_to_the_code_name_exists():
    guides = (ROOT / "CONTRIBUTING.md").read_text() + (ROOT / "docs/architecture.md").read_text()
    named = re.findall(r"`(\w+/[\w/.]*)`", guides)
    assert len(named) > 50
    places = ROOT, SOURCE, SOURCE / "engine"
    assert [name for name in named if not any((place / name).exists() for place in places)] == []


def test_the_manual_names_every_command_flag_and_key(project):
    manual = "".join(path.read_text() for path in (ROOT / "docs").glob("**/*.md"))
    commands = re.findall(r"^  ([a-z]+(?: [a-z]+)?)  ", project("--help").out, re.MULTILINE)
    flags = {
        flag
        for command in commands
        for flag in re.findall(
            r"^  (--?\S+)", project(*command.split(), "--help").out, re.MULTILINE
        )
    }
    keys = re.findall(r"KEY\(\w+, (\w+), KEY", "".join(FILES.values()))
    assert len(commands) >= 20
    assert len(keys) > 40
    assert [
        name for name in [*commands, *flags, *keys] if not re.search(f"`{name}[` :]", manual)
    ] == []
