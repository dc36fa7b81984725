"""Input past a limit is refused without being held in memory."""

import os
import zipfile

import pytest

CAP = ["prlimit", f"--data={128 << 20}", "--cpu=5"]
HUGE = 1 << 36


def huge(project, name):
    os.truncate(project.write(name, ""), HUGE)


def refused(project, *words):
    return project(*words, prefix=CAP, code=2).err


@pytest.mark.parametrize(
    ("name", "words", "limit"),
    [
        ("fuzzgate.yaml", ["run"], "1 MiB"),
        ("t.dict", ["run"], "1 MiB"),
        ("fuzz/known.yaml", ["run"], "64 MiB"),
        ("fuzz/baseline.json", ["run"], "64 MiB"),
        ("fuzz/seeds/t/seed", ["run"], "16 MiB"),
        ("input", ["probe", "t", "input"], "16 MiB"),
        ("input", ["corpus", "add", "t", "input"], "16 MiB"),
    ],
)
def test_a_huge_file(project, name, words, limit):
    project.write("t.dict", '"a"\n')
    project.target(dict="t.dict")
    huge(project, name)
    message = refused(project, *words)
    assert name in message
    assert limit in message


@pytest.mark.parametrize(
    ("words", "limit"),
    [
        (["run", "--jobs", 1025], "1024"),
        (["run", "--shard", "1/100001"], "100000"),
        (["run", "--steps", 100001], "100000"),
        (["campaign", "start", "--time", "367d"], "a year"),
        (["campaign", "start", "--time", 9, "--workers", 1001], "1000"),
    ],
)
def test_a_huge_number(project, words, limit):
    project.target()
    assert limit in refused(project, *words)


def test_too_many_tokens(project):
    project.write("t.dict", "".join(f'"{number}"\n' for number in range(16385)))
    project.target(dict="t.dict")
    assert "16384" in refused(project, "run")


def test_an_archive_that_unpacks_to_too_much(project):
    project.target()
    with zipfile.ZipFile(
        project.root / "a.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=1
    ) as zipped:
        for number in range(65):
            zipped.writestr(str(number), bytes(16 << 20))
    assert "1 GiB" in refused(project, "corpus", "add", "t", "a.zip")
    assert project.corpus() == []


def test_a_folder_that_is_too_deep(project):
    project.target()
    project.write("d/" * 70 + "input", "x")
    assert "64" in refused(project, "corpus", "add", "t", "d")


def test_a_huge_receipt_is_a_missing_shard(project):
    project.target()
    huge(project, "shard/runs/1/receipt.json")
    assert "no receipt that can be read" in project("merge", "shard", prefix=CAP, code=3).out
