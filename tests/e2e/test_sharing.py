"""Shards, merging, and stores of corpora."""

import json
import shutil

import pytest
from conftest import OVERFLOW, Project

FAULTY = 'if (STARTS("boom")) fill(size);'


def shard(project, index, count, code=0, state=None):
    words = ["--shard", f"{index}/{count}", "--state", state or f"s{index}", "--cache", "cache"]
    return project.run(*words, "--runs", 30000, time=60, code=code)


def test_shards_of_targets_merge_into_one_verdict_once(project):
    project.target(name="a")
    project.target(FAULTY, OVERFLOW, name="b")
    project.commit()
    parts = [shard(project, 1, 2), shard(project, 2, 2, code=1)]
    merged = project("merge", "--json", "s1", "s2", code=1)
    assert [target["verdict"] for target in merged.json["targets"]] == ["pass", "fail"]
    assert merged.target("a")["executions"] == parts[0].target("a")["executions"]
    assert merged.finding["input"] == f".fuzzgate/findings/{parts[1].finding['id']}/input"
    assert len(project.corpus("a")) == parts[0].target("a")["corpus"]

    def state():
        paths = [path for path in project.root.glob(".fuzzgate/*/**/*") if path.is_file()]
        return {path: path.read_bytes() for path in paths}, project.listed()

    before = state()
    assert project("merge", "--json", "s1", "s2", code=1).json == merged.json
    assert state() == before
    assert project("merge", "--json", "s2", "s1", "s2", code=1).target("b") == merged.target("b")
    shutil.rmtree(project.root / "s2")
    assert "Stack" in project("findings", "show", merged.finding["id"]).out
    assert project.shell(merged.finding["reproduce"]).returncode == 1


def test_shards_share_one_targets_effort_and_none_may_be_missing(project):
    project.target(
        "if (size > 8) { static int n[256]; for (size_t i = 0; i < size; i++) if (data[i] > 200) sink = n[0]; }"
    )
    project.commit()
    for index in (1, 2, 3):
        shard(project, index, 3)
    corpora = [
        {path.name for path in project.root.glob(f"s{index}/corpus/t/*")} for index in (1, 2)
    ]
    assert corpora[0] != corpora[1]
    assert project("merge", "--json", "s1", "s2", "s3").target()["executions"] >= 90000
    assert "missing shard: 2/3" in project("merge", "s1", "s3", "s3", code=3).out
    assert "absent has no receipt" in project("merge", "s1", "absent", "s3", code=3).out
    project.commit()
    shard(project, 1, 3)
    shard(project, 2, 3)
    assert "s3 is from another commit" in project("merge", "s1", "s2", "s3", code=3).out
    shard(project, 3, 4)
    assert "another split" in project("merge", "s1", "s2", "s3", code=3).out


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: text[:200],
        lambda text: text.replace('"complete": true', '"complete": false'),
        lambda text: json.dumps(
            {**json.loads(text), "findings": [{"id": "../../x", "targets": []}]}
        ),
        lambda text: json.dumps({**json.loads(text), "targets": [1]}),
    ],
)
def test_a_damaged_or_unfinished_shard_is_no_pass(project, damage):
    project.target()
    shard(project, 1, 2)
    shard(project, 2, 2)
    (receipt,) = project.root.glob("s2/runs/*/receipt.json")
    receipt.write_text(damage(receipt.read_text()))
    project("merge", "s1", "s2", code=3)


def with_inputs(root, inputs):
    project = Project(root)
    project.target()
    for number in inputs:
        project.write(f"new/{number}", str(number))
    project("corpus", "add", "t", "new") if inputs else None
    return project


def test_a_folder_takes_packs_from_many_writers_and_checks_them(tmp_path):
    store = tmp_path / "store"
    writers = [with_inputs(tmp_path / str(n), range(100 * n, 100 * n + 150)) for n in range(4)]
    pushes = [writer.start("corpus", "push", store) for writer in writers]
    assert [push.wait() for push in pushes] == [0] * 4
    packs = sorted(store.glob("t/*"))
    assert len(packs) == 4
    assert writers[0]("corpus", "push", "t", store, "--json").json["packs"] == 0
    assert writers[0]("corpus", "pull", store, "--json").json["inputs"] == 300
    assert writers[0]("corpus", "pull", store, "--json").json["packs"] == 0
    assert writers[0]("corpus", "push", store, "--json").json["packs"] == 0
    reader = with_inputs(tmp_path / "reader", [])
    packs[0].write_bytes(packs[1].read_bytes())
    result = reader("corpus", "pull", store, "--json", code=4).json
    assert (result["damaged"], result["packs"]) == ([f"t/{packs[0].name}"], 3)
    packs[0].unlink()
    for writer in writers:
        writer("corpus", "push", store)
    reader("corpus", "pull", store)
    assert len(reader.corpus()) == 450
    shutil.rmtree(writers[0].root / ".fuzzgate/corpus")
    writers[0]("corpus", "pull", store)
    assert len(writers[0].corpus()) == 450
    assert writers[0]("corpus", "pull", tmp_path / "empty", "--json").json["inputs"] == 0
    assert "no store was given" in writers[0]("corpus", "push", "t", code=2).err
