"""Harnesses written for libFuzzer run unchanged."""

import hashlib

from conftest import OVERFLOW, harness


def test_a_healthy_target_passes_with_evidence(project, any_compiler):
    project.target(compiler=any_compiler)
    result = project.run("--runs", 50000, time=60)
    receipt, target = result.json, result.target()
    assert (receipt["schema"], receipt["verdict"], receipt["next"]) == (
        "fuzzgate.receipt/1",
        "pass",
        "benchmarks",
    )
    assert receipt["evidence"].startswith(
        f"method:native; crashes:0; corpus:{target['corpus']}; time:"
    )
    assert 50000 <= target["executions"] < 50100
    assert 0 < target["sanitized_executions"] < target["executions"]
    assert target["edges"] >= 3
    assert target["corpus"] == len(project.corpus())
    assert any(path.read_bytes().startswith(b"xy") for path in project.corpus())
    assert all(
        path.name == hashlib.sha1(path.read_bytes()).hexdigest() for path in project.corpus()
    )
    assert project("report", "--format", "json").json == receipt
    assert "PASS" in project("report", receipt["run"][:-2]).out


def test_the_input_has_exactly_its_size(project, any_compiler):
    project.target("if (size == 3) sink = data[3];", compiler=any_compiler)
    finding = project.find()
    assert finding["summary"] == "heap-buffer-overflow, read of 1 in LLVMFuzzerTestOneInput"
    assert len(project.read(finding["input"])) == 3


def test_the_initialiser_runs_first(project, any_compiler):
    above = "static int ready; int LLVMFuzzerInitialize(int *c, char ***v) { ready = *c > 0 && **v; return 0; }"
    project.target("if (!ready) abort(); if (size > 3) sink = 1;", above, compiler=any_compiler)
    project.run("--runs", 2000, time=60)


def test_a_custom_mutator_makes_the_inputs(project, any_compiler):
    above = """size_t LLVMFuzzerMutate(uint8_t *, size_t, size_t);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed) {
    size = LLVMFuzzerMutate(data + 1, size ? size - 1 : 0, most - 1) + 1;
    data[0] = '!';
    return size;
}"""
    body = "if (size && data[0] != '!') exit(1); if (size > 2 && data[1] == 'a' && data[2] == 'b') sink = 1;"
    project.target(body, above, compiler=any_compiler)
    project.run("--runs", 300000, time=60)
    assert any(path.read_bytes().startswith(b"!ab") for path in project.corpus())


def test_a_leak_of_the_mutator_is_no_finding_and_hides_none(project):
    above = """size_t LLVMFuzzerMutate(uint8_t *, size_t, size_t);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed) {
    kept = malloc(24);
    return LLVMFuzzerMutate(data, size, most);
}"""
    project.target("if (size > 3) { kept = malloc(size); free(kept); }", above)
    project.run("--runs", 3000, time=60)
    project.target("if (size > 3) { kept = malloc(40); kept = NULL; }", above)
    found = project.run("--runs", 3000, time=60, code=1).finding
    assert (found["class"], found["frames"][0]["function"]) == ("leak", "LLVMFuzzerTestOneInput")


def test_a_custom_crossover_is_called(project):
    above = """size_t LLVMFuzzerCustomCrossOver(const uint8_t *a, size_t m, const uint8_t *b, size_t n,
                                 uint8_t *out, size_t most, unsigned seed) {
    kept = &out;
    close(creat("crossed", 0600));
    return 0;
}"""
    project.target(above=above, writable=["."])
    project.run("--runs", 5000, time=60)
    assert (project.root / "crossed").exists()


def test_rejected_inputs_stay_out_of_the_corpus(project, any_compiler):
    project.target(
        "if (size && data[0] == 'r') return -1; if (size > 4) sink = 1;", compiler=any_compiler
    )
    project.run("--runs", 30000, time=60)
    assert project.corpus()
    assert not any(path.read_bytes().startswith(b"r") for path in project.corpus())


