"""No pass without evidence, and no failure without a defect."""

import os
import signal

import pytest
from conftest import BRANCHES, OVERFLOW, wait_for

INITIALISER = "int LLVMFuzzerInitialize(int *argc, char ***argv) {{ {}; return 0; }}"
NO_COVERAGE = (
    '#pragma clang attribute push(__attribute__((no_sanitize("coverage"))), apply_to = function)'
)


def fuzz(project, *words, **options):
    return project.run("--runs", 2000, *words, time=60, **options)


@pytest.mark.parametrize(
    ("body", "above", "reason"),
    [
        ("this is no C", "", "the build failed"),
        (BRANCHES, "int main(void) { return 0; }", "a source defines main"),
        (BRANCHES, INITIALISER.format("exit(0)"), "exited with status 0 before its first input"),
        (BRANCHES, INITIALISER.format("abort()"), "before its first input"),
        (BRANCHES, INITIALISER.format("sleep(100)"), "no time was left to fuzz"),
        ("sink = size;", "", "no input made the harness behave differently"),
        (
            'if (access("missing", R_OK)) return 0; ' + BRANCHES,
            "",
            "no input made the harness behave",
        ),
        (BRANCHES + " return -1;", "", "returned -1 for every input"),
    ],
)
def test_too_little_evidence_is_inconclusive(project, body, above, reason):
    project.target(body, above)
    result = project.run(code=3) if "sleep" in above else fuzz(project, code=3)
    assert reason in result.target()["reason"]
    assert result.target()["fix"]
    assert (result.json["verdict"], result.json["next"], result.findings) == (
        "inconclusive",
        "setup",
        [],
    )


def test_no_instrumentation_is_inconclusive(project):
    project.target(above=NO_COVERAGE, compiler="clang-19")
    project.write("t.c", project.read("t.c") + b"#pragma clang attribute pop\n")
    assert "no coverage instrumentation" in fuzz(project, code=3).target()["reason"]


def test_branches_that_the_input_does_not_decide_are_no_evidence(project):
    project.target(
        "static unsigned n; n++; if (n % 3 == 0) one(); else if (n % 3 == 1) two(); else sink = 3;",
        "static void one(void) { sink = 1; } static void two(void) { sink = 2; }",
    )
    for name in "abcd":
        project.seed(name, name)
    assert "behave differently" in project.run("--runs", 2000, time=60, code=3).target()["reason"]


def test_a_constant_harness_can_be_allowed(project):
    project.target("sink = size;", allow_constant=True)
    project.run("--runs", 1000, time=60)


def test_postures_and_requirements(project):
    project.target()
    project.target(name="gpu", requires=["false"], posture="optional")
    project.target(name="later", posture="held", reason="its format is not settled")
    result = project.run("--runs", 1000, time=60)
    assert [(t["name"], t["verdict"]) for t in result.json["targets"]] == [
        ("gpu", "not-run"),
        ("later", "not-run"),
        ("t", "pass"),
    ]
    assert "its format is not settled" in result.target("later")["reason"]
    assert "executions" not in result.target("gpu")
    assert project.run("gpu", "later", code=3).json["reason"] == "no target was run"
    project.target(name="gpu", requires=["no-such-program"])
    assert "no-such-program" in project.run(code=3).json["reason"]


def test_a_dry_run_runs_nothing_and_never_says_pass(project):
    project.target()
    assert "pass" not in project("run", "--dry-run").out.lower()
    project.target(name="gpu", requires=["false"])
    project.target(name="lost", sources=["absent.c"])
    out = project("run", "--dry-run", code=3).out
    assert "requires `false`" in out
    assert "'absent.c' matches no" in out
    assert project("run", "--dry-run", "--json", code=3).json["seconds"]["box"] == 300
    assert not (project.root / ".fuzzgate").exists()


def test_a_crash_fails_although_another_worker_has_to_be_killed(project):
    project.target('if (STARTS("go")) fill(size);', OVERFLOW)
    project.target(
        "if (size) { sigset_t all; sigfillset(&all); sigprocmask(SIG_BLOCK, &all, 0); for (;;) sink ^= 1; }",
        name="stuck",
    )
    project.seed("go")
    project.seed("x", target="stuck")
    result = project.run(time=5, jobs=2, code=1)
    assert project.read(result.finding["input"]) == b"go"
    assert result.target("stuck")["verdict"] == "inconclusive"
    assert "possible hang" in result.target("stuck")["reason"]
    assert result.json["seconds"]["used"] < 5 + 2
    assert project.processes() == []


