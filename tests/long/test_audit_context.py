"""An audit follows the code: routes, definitions, questions, reviews and variants."""

import json
import shutil

from conftest import wait_for

FORMAT_H = """#include <stddef.h>
#define MAGIC_SIZE 4
#define HAS_MAGIC(m) ((m)->size >= MAGIC_SIZE)
typedef struct {
    const unsigned char *data;
    size_t size;
} message;
"""
FORMAT_C = """#include "format.h"
#include <stdlib.h>
__attribute__((no_sanitize("coverage"), noinline)) static int is_signed(const message *m) {
    int sum = 0;
    for (size_t i = 0; i < m->size; i++)
        sum = sum * 31 % 100003 + m->data[i];
    return sum < 0;
}
static int lookup(int index) {
    char *table = calloc(4, 1);
    int value = table[index];
    free(table);
    return value;
}
static int body(const message *m) {
    if (m->data[0] != 'B')
        return 0;
    if (HAS_MAGIC(m) && is_signed(m))
        return lookup(m->data[2]);
    return 1;
}
int parse(const unsigned char *data, size_t size) {
    message m = {data, size};
    if (size < 3)
        return 0;
    if (data[0] == 'L' && getenv("LOOKUP"))
        return lookup(data[1] % 8);
    return body(&m);
}
"""
# It answers by the first rule whose text the prompt has.
AGENT = """import json, sys
prompt = sys.stdin.read()
with open("prompts", "a") as log:
    print(json.dumps(prompt), file=log)
print(json.dumps(next((reply for text, reply in json.load(open("rules")) if text in prompt), {})))
"""
GOAL = "branch at format.c:18"


def lay_out(project, rules=(), **keys):
    project.write("format.h", FORMAT_H)
    project.write("format.c", FORMAT_C)
    project.write("secret.c", "int not_built;")
    project.write("agent.py", AGENT)
    project.write("rules", json.dumps(rules))
    project.target(
        "parse(data, size);",
        "int parse(const uint8_t *, size_t);",
        sources=["t.c", "format.c"],
        compiler="clang-19",
        **keys,
    )
    project.configure(audit={"backend": {"command": ["/usr/bin/python3", "-S", "agent.py"]}})
    project.seed("Bxyz")
    project.commit()


def audit(project, *words, **options):
    return project("audit", "--json", "--seed", 1, "--jobs", 1, "--time", 2, *words, **options)


def audit_until(project, condition, **options):
    """A slow machine needs more than one audit, and each goes on where the last one ended."""
    wait_for(lambda: audit(project, **options) and condition(), seconds=240)


def prompts_with(project, text):
    path = project.root / "prompts"
    prompts = map(json.loads, path.read_text().splitlines()) if path.exists() else []
    return [prompt for prompt in prompts if text in prompt]


def cards(project):
    return audit(project, "--dry-run", "--time", 60).json["cards"]


def test_a_prompt_has_the_route_and_the_definitions_and_answers_questions(project):
    questions = [
        {"callers": "lookup"},
        {"definition": "not_built"},
        {"file": "secret.c", "first": 1, "last": 9},
        {"file": "agent.py"},
    ]
    inputs = [{"text": "a"}, {"text": "Aaaa"}, {"text": "Baaa"}]
    lay_out(project, [[GOAL, {"questions": questions, "inputs": inputs}]])
    (prompt,) = (card["prompt"] for card in cards(project) if GOAL in card["prompt"])
    assert "-> parse at format.c:28\n-> body at format.c:18\n" in prompt
    assert "  19*         return lookup" in prompt
    assert all(part in prompt for part in ("define HAS_MAGIC", "define MAGIC_SIZE", "} message;"))
    audit_until(project, lambda: prompts_with(project, "The callers of lookup"), code=None)
    prompt = prompts_with(project, "The callers of lookup")[0]
    assert "body at format.c:19\nparse at format.c:27\n" in prompt
    assert prompt.count("That is not in the source that may be shown") == 3
    assert "int not_built" not in prompt
    assert "It entered parse, and turned away at format.c:25 `return 0;`" in prompt
    assert "It entered body, and turned away at format.c:17 `return 0;`" in prompt
    assert "It came to the goal's line, and went on to format.c:20" in prompt


def test_a_report_is_reviewed_and_has_a_life(project):
    def states():
        return {one["text"]: one["state"] for one in listed()}

    def listed():
        return project("reports", "list", "--json").json["reports"]

    written = [
        {"file": "format.c", "line": line, "text": text}
        for line, text in ((11, "<i>unchecked</i>"), (6, "wraps"), (24, "too short"))
    ]
    rules = [
        ["At format.c:6: wraps", {"review": {"holds": False, "reason": "the modulus bounds it"}}],
        ["## The report", {"review": {"holds": True, "reason": "nothing checks it"}}],
        ["", {"reports": written}],
    ]
    lay_out(project, rules)
    reviewed = {"<i>unchecked</i>": "open", "wraps": "rejected", "too short": "open"}
    audit_until(project, lambda: states() == reviewed, code=None)
    results = json.loads(project("report", "--format", "sarif").out)["runs"][0]["results"]
    assert [(one["ruleId"], one["level"]) for one in results] == [
        ("fuzzgate/unverified-report", "note")
    ] * 2
    assert "&lt;i&gt;unchecked" in project("report", "--format", "html").out
    unchecked, wraps, short = (one["id"] for one in listed())
    assert "the modulus bounds it" in project("reports", "show", wraps).out
    assert (
        "no report 'zz'" in project("reports", "reject", short, "zz", "--reason", "r", code=2).err
    )
    assert states() == reviewed
    project("reports", "reject", short[:6], "--reason", "three are enough")
    project.write("format.c", FORMAT_C.replace("table[index]", "table[index & 3]"))
    assert states() == {**reviewed, "<i>unchecked</i>": "stale", "too short": "rejected"}
    project.write("rules", json.dumps([["", {"reports": written[1:]}]]))
    asked = len(prompts_with(project, ""))
    wait_for(lambda: audit(project, code=None).json["audit"]["rejections"], seconds=240)
    assert len(prompts_with(project, "")) > asked
    assert [one["id"] for one in listed()] == [unchecked, wraps, short]
    assert json.loads(project("report", "--json").out)["reports"] == []


def test_a_finding_says_what_controls_it_and_gives_cards_for_variants_and_fixes(project):
    def control():
        findings = project("findings", "list", "--json").json["findings"]
        return findings and findings[0].get("control")

    lay_out(project, env={"LOOKUP": "1"})
    project.seed("L\4z")
    project.write("format.c", FORMAT_C.replace("size < 3", "size <= 2"))
    project.git("commit", "-qam", "Fix a crash on short messages")
    audit_until(project, control, code=None)
    assert control() == {"measured": True, "needed": "0", "steering": "1"}
    finding = project("findings", "list", "--json").json["findings"][0]
    assert "TestOneInput > parse > lookup" in project("findings", "show", finding["id"]).out
    shutil.rmtree(project.root / ".fuzzgate/audit")  # so that no card has been dropped as dry
    found = {card["kind"]: card for card in cards(project)}
    assert (found["variant"]["line"], found["fix"]["line"]) == (19, 24)
    assert "calls the same function" in found["variant"]["prompt"]
    assert "Fix a crash on short messages" in found["fix"]["prompt"]
