"""What known.yaml or the base excuses hides nothing else, and only a fix makes a finding fixed."""

import pytest
from conftest import BRANCHES
from projects import marker, mend

SIGNED = "sink = INT_MAX - 1 + (int)size * 2;"
OVERREAD = "sink = data[size];"
LEAK = "kept = malloc(9);\n kept = 0;"
PEEK = "__attribute__((noinline)) void peek(const uint8_t *data, size_t at) {\n sink = data[at];\n}"
BEHIND = {
    "null-dereference": "kept = 0;\n *(int *)kept = 1;",
    "heap-use-after-free": "char *p = kept = malloc(4);\n free(kept);\n sink = *p;",
    "abort": "abort();",
    "leak": LEAK,
}


def on_go(*defects):
    return f'{BRANCHES}\n if (STARTS("go")) {{\n' + "\n".join(defects) + "\n}"


def fuzz(project, *words, code=0):
    result = project.run("--runs", 3000, *words, time=60, code=code)
    counts = dict(result.target()["dispositions"])
    assert counts.pop("observed") == sum(counts.values()) == result.target()["crashes"]
    return result


def accept(project, result):
    project("findings", "accept", *(one["id"] for one in result.findings), "--reason", "later")


def statuses(result):
    return {one["kind"]: one["status"] for one in result.findings}


def test_a_pass_lists_its_proofs(project):
    project.target()
    project.seed("xy")
    proofs = fuzz(project).target()["proofs"]
    assert [(proof["name"], proof["state"]) for proof in proofs] == [
        (name, "held") for name in ("right-code", "seen-code", "seeds", "fuzzed", "books")
    ]


@pytest.mark.parametrize(
    ("first", "kind", "tool"),
    [
        (SIGNED, "null-dereference", "clang-19"),
        (SIGNED, "heap-use-after-free", "gcc"),
        (OVERREAD, "abort", "gcc"),
        (OVERREAD, "leak", "clang-19"),
    ],
)
def test_an_accepted_finding_hides_nothing_behind_it(project, first, kind, tool):
    project.target(on_go(first), compiler=tool)
    project.seed("go")
    accept(project, project("replay", "--json", code=1))
    assert fuzz(project).finding["status"] == "known"
    project.target(on_go(first, BEHIND[kind]), compiler=tool)
    for result in (project("replay", "--json", code=1), fuzz(project, code=1)):
        assert [one["kind"] for one in result.findings if one["status"] == "new"] == [kind]


def test_fuzzing_finds_a_defect_behind_an_accepted_one_on_an_input_of_its_own(project):
    project.target(on_go(SIGNED))
    accept(project, project.probe("go", code=1))
    project.target(on_go(SIGNED, f"if (size > 3 && data[3] == 'z')\n{OVERREAD}"))
    assert project.run("--fail-fast", time=60, code=1).findings[-1]["class"] == "memory"


def test_a_defect_behind_one_of_the_base_is_new_and_its_command_shows_it(project):
    project.target(on_go(SIGNED))
    project.seed("go")
    project.commit()
    project.target(on_go(SIGNED, OVERREAD))
    result = fuzz(project, "--base", "HEAD", code=1)
    assert statuses(result) == {"signed-integer-overflow": "known", "heap-buffer-overflow": "new"}
    assert result.findings[1]["id"] in project.shell(result.findings[1]["reproduce"]).stdout


def test_one_helper_is_one_finding_and_accepting_it_covers_the_callers_that_were_seen(project):
    calls = [
        f'if (STARTS("{name}"))\n peek(data + {at}, size - {at});'
        for at, name in enumerate(("a", "bb", "ccc"))
    ]
    project.target("\n".join(calls[:2]), PEEK)
    for text in ("a", "bb", "bb and more", "ccc"):
        project.seed(text, text)
    result = project("replay", "--json", code=1)
    assert len(result.finding["callers"]) == 2
    accept(project, result)
    project("replay")
    project.target("\n".join(calls), PEEK)
    finding = project("replay", "--json", code=1).finding
    assert project.read(finding["input"]) == b"ccc"
    assert "peek(data+2,size-2);" in finding["not_covered"]
    project("findings", "accept", finding["id"], "--reason", "that one too")
    project("replay")


def test_an_entry_follows_an_edit_of_the_call(project):
    project.target(on_go("peek(data, size);"), PEEK)
    accept(project, project.probe("go", code=1))
    project.target(on_go("peek(data, size + 0);"), PEEK)
    project.seed("go on")
    assert fuzz(project).finding["status"] == "known"


def round_trip(project, wrong):
    project.write("codec.c", f"int again(int v) {{\n return {wrong} ? v + 1 : v;\n}}\n")
    project.target(
        f"{BRANCHES}\n if (size && again(data[0]) != data[0])\n abort();",
        "int again(int v);",
        sources=["t.c", "codec.c"],
    )


