"""`init` takes the seeds and dictionaries that lie in the tree."""

import tarfile
import zipfile

import yaml
from conftest import harness

LFS_POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 12\n"


def written(project):
    result = project("init", "--json").json
    return yaml.safe_load(project.read("fuzzgate.yaml"))["targets"], " ".join(result["warnings"])


def test_each_harness_gets_its_own_seeds_and_dictionary(project):
    for name in ("fuzz/read_fuzzer.c", "fuzz/write_fuzzer.c"):
        project.write(name, harness())
    for name in ("read_corpus/1", "read_corpus/README", "corpus/write/[a] b", "write.in/2"):
        project.write(f"fuzz/{name}", name)
    project.write("fuzz/read.dict", '\ufeff# tags\r\n"xy"\r\n')
    project.write("fuzz/write.dict", "colour\nflavour\n")
    targets, warnings = written(project)
    assert targets["read_fuzzer"]["seeds"] == ["fuzz/read_corpus"]
    assert targets["read_fuzzer"]["dict"] == "fuzz/read.dict"
    assert targets["write_fuzzer"]["seeds"] == ["fuzz/corpus/write", "fuzz/write.in"]
    assert "dict" not in targets["write_fuzzer"]
    assert "fuzz/write.dict:1" in warnings


def test_files_that_cannot_run_are_left_out_and_the_project_passes(project):
    project.write("fuzz/t.c", harness())
    project.write(".gitignore", "grown\n")
    for name in ("1.png", "2.png", "a1", "a2", "lone", "more/3", "grown", "make.sh"):
        project.write(f"fuzz/corpus/{name}", name)
    project.write("fuzz/corpus/pointer", LFS_POINTER)
    project.write("fuzz/corpus/large", bytes(2**20 + 1))
    project.write("fuzz/t_seed_corpus.zip", "PK")
    project.write("fuzz/words.dict", "colour\n")
    (project.root / "fuzz/corpus/dangling").symlink_to("nowhere")
    project.commit()
    targets, warnings = written(project)
    assert targets["t"]["seeds"] == [f"fuzz/corpus/{n}" for n in ("*.png", "a*", "lone", "more")]
    for name in ("pointer", "large", "dangling", "t_seed_corpus.zip"):
        assert name in warnings
    assert "words.dict" not in warnings
    assert project.run("--runs", 2000, time=60).target()["seeds_replayed"] == 6


def test_the_files_of_an_archive_of_seeds_run_and_any_other_archive_is_one_seed(project):
    project.write("fuzz/t.c", harness())
    project.write("fuzz/t_corpus/sample.zip", "PK")
    with zipfile.ZipFile(project.root / "fuzz/t_seed_corpus.zip", "w") as archive:
        for name in ("a", "../b", "c/d"):
            archive.writestr(name, name)
    with tarfile.open(project.root / "fuzz/seeds.tar.gz", "w:gz") as archive:
        archive.add(project.root / "fuzz/t.c", "e")
    targets, warnings = written(project)
    assert targets["t"]["seeds"] == ["fuzz/t_corpus", "fuzz/seeds.tar.gz", "fuzz/t_seed_corpus.zip"]
    assert not warnings
    assert project("replay", "--json").target()["seeds_replayed"] == 5
    project.write("fuzz/seeds.tar.gz", "damaged")
    assert "seeds.tar.gz" in project("replay", "--json", code=3).target()["reason"]
