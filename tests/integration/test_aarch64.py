"""The source compiles for aarch64, and the engine's unit tests pass there under qemu-user."""

from conftest import ROOT

CLANG = (
    f"clang-19 --target=aarch64-linux-gnu -std=gnu11 -D_GNU_SOURCE -I{ROOT}/src -I{ROOT}/include"
)
STRICT = "-Wall -Wextra -Wno-missing-field-initializers -Werror"
HEADERS = "-isystem /usr/aarch64-linux-gnu/include -idirafter /usr/include -idirafter /usr/include/lua5.4 -idirafter /usr/lib/llvm-19/include -idirafter /usr/include/$(gcc -print-multiarch)"
CMOCKA = ROOT / ".tools/arm64/usr/lib/aarch64-linux-gnu"
QEMU = f"qemu-aarch64 -L /usr/aarch64-linux-gnu -E LD_LIBRARY_PATH={CMOCKA}"


def succeed(project, command):
    done = project.shell(command)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


def test_every_source_compiles(project):
    version = "-DFUZZGATE_VERSION='\"0\"'"
    sources = f"{ROOT}/src/*/*.c {ROOT}/src/kinds/*/*.c"
    succeed(project, f"{CLANG} {STRICT} {HEADERS} {version} -fsyntax-only {sources}")


def test_the_engine_passes_its_unit_tests(project):
    sources = f"{ROOT}/src/engine/*.c {ROOT}/src/engine/*/*.c"
    succeed(project, f"{CLANG} {STRICT} -O2 -c {sources} && ar rcs engine.a *.o")
    unit = f"{ROOT}/tests/unit/test_engine.c {ROOT}/src/base/memory.c"
    succeed(project, f"{CLANG} {HEADERS} {unit} engine.a -lm {CMOCKA}/libcmocka.so.0 -o unit")
    assert "PASSED" in succeed(project, f"{QEMU} ./unit")