@pytest.mark.parametrize("accepted", [False, True])
def test_fuzzing_tells_a_second_defect_behind_one_check_from_the_bases(project, accepted):
    round_trip(project, "v == 'a'")
    if accepted:
        accept(project, project.probe("a", code=1))
    project.seed("a")
    project.commit()
    assert fuzz(project, "--base", "HEAD").finding["base"] == "same"
    round_trip(project, "v == 'a' || v == 'q'")
    finding = project.find("--base", "HEAD")
    assert (finding["base"], project.read(finding["input"])[:1]) == ("clean", b"q")


def test_a_committed_seed_that_fails_an_accepted_check_has_to_be_accepted_too(project):
    round_trip(project, "v == 'a'")
    project.seed("a1", "first")
    project.seed("q1", "second")
    accept(project, fuzz(project, code=1))
    fuzz(project)
    round_trip(project, "v == 'a' || v == 'q'")
    for result in (fuzz(project, code=1), project("replay", "--json", code=1)):
        assert "fuzz/seeds/t/second" in result.finding["not_covered"]


def test_a_second_leak_is_not_covered_by_the_first(project):
    project.target(on_go(LEAK))
    accept(project, project.probe("go", code=1))
    project.target(on_go(LEAK) + '\n if (STARTS("Z")) {\n kept = malloc(77);\n kept = 0;\n}')
    result = project.run("--fail-fast", time=60, code=1)
    assert sorted(one["status"] for one in result.findings) == ["known", "new"]


@pytest.mark.parametrize(
    ("header", "library", "call"),
    [
        ("curl/curl.h", "-lcurl", 'curl_easy_escape(NULL, "a b", 3)'),
        ("jansson.h", "-ljansson", 'json_stringn_nocheck("", 3ul << 30)'),
    ],
    ids=["leak", "too-large"],
)
def test_allocations_in_a_system_library_are_told_apart(project, header, library, call):
    users = "".join(
        f"__attribute__((noinline)) void {name}(void) {{\n kept = {call};\n kept = 0;\n}}\n"
        for name in ("first", "second")
    )
    project.target(
        on_go("first();") + '\n if (STARTS("Zz9@"))\n second();',
        f"#include <{header}>\n{users}",
        ldflags=[library],
    )
    known = project.probe("go", code=1)
    assert known.finding["frames"][0]["function"] == "first"
    accept(project, known)
    project.seed("Zz9@")
    findings = project("replay", "--json", code=1).findings
    assert [one["frames"][0]["function"] for one in findings if one["status"] == "new"] == [
        "second"
    ]


@pytest.mark.parametrize(
    ("path", "edit"),
    [
        ("src/new.c", ("data[at];", "data[at]; // too far")),
        ("src/old.c", ("peek", "look")),
        ("src/old.c", ("[at]", "[at + 0]")),
    ],
)
def test_a_defect_of_the_base_stays_known_through_harmless_edits(project, path, edit):
    text = f"#include <stddef.h>\n#include <stdint.h>\nvolatile int sink;\n{PEEK}\n"
    text += "void parse(const uint8_t *bytes, size_t size) {\n peek(bytes, size);\n}\n"
    project.write("src/old.c", text)
    project.target(
        on_go("parse(data, size);"),
        "void parse(const uint8_t *, size_t);",
        sources=["t.c", "src/*.c"],
    )
    project.seed("go")
    project.commit()
    (project.root / "src/old.c").unlink()
    project.write(path, text.replace(*edit))
    assert fuzz(project, "--base", "HEAD").finding["base"] == "same"


def test_a_comment_changes_no_id(project):
    project.target(on_go(OVERREAD))
    first = project.probe("go", code=1).finding["id"]
    project.target(on_go(f'/* why */ {OVERREAD} // isn\'t it "far"?'))
    assert project.probe("go", code=1).finding["id"] == first


def test_every_way_into_one_recursion_is_one_finding_and_another_recursion_is_a_second(project):
    nest = "void {0}(const uint8_t *d) {{\n volatile char pad[200];\n pad[0] = 1;\n {1}(d);\n sink++;\n}}\n"
    above = (
        "void value(const uint8_t *d);\n"
        + nest.format("array", "value")
        + nest.format("zobject", "value")
    )
    above += "void value(const uint8_t *d) {\n if (*d == 'a')\n array(d);\n if (*d == 'o')\n zobject(d);\n sink++;\n}\n"
    above += nest.format("comment", "if (*d) comment")
    project.target("if (size && data[0] == 'c')\n comment(data);\n if (size)\n value(data);", above)
    result = project("probe", "t", "--json", *(project.write(name, name) for name in "aoc"), code=1)
    assert [one["frames"][0]["function"] for one in result.findings] == ["value", "comment"]