def test_healthy_hang_oom_and_killed_are_told_apart(project):
    project.target(name="healthy")
    project.target('if (STARTS("L")) for (;;) sink ^= 1;', name="endless", timeout="500ms")
    project.target(
        'if (STARTS("M")) { kept = malloc(1 << 28); memset(kept, 1, 1 << 28); free(kept); }',
        name="greedy",
        rss_limit="128MiB",
    )
    project.target('if (STARTS("K")) raise(SIGKILL);', name="killed")
    for name, seed in (("endless", "L"), ("greedy", "M"), ("killed", "K")):
        project.seed(seed, target=name)
    result = project.run("--runs", 200, time=120, jobs=2, code=1)
    verdicts = {target["name"]: target["verdict"] for target in result.json["targets"]}
    assert verdicts == {
        "healthy": "pass",
        "endless": "fail",
        "greedy": "fail",
        "killed": "inconclusive",
    }
    assert {(f["targets"][0], f["class"]) for f in result.findings} == {
        ("endless", "hang"),
        ("greedy", "oom"),
    }
    assert result.json["next"] == "performance"


def test_a_target_that_no_longer_starts_leaves_its_finding_open(project):
    project.target("if (size) abort();")
    project.target(name="other")
    project.probe("x", code=1)
    project.target(above=INITIALISER.format("exit(1)"))
    result = fuzz(project, code=3)
    assert [t["verdict"] for t in result.json["targets"]] == ["pass", "inconclusive"]
    assert [finding["status"] for finding in project.listed()] == ["new"]


def test_sanitizer_options_cannot_hide_a_report(project, compiler):
    body = 'if (STARTS("U")) sink = INT_MAX - 1 + (int)size * 2; if (STARTS("L")) { kept = malloc(9); kept = 0; }'
    hiding = "halt_on_error=0:exitcode=0:detect_leaks=0:log_path=/dev/null"
    project.target(body, compiler=compiler, env={"UBSAN_OPTIONS": hiding})
    env = dict.fromkeys(["ASAN_OPTIONS", "UBSAN_OPTIONS", "LSAN_OPTIONS"], hiding)
    result = project.run("--runs", 50000, time=60, code=1, env=env)
    assert sorted(finding["class"] for finding in result.findings) == ["leak", "undefined"]


def test_suppressions_work(project, compiler):
    above = "void wraps(int n) { sink = INT_MAX - 1 + n * 2; }\nvoid leaks(void) { kept = malloc(9); kept = 0; }"
    project.write("ub.supp", "signed-integer-overflow:t.c\n")
    project.write("leak.supp", "leak:leaks\n")
    project.target(
        "if (size == 1) wraps(size); if (size == 2) leaks();",
        above,
        compiler=compiler,
        suppressions={"undefined": "ub.supp"},
    )
    assert project.probe("ab", code=1).finding["class"] == "leak"
    project.run("--runs", 3000, time=60, env={"LSAN_OPTIONS": "suppressions=leak.supp"})


def test_paths_that_leave_the_project_work(project):
    project.write("../../lib/fill.c", "#include <stdlib.h>\n" + OVERFLOW.replace("static ", ""))
    project.target(
        'if (STARTS("go")) fill(size);', "void fill(size_t);", sources=["t.c", "../../lib/fill.c"]
    )
    assert project.find()["frames"][0]["function"] == "fill"


def test_a_harmless_target_never_fails_in_a_tiny_box(project):
    project.target()
    for _ in range(20):
        project("run", "--runs", 200, "--jobs", 1)
    for _ in range(10):
        result = project.run(time=0.5, code=None)
        assert (result.code in (0, 3), result.findings) == (True, [])


def test_a_start_that_fails_now_and_then_is_retried(project):
    above = """__attribute__((constructor)) static void sometimes(void) {
    int fd = open("starts", O_WRONLY | O_CREAT | O_APPEND, 0600);
    if (write(fd, "x", 1) && lseek(fd, 0, SEEK_CUR) % 2) raise(SIGSEGV);
}"""
    project.target(above=above, builds="one", writable=["."])
    assert project.run("--runs", 2000, time=60).findings == []


def test_endless_output_at_the_start_is_capped(project):
    project.target(
        above=INITIALISER.format(
            'for (;;) fprintf(stderr, "%4000s\\n", "AddressSanitizer:DEADLYSIGNAL")'
        )
    )
    result = project.run(time=60, code=3)
    assert "printed without end" in result.target()["reason"]
    assert "clang 17" in result.target()["fix"]
    assert result.findings == []
    assert (
        max(path.stat().st_size for path in project.root.glob(".fuzzgate/runs/*/*.log"))
        <= 256 << 10
    )


def test_leaks_that_cannot_be_checked_are_no_pass(project):
    project.write("leaks.txt", "leak:nothing\n")  # which only the sanitizer's own checker can apply
    project.target("kept = malloc(8); kept = 0; " + BRANCHES, suppressions={"leak": "leaks.txt"})
    project("build")
    env = {"ASAN_OPTIONS": "detect_leaks=0"}  # for a sanitized fuzzgate itself
    result = fuzz(project, prefix=["strace", "-f", "-o", "/dev/null"], env=env, code=3)
    assert "leaks were not checked" in result.target()["reason"]
    assert result.findings == []


