"""A program that is linked with libfuzzgate.a, and runs by itself as a libFuzzer binary does."""

import hashlib
import re

import pytest
from conftest import BRANCHES, FUZZGATE, OVERFLOW, harness, wait_for


def link(project, body=BRANCHES):
    project.write("t.c", harness(body, OVERFLOW))
    flags = "-g -O1 -fno-builtin -fsanitize=address,fuzzer-no-link -no-pie"
    done = project.shell(
        f"clang-19 {flags} t.c {FUZZGATE.parent}/libfuzzgate.a -o fuzzer && mkdir -p corpus out"
    )
    assert done.returncode == 0, done.stderr


def fuzzer(project, flags, code=0):
    done = project.shell(f"timeout 100 ./fuzzer {flags}")
    assert done.returncode == code, done.stderr
    wait_for(lambda: not project.processes())  # a symboliser ends when its pipe closes
    return done.stderr


def files(project, folder):
    return {path.name: path.read_bytes() for path in (project.root / folder).iterdir()}


def test_it_grows_the_first_folder_and_repeats_with_a_seed(project):
    link(project, BRANCHES + " if (size > 70) abort();")
    log = fuzzer(
        project,
        "-runs=20000 -seed=5 -max_len=70 -use_value_profile=1 -print_final_stats=1 -fork=2 --own corpus",
    )
    assert "stat::number_of_executed_units: 20000\n" in log
    assert re.findall("WARNING: (\\S+)", log) == ["-fork=2"]
    corpus = files(project, "corpus")
    assert any(data.startswith(b"xy") for data in corpus.values())
    assert all(name == hashlib.sha1(data).hexdigest() for name, data in corpus.items())
    fuzzer(project, "-runs=20000 -seed=5 -max_len=70 -use_value_profile=1 out")
    assert files(project, "out") == corpus
    assert f"Done {len(corpus)} runs" in fuzzer(project, "-runs=0 corpus")
    assert "Done" in fuzzer(project, "-max_total_time=1 -max_len=9")


@pytest.mark.parametrize(
    ("fault", "kind", "code", "replayed"),
    [
        ("fill(size);", "crash", 1, 1),
        ("abort();", "crash", 77, 77),
        ("exit(0);", "crash", 77, 77),
        ("kept = malloc(9); kept = 0;", "leak", 77, 1),
        ("for (;;) sink ^= 1;", "timeout", 70, 70),
        ("sleep(1000);", "timeout", 70, 70),
        ("kept = malloc(1 << 29); free(kept);", "oom", 71, 71),
        ("*(uint8_t *)data = 0;", "crash", 77, 77),
        ("kept = memset(malloc(1 << 29), 1, 1 << 29); free(kept);", "oom", 71, 71),
    ],
    ids=range(9),
)
def test_a_fault_leaves_libfuzzers_artifact_and_status(project, fault, kind, code, replayed):
    link(project, f'if (STARTS("magic")) {{ {fault} }}')
    limits = "-timeout=1" if kind == "timeout" else "-rss_limit_mb=300"
    assert "Test unit written to out/a-" in fuzzer(
        project, f"{limits} -seed=1 -artifact_prefix=out/a-", code
    )
    [(name, data)] = files(project, "out").items()
    assert name == f"a-{kind}-{hashlib.sha1(data).hexdigest()}"
    assert data.startswith(b"magic")
    assert "Running: out/" in fuzzer(project, f"{limits} out/{name}", replayed)


def test_a_dictionary_is_used_and_checked(project):
    link(
        project,
        "unsigned hash = 1; for (size_t i = 0; i < size; i++) hash = hash * 2654435761u ^ data[i] ^ hash >> 13; sink = 1000 / (hash ^ HASH);".replace(
            "HASH", str(word_hash())
        ),
    )
    project.write("words", '\ufeff# one\r\nkey="open\\x00\\"sesame"\r\n')
    fuzzer(project, "-dict=words -seed=1 -runs=200000 -exact_artifact_path=out/it", 1)
    assert files(project, "out") == {"it": WORD}
    project.write("words", '"a"\nbare\n')
    assert "words:2" in fuzzer(project, "-dict=words", 1)