def test_an_unreproduced_crash_is_not_put_down_to_a_memory_finding(project):
    once = 'static int calls;\n if (++calls == 700 && open(getenv("MARKER"), O_CREAT | O_EXCL, 0600) >= 0)\n abort();\n'
    project.target(once + on_go(OVERREAD), **marker(project))
    project.seed("go")
    accept(project, project("replay", "--json", code=1))
    result = project.run("--runs", 20000, time=60, code=3)
    assert statuses(result) == {"heap-buffer-overflow": "known", "abort": "flaky"}
    assert result.target()["dispositions"]["flaky"] == 1


@pytest.mark.parametrize("command", ["run", "replay"])
def test_a_deadlock_that_needs_an_earlier_input_is_a_finding(project, command):
    project.target(
        f'{BRANCHES}\n if (STARTS("lock")) pthread_mutex_lock(&lock);',
        "static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;",
        timeout="1s",
    )
    project.seed("lock1", "first")
    project.seed("lock2", "second")
    finding = project(command, "--json", "--fail-fast", "--time", 60, code=1).finding
    assert (finding["class"], finding["sequence"]["inputs"] > 1) == ("hang", True)


@pytest.mark.parametrize("defect", ["for (;;) sink ^= {};", "kept = malloc((size_t){} << 32);"])
def test_a_second_hang_or_allocation_in_one_function_is_not_covered(project, defect):
    first = on_go(defect.format(1))
    project.target(first, timeout="1s")
    project.seed("go")
    accept(project, project("replay", "--json", code=1))
    project.target(f'{first}\n if (STARTS("no"))\n {defect.format(2)}', timeout="1s")
    project.seed("no", "second")
    finding = project.run("--fail-fast", time=60, code=1).finding
    assert "`lines` do not list" in finding["not_covered"]


def test_an_accepted_finding_that_another_crash_hides_is_not_unused(project):
    project.target(on_go(OVERREAD))
    accept(project, project.probe("go", code=1))
    project.target(on_go("if (size) abort();", OVERREAD))
    assert fuzz(project, code=1).json["warnings"] == []


def test_neither_another_compiler_nor_a_suppression_fixes_a_finding(project):
    lose = f"__attribute__((noinline)) void lose(void) {{\n {LEAK}\n}}"
    project.target(on_go("lose();"), lose, compiler="clang-19")
    project.probe("go", code=1)
    project.write("leaks.txt", "leak:lose\n")
    project.target(on_go("lose();"), lose, compiler="clang-19", suppressions={"leak": "leaks.txt"})
    project.probe("go")
    assert project.listed()[0]["status"] == "new"
    mend(project, ("t.c", "kept = 0;", "free(kept);"))
    project.probe("go", "--compiler", "gcc")
    assert project.listed()[0]["status"] == "new"
    project.probe("go")
    assert project.listed()[0]["status"] == "fixed"


def test_a_replay_passes_and_names_the_targets_that_have_no_seeds(project):
    project.target()
    project.target(name="bare")
    assert project("replay", "--json", code=3).json["reason"] == "there are no seeds to replay"
    project.seed("xy")
    result = project("replay", "--json")
    assert result.json["reason"].endswith("no seeds to replay in bare")
    assert result.target("bare")["absence"] == "no-seeds"


def test_an_optional_target_is_excused_only_for_what_the_machine_lacks(project):
    project.target()
    project.target("this is no C", name="extra", posture="optional")
    assert fuzz(project, code=3).target("extra")["verdict"] == "inconclusive"
    project.target("this is no C", name="extra", posture="optional", requires=["false"])
    assert fuzz(project).target("extra")["absence"] == "unavailable"


def test_inputs_that_take_over_a_second_can_earn_a_pass(project):
    project.target("usleep(1100000);\n if (size > 1) sink = 1;")
    project.seed("a", "short")
    project.seed("ab", "long")
    assert project.run(time=16).target()["dispositions"]["observed"] == 0


def test_a_seed_that_a_worker_gave_up_on_still_guides_the_engine(project):
    """No engine guesses the seed from its hash, and only the seed reaches the forty branches."""
    seed, hashed = "the one slow seed", 0
    for letter in seed.encode():
        hashed = (hashed ^ hashed >> 29 ^ letter) * 0x9E3779B97F4A7C15 % 2**64
    branches = "".join(f"if (sink == {number}) sink++;" for number in range(40))
    body = f"""uint64_t hash = 0;
        for (size_t i = 0; i < size; i++)
            hash = (hash ^ hash >> 29 ^ data[i]) * 0x9E3779B97F4A7C15;
        if (hash == {hashed}u) {{ usleep(1100000); sink = 0; {branches} }}"""
    project.target(body, builds="one")
    project.seed(seed)
    assert project.run(time=10).target()["edges"] > 40