def test_a_paused_worker_is_no_hang(project):
    body = 'int fd = size > 3 ? open("pause", O_CREAT | O_EXCL | O_WRONLY, 0600) : -1; if (fd >= 0) raise(SIGSTOP);'
    project.target(body, timeout="1s", writable=["."])
    result = fuzz(project)
    assert result.findings == []
    assert result.target()["slow_inputs"] >= 1


def test_a_slow_corpus_does_not_break_the_box(project):
    project.target("if (size == 8) usleep(20000); " + BRANCHES)
    for number in range(1000):
        project.write(f".fuzzgate/corpus/t/{number:040x}", f"{number:08}")
    project.seed("xy")
    result = project.run(time=5)
    assert result.json["seconds"]["used"] < 5 + 2
    assert result.target()["seeds_replayed"] == 1
    assert " of 1000 replayed" in result.target()["notes"][0]


def test_seeds_that_fill_the_box_are_no_pass(project):
    project.target("if (size == 8) usleep(20000); " + BRANCHES)
    for number in range(500):
        project.seed(f"{number:08}", f"{number}")
    assert " of 500 seeds replayed" in project.run(time=3, code=3).target()["reason"]
    assert (
        " of 500 seeds were replayed"
        in project("replay", "--time", 1, "--json", code=3).target()["reason"]
    )


def test_every_target_gets_its_floor(project):
    project.target()
    project.configure(
        targets={f"t{n}": {"sources": ["t.c"], "weight": 100 if n == 0 else 1} for n in range(20)}
    )
    refused = project("run", "--time", 4, "--jobs", 2, code=2)
    assert "--shard" in refused.err
    result = project.run(time=14, code=None)
    assert all(target["executions"] > 0 for target in result.json["targets"])
    assert max(result.json["targets"], key=lambda target: target["seconds"])["name"] == "t0"


def test_shards_split_the_targets(project):
    for name in "abc":
        project.target(name=name)
    plans = [project("run", "--dry-run", "--json", "--shard", f"{n}/2").json for n in (1, 2)]
    assert [[t["name"] for t in plan["targets"] if t["plan"] == "run"] for plan in plans] == [
        ["a", "c"],
        ["b"],
    ]
    plan = project("run", "--dry-run", "--json", "--shard", "5/5").json
    assert [t["name"] for t in plan["targets"] if t["plan"] == "run"] == ["b"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_writes_the_receipt_and_leaves_no_process(project, number):
    above = INITIALISER.format(
        "if (fork() == 0) { setsid(); signal(SIGTERM, SIG_IGN); signal(SIGINT, SIG_IGN); for (;;) pause(); }"
    )
    project.target(above=above)
    bystander = os.posix_spawnp("sleep", ["sleep", "100"], os.environ)
    process = project.start("run", "--time", 100)
    wait_for(project.corpus)
    process.send_signal(number)
    process.communicate(timeout=60)
    assert process.returncode == 128 + number
    assert project.processes() == []
    assert os.waitpid(bystander, os.WNOHANG) == (0, 0)
    os.kill(bystander, signal.SIGKILL)
    receipt = project("report", "--json").json
    assert (receipt["verdict"], receipt["complete"]) == ("inconclusive", False)
    assert receipt["targets"][0]["executions"] > 0


def test_a_killed_run_can_be_read_and_leaves_no_worker(project):
    project.target()
    process = project.start("run", "--time", 100)
    wait_for(project.corpus)
    process.kill()
    process.communicate()
    wait_for(lambda: not project.processes())
    assert project("report", "--json").json["reason"] == "the run has not finished"


def test_two_runs_at_once_corrupt_nothing(project):
    project.target('if (STARTS("go")) fill(size);', OVERFLOW)
    processes = [project.start("run", "--runs", 30000, "--jobs", 1) for _ in range(2)]
    assert [(process.communicate(), process.returncode)[1] for process in processes] == [1, 1]
    assert len(project.listed()) == 1
    assert len(list(project.root.glob(".fuzzgate/runs/*/receipt.json"))) == 2


def test_targets_dump_no_core(project):
    above = "#include <sys/resource.h>"
    project.target(
        "struct rlimit core; getrlimit(RLIMIT_CORE, &core); if (core.rlim_cur > 1) abort();", above
    )
    project.probe("x", prefix=["sh", "-c", 'ulimit -c "$(ulimit -H -c)"; exec "$@"', "sh"])


def test_seeds_that_use_up_the_runs_are_not_put_down_to_time(project):
    project.target()
    for size in range(1, 9):
        project.seed("x" * size, name=f"seed{size}")
    assert project.run("--runs", 4, time=60, code=3).target()["fix"] == "raise --runs"