WORD = b'open\x00"sesame'


def word_hash():
    value = 1
    for byte in WORD:
        value = (value * 2654435761 ^ byte ^ value >> 13) & 0xFFFFFFFF
    return value


def test_merge_and_minimize(project):
    link(project, BRANCHES + " if (memchr(data, 1, size) && memchr(data, 2, size)) abort();")
    crash = b"padding" * 20 + b"\x01 and \x02" + b"tail" * 9
    for name, data in {"a": b"xyz", "b": b"xyzzy", "c": b"xaa", "d": crash}.items():
        project.write(f"new/{name}", data)
    project.write("corpus/old", "xbb")
    fuzzer(project, "-merge=1 -artifact_prefix=out/ corpus new")
    assert sorted(files(project, "corpus").values()) == [b"xbb", b"xyz"]
    assert list(files(project, "out").values()) == [crash]
    fuzzer(project, "-minimize_crash=1 -exact_artifact_path=small new/d")
    assert project.read("small") == b"\x01\x02"
    assert "did not crash" in fuzzer(project, "-minimize_crash=1 new/a", 1)
    for flags in ("-runs=many", "absent", "-merge=1 corpus", "-artifact_prefix=absent/"):
        assert "ERROR" in fuzzer(project, flags, 1)


def test_the_libraries_export_only_prefixed_and_conventional_names(project):
    libraries = f"{FUZZGATE.parent}/libfuzzgate.a {FUZZGATE.parent}/support/libstubs.a"
    listing = project.shell(f"nm --extern-only --defined-only {libraries}").stdout
    kinds = {row[2]: row[1] for line in listing.splitlines() if len(row := line.split()) == 3}
    ours = ("fuzzgate_", "__sanitizer_cov_", "__sanitizer_weak_hook_", "__wrap_")
    others = {name for name in kinds if not name.startswith(ours)}
    assert others == {
        "main",
        "LLVMFuzzerMutate",
        "LLVMFuzzerRunDriver",
        "__sancov_lowest_stack",
        "__cxa_finalize",
    }
    assert {kinds[name] for name in kinds if name.startswith("__wrap_")} == {"W"}


def test_reports_outlast_close_fd_mask(project):
    link(project, 'fputs("chatter", stderr); if (STARTS("magic")) fill(size);')
    project.write("corpus/magic", "magic")
    for words in ("corpus", "corpus/magic"):
        printed = fuzzer(project, f"-close_fd_mask=3 {words}", 1)
        assert "heap-buffer-overflow" in printed
        assert "chatter" not in printed


def test_only_ascii_max_len_and_negative_limits(project):
    link(
        project,
        "for (size_t i = 0; i < size; i++) if (i > 7 || data[i] > 126 || data[i] < 9) abort();"
        + BRANCHES,
    )
    project.write("corpus/long", "a long seed")
    limits = "-timeout=-1 -rss_limit_mb=-1 -max_total_time=-1 -max_len=8"
    fuzzer(project, f"{limits} -only_ascii=1 -seed=-1 -runs=5000 corpus")
    assert any(data.startswith(b"xy") for data in files(project, "corpus").values())
    fuzzer(project, f"{limits} -runs=0 corpus")
    fuzzer(project, f"{limits} corpus/long")
    fuzzer(project, "corpus/long", 77)
    fuzzer(project, f"{limits} -seed=1 -runs=5000 corpus", 77)


def test_the_empty_input_runs_even_without_fuzzing(project):
    link(project, "if (!size) abort();")
    project.write("corpus/one", "1")
    fuzzer(project, "-runs=0 -exact_artifact_path=out/it corpus", 77)
    assert files(project, "out") == {"it": b""}
