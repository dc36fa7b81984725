"""The source compiles for aarch64, and the engine works there under qemu-user."""

import pytest
from conftest import ROOT, harness

CLANG = f"clang-19 --target=aarch64-linux-gnu -std=gnu11 -D_GNU_SOURCE -I{ROOT}/src -I{ROOT}/include"
STRICT = "-Wall -Wextra -Wno-missing-field-initializers -Werror"
HEADERS = "-isystem /usr/aarch64-linux-gnu/include -idirafter /usr/include -idirafter /usr/include/lua5.4 -idirafter /usr/include/$(gcc -print-multiarch)"
CMOCKA = ROOT / ".tools/arm64/usr/lib/aarch64-linux-gnu"
QEMU = f"qemu-aarch64 -L /usr/aarch64-linux-gnu -E LD_LIBRARY_PATH={CMOCKA}"


def succeed(project, command):
    done = project.shell(command)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


@pytest.fixture
def engine(project):
    succeed(project, f"{CLANG} {STRICT} -O2 -c {ROOT}/src/engine/*.c && ar rcs engine.a *.o")
    return "engine.a -pthread -lm"


def test_every_source_compiles(project):
    version = "-DFUZZGATE_VERSION='\"0\"'"
    succeed(project, f"{CLANG} {STRICT} {HEADERS} {version} -fsyntax-only {ROOT}/src/*/*.c")


def test_the_engine_passes_its_unit_tests_and_finds_a_defect(project, engine):
    unit = f"{ROOT}/tests/unit/test_engine.c {ROOT}/src/base/memory.c"
    succeed(project, f"{CLANG} {HEADERS} {unit} {engine} {CMOCKA}/libcmocka.so.0 -o unit")
    assert "PASSED" in succeed(project, f"{QEMU} ./unit")
    project.write("t.c", harness("if (size > 4 && *(const uint32_t *)data == 0x21746968) abort();"))
    succeed(project, f"{CLANG} -fsanitize-coverage=inline-8bit-counters,pc-table,trace-cmp -c t.c")
    succeed(project, f"{CLANG} t.o {engine} -o t")
    assert project.shell(f"{QEMU} ./t -seed=1 -max_total_time=60").returncode == 77
    assert next(project.root.glob("crash-*")).read_bytes().startswith(b"hit!")