def test_a_dictionary_supplies_what_nothing_else_can(project):
    above = """static uint64_t scramble(const uint8_t *at, size_t size) {
    uint64_t h = 0;
    while (size--) { h = (h ^ *at++) * 0x9e3779b97f4a7c15; h ^= h >> 29; }
    return h;
}"""
    word, value = b'k\x00"e\\y-9fq27xz', 0
    for byte in word:
        value = (value ^ byte) * 0x9E3779B97F4A7C15 % 2**64
        value ^= value >> 29
    project.write("t.dict", b'\xef\xbb\xbf# words\r\n\r\n  key@1 = "k\\x00\\"e\\\\y-9fq27xz"  \r\n')
    project.target(
        f"if (size >= {len(word)} && scramble(data, {len(word)}) == {value}ULL) abort();",
        above,
        dict="t.dict",
    )
    assert project.read(project.find()["input"]) == word


def test_cxx_with_the_data_provider(project, any_compiler):
    above = """#include <fuzzer/FuzzedDataProvider.h>
#include <stdexcept>
namespace shop { struct Cart { template <class T> void add(T count, const std::string &item) {
    if (count == 4242 && item == "pear")
        throw std::runtime_error("sold out");
} }; }"""
    body = """FuzzedDataProvider input(data, size);
    uint16_t count = input.ConsumeIntegral<uint16_t>();
    shop::Cart().add(count, input.ConsumeRemainingBytesAsString());"""
    project.target(body, above, cxx=True, compiler=any_compiler)
    finding = project.find()
    assert finding["summary"] == "uncaught exception, std::runtime_error in shop::Cart::add"
    assert project.read(finding["input"]) == b"pear\x92\x10"


def test_source_files_need_no_configuration(project):
    project.write("lib/fill.c", "#include <stdlib.h>\n" + OVERFLOW.replace("static ", "") + "\n")
    project.write("a.c", harness('if (STARTS("go")) fill(size);', "void fill(size_t);"))
    finding = project.find("a.c", "lib/fill.c")
    assert finding["frames"][0] == {"function": "fill", "file": "lib/fill.c", "line": 4}
    assert project.shell(finding["reproduce"]).returncode == 1
    assert project.listed()[0]["id"] == finding["id"]


def test_one_build_is_enough(project, compiler):
    project.target(
        'if (STARTS("MAGIC-WORD")) fill(size);', OVERFLOW, builds="one", compiler=compiler
    )
    assert project.find()["class"] == "memory"
    assert list(project("build", "--json").target()["builds"]) == ["address"]


def test_threads_that_the_initialiser_starts_are_there(project):
    above = """static int ask[2], answer[2];
static void *serve(void *unused) {
    for (char byte; read(ask[0], &byte, 1) == 1;) { if (byte == 'T') abort(); write(answer[1], &byte, 1); }
    return unused;
}
int LLVMFuzzerInitialize(int *c, char ***v) {
    pthread_t thread;
    return pipe(ask) || pipe(answer) || pthread_create(&thread, 0, serve, 0);
}"""
    project.target(
        "char byte; if (size) { write(ask[1], data, 1); read(answer[0], &byte, 1); }", above
    )
    assert project.find()["frames"][0]["function"] == "serve"


def test_a_counted_run_repeats_exactly(project, compiler):
    body = """for (size_t i = 0; i + 1 < size; i++) {
        if (data[i] == '<' && data[i + 1] == '>') sink++;
        if (data[i] == 'a' + i % 7) sink--;
    }
    if (STARTS("header")) sink = 5;"""
    project.target(body, compiler=compiler)
    project.target(name="other", compiler=compiler)
    outcomes = []
    for state, seed in (("a", 7), ("b", 7), ("c", 8)):
        target = project.run(
            "--runs", 200000, "--state", state, "--cache", "cache", "--seed", seed, time=120
        ).target()
        files = sorted(path.name for path in (project.root / state / "corpus" / "t").iterdir())
        outcomes.append(
            (files, target["executions"], target["sanitized_executions"], target["means"])
        )
    assert outcomes[0] == outcomes[1]
    assert outcomes[0] != outcomes[2]


def test_workers_share_what_they_find(project):
    body = (
        'for (size_t i = 0; i < size && i < 6 && data[i] == "shared"[i]; i++) if (i == 5) sink = 1;'
    )
    project.target(body)
    receipt = project.run("--runs", 100000, jobs=2, time=60).json
    logs = {
        path.name for path in (project.root / ".fuzzgate/runs" / receipt["run"]).glob("*.fast.log")
    }
    assert logs == {"t.1.fast.log", "t.2.fast.log"}
    assert any(path.read_bytes().startswith(b"shared") for path in project.corpus())
