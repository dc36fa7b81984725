"""Atheris harnesses: their interpreter, extension modules, and a published package."""

import subprocess
from pathlib import Path

from projects import PYTHON_FILES, PYTHON_FIX, from_finding_to_green, lay_out, mend

TOOLS = Path(__file__).resolve().parents[2] / ".venv"
MODULE = """#define PY_SSIZE_T_CLEAN
#include <Python.h>
static int sum(const char *data, Py_ssize_t size) {
    char *row = PyMem_Calloc(8, 1);
    int result = size > 6 && memcmp(data, "WIDGET", 6) == 0 ? row[data[6] & 15] : 0;
    PyMem_Free(row);
    assert(size != 5 || data[0] != '!' || !getenv("FAULTS"));
    if (size == 5 && data[0] == '0' && getenv("FAULTS"))
        *(volatile int *)(size_t)(16 + size * 0) = 1;
    return result;
}
static PyObject *load(PyObject *self, PyObject *data) {
    return PyLong_FromLong(sum(PyBytes_AsString(data), PyBytes_Size(data)));
}
static PyMethodDef methods[] = {{"load", load, METH_O}, {0}};
static PyModuleDef module = {PyModuleDef_HEAD_INIT, "widget._fast", NULL, -1, methods};
PyMODINIT_FUNC PyInit__fast(void) { return PyModule_Create(&module); }
"""
EXTENSION_FILES = {
    "setup.py": 'from setuptools import Extension, setup\nsetup(name="widget", packages=["widget"], ext_modules=[Extension("widget._fast", ["c/fast.c"], extra_link_args=["-s"])])\n',
    "c/fast.c": MODULE,
    "widget/__init__.py": "from ._fast import load as fast\ndef load(data):\n    while data == b'stuck': pass\n    return fast(data)\n",
    "fuzz/loader.py": PYTHON_FILES["fuzz/loader.py"],
}
EXTENSION_FIX = ("c/fast.c", "& 15", "& 7")


def make_environment(project, name, with_atheris=True):
    """Returns its folder of packages. It borrows Atheris from the tests' own."""
    command = [TOOLS / "bin/python", "-m", "venv", "--without-pip", project.root / name]
    subprocess.run(command, check=True)
    [packages] = (project.root / name).glob("lib/*/site-packages")
    if with_atheris:
        (packages / "tools.pth").write_text(str(next(TOOLS.glob("lib/*/site-packages"))))
    return packages


def install(packages, requirement):
    command = [TOOLS / "bin/pip", "install", "-q", "--upgrade", "--target", packages, requirement]
    subprocess.run(command, check=True)


def test_a_published_package_fails_at_its_old_version_and_not_at_its_new(project):
    packages = make_environment(project, "env")
    install(packages, "tomli==1.0.2")
    harness = """import sys, atheris
with atheris.instrument_imports():
    import tomli
def one_input(data):
    try:
        tomli.loads("day = 1988-02-%02d" % (sum(data) % 32))
    except tomli.TOMLDecodeError:
        pass
atheris.Setup(sys.argv, one_input)
atheris.Fuzz()
"""
    project.write("fuzz/dates.py", harness)
    assert project("init", "--json").json["targets"] == [{"name": "dates", "kind": "python"}]
    result = project.run("--fail-fast", time=60, code=1)
    finding = result.finding
    assert (finding["kind"], Path(finding["frames"][0]["file"]).parent.name) == (
        "ValueError",
        "tomli",
    )
    assert result.target("dates")["compiler"].endswith("(env/bin/python)")
    project("findings", "promote", finding["id"])
    project("replay", code=1)
    install(packages, "tomli==2.0.1")
    assert project("replay", "--json").target("dates")["seeds_replayed"] == 1


def test_an_environment_without_atheris_is_named(project):
    lay_out(project, {**PYTHON_FILES, "fuzz/seeds/loader/a": "abc"})
    mend(project, PYTHON_FIX)
    make_environment(project, ".venv", with_atheris=False)
    project("init")
    assert "because .venv/bin/python cannot import atheris" in project("replay").out


def test_a_memory_bug_of_an_extension_from_init_to_a_green_replay(project):
    lay_out(project, {**EXTENSION_FILES, "fuzz/seeds/loader/a": "WIDGET\0"})
    mend(project, ("widget/__init__.py", "b'stuck'", "None"))
    project("init")
    project.commit()
    result = from_finding_to_green(project, EXTENSION_FIX, ("sum", "c/fast.c", 5))
    assert (result.finding["class"], result.finding["kind"]) == ("memory", "heap-buffer-overflow")
    assert [frame["function"] for frame in result.finding["frames"]] == ["sum", "load"]
    assert result.target("loader")["sanitizers"] == ["address", "undefined"]
    assert project("build", "--json").target("loader")["cached"]
    assert (
        project.git("status", "--short", "--untracked-files=all", "c", "widget", "build")
        == "M c/fast.c"
    )
    project.commit()
    mend(project, ("c/fast.c", "& 7", "& 15"))
    assert project.run("--base", "HEAD", "--fail-fast", time=60, code=1).finding["base"] == "clean"


def test_an_extension_in_another_folder_has_its_other_faults_told_apart(project):
    lay_out(
        project,
        {f"python/{name}": text for name, text in EXTENSION_FILES.items() if "fuzz" not in name},
    )
    project.write("fuzz/loader.py", EXTENSION_FILES["fuzz/loader.py"])
    keys = {
        "python": "fuzz/loader.py",
        "env": {"FAULTS": "1"},
        "timeout": "1s",
    }
    project.configure(targets={"t": keys})
    for text, kind, file in [
        ("!....", "assertion", "python/c/fast.c"),
        ("0....", "null-dereference", "python/c/fast.c"),
        ("stuck", "timeout", "python/widget/__init__.py"),
    ]:
        finding = project.probe(text, code=1).finding
        assert (finding["kind"], finding["frames"][0]["file"]) == (kind, file)
    mend(project, ("python/c/fast.c", "return result;", "return absent;"))
    assert "absent" in project.run(code=3).target()["reason"]


def test_an_extension_that_was_built_elsewhere_is_no_evidence(project):
    lay_out(
        project,
        {
            **EXTENSION_FILES,
            "fuzz/seeds/t/a": "abc",
            "widget/__init__.py": "from ._fast import load\n",
        },
    )
    mend(project, ("fuzz/loader.py", "def one_input", "@atheris.instrument_func\ndef one_input"))
    assert project.shell("python3 setup.py build_ext --inplace").returncode == 0
    project.configure(targets={"t": {"python": "fuzz/loader.py", "build_extensions": False}})
    assert (
        "without coverage: widget/_fast" in project("replay", "--json", code=3).target()["reason"]
    )
    project.configure(targets={"t": {"python": "fuzz/loader.py"}})
    project("replay")


def test_a_pass_needs_more_than_the_harness_instrumented_and_keeps_its_assertions(project):
    lay_out(project, {**PYTHON_FILES, "fuzz/seeds/t/a": "abc"})
    project.configure(targets={"t": {"python": "fuzz/loader.py", "env": {"PYTHONOPTIMIZE": "1"}}})
    project("replay")
    mend(project, ("widget/__init__.py", "row = [0] * 8", "assert len(data) < 4"))
    project.probe("long", code=1)
    mend(project, ("fuzz/loader.py", "import sys", "import sys, widget"))
    mend(project, ("fuzz/loader.py", "def one_input", "@atheris.instrument_func\ndef one_input"))
    assert "widget/__init__.py" in project("replay", "--json", code=3).target()["reason"]
