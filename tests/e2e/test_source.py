"""What the source and the manual promise about themselves."""

import re

from conftest import ROOT

LAYERS = "engine base store model catalog corpus build drivers triage coverage gate campaign audit report cli support"


def test_includes_point_one_way():
    order = LAYERS.split()
    assert sorted(order) == sorted(path.name for path in (ROOT / "src").iterdir())
    upward = [
        f"{path.name} includes {folder}"
        for path in ROOT.glob("src/*/*.[ch]")
        for folder in re.findall(r'#include "(\w+)/', path.read_text())
        if order.index(folder) > order.index(path.parent.name)
    ]
    assert upward == []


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
    keys = re.findall(r"KEY\(\w+, (\w+), KEY", (ROOT / "src/catalog/config.c").read_text())
    assert len(commands) >= 20
    assert [
        name for name in [*commands, *flags, *keys] if not re.search(f"`{name}[` :]", manual)
    ] == []
