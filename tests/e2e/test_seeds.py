"""Each committed seed runs, or keeps the run from passing and is named."""

import os
import shutil

import pytest

POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'ab' * 32}\nsize 12\n"


@pytest.fixture
def seeded(project):
    """Has a command for its target, which needs no build, and crashes on the input `bad`."""
    project.configure(targets={"t": {"command": "grep -qx bad && kill -SEGV $$; true"}})
    project.seed("good")
    return project


def link(project, path, to):
    (project.root / path).parent.mkdir(parents=True, exist_ok=True)
    (project.root / path).symlink_to(to)


def with_seeds(project, *places):
    project.config["targets"]["t"]["seeds"] = list(places)
    project.configure()


def passes(project, *words):
    receipt = project("replay", "--json", *words).json
    assert receipt["warnings"] == []
    return receipt


def names(project, *parts, **options):
    """Neither `replay` nor `run` passes, and both say why."""
    replayed = project("replay", "--json", code=3, **options)
    for result in (replayed, project.run("--runs", 30, time=60, code=3, **options)):
        assert all(part in result.json["reason"] for part in parts), result.json["reason"]


@pytest.mark.parametrize(
    ("file", "links", "places"),
    [
        ("fuzz/seeds/t/.hidden", {}, []),
        ("fuzz/seeds/t/.folder/bad", {}, []),
        ("samples/deep/bad", {"fuzz/seeds/t/samples": "../../../samples"}, []),
        ("far/bad", {"fuzz/seeds/t/near": "../../../near", "near/far": "../far"}, []),
        (
            "far/bad.bin",
            {"samples/far": "../far", "samples/a.bin": "../fuzzgate.yaml"},
            ["samples/**/*.bin"],
        ),
    ],
)
def test_hidden_and_linked_seeds_run(seeded, file, links, places):
    for path, to in links.items():
        link(seeded, path, to)
    with_seeds(seeded, *places)
    seeded.write(file, "bad")
    assert seeded.read(seeded("replay", "--json", code=1).finding["input"]) == b"bad"


def test_a_loop_of_folders_runs_each_seed_once(seeded):
    link(seeded, "fuzz/seeds/t/again", ".")
    link(seeded, "fuzz/seeds/t/inner/up", "..")
    assert passes(seeded)["targets"][0]["seeds"] == 1


@pytest.mark.parametrize(
    ("path", "to"), [("fuzz/seeds/t/key", "gone"), ("fuzz/seeds/t/key", "key")]
)
def test_a_broken_link_is_named(seeded, path, to):
    link(seeded, path, to)
    names(seeded, path, "a link that leads to no file")


def test_a_seed_folder_that_is_a_broken_link_is_named(seeded):
    shutil.rmtree(seeded.root / "fuzz/seeds")
    link(seeded, "fuzz/seeds", "../elsewhere")
    names(seeded, "fuzz/seeds is a link")


def test_an_lfs_pointer_is_named_unless_it_is_meant(seeded):
    seeded.seed(POINTER, name="large")
    names(seeded, "fuzz/seeds/t/large", "Git LFS")
    seeded.write(".gitattributes", "large -filter\n")
    seeded.commit()
    assert passes(seeded)["targets"][0]["seeds"] == 2


def test_an_unreadable_seed_is_named(seeded):
    seeded.seed("secret", name="closed").chmod(0)
    drop = ["setpriv", "--bounding-set", "-dac_override,-dac_read_search"]
    names(seeded, "fuzz/seeds/t/closed is unreadable", prefix=drop if os.geteuid() == 0 else [])


def test_a_link_that_was_checked_out_as_text_is_named(seeded):
    seeded.write("samples/bad", "bad")
    link(seeded, "fuzz/seeds/t/samples", "../../../samples")
    seeded.commit()
    (seeded.root / "fuzz/seeds/t/samples").unlink()
    seeded.git("-c", "core.symlinks=false", "checkout", "--", ".")
    names(seeded, "fuzz/seeds/t/samples", "checked out as a text file")


def test_what_a_sparse_checkout_left_out_is_named(seeded):
    seeded.seed("bad", name="old/bad")
    seeded.write("docs/page", "")
    seeded.commit()
    seeded.git("sparse-checkout", "set", "--no-cone", "/*", "!old")
    names(seeded, "fuzz/seeds/t/old/bad", "sparse checkout")
    seeded.git("sparse-checkout", "disable")
    seeded.git("rm", "-rq", "fuzz/seeds/t/old")
    seeded.git("sparse-checkout", "set", "--no-cone", "/*", "!docs")
    passes(seeded)


def test_a_submodule_that_is_not_checked_out_is_named(seeded):
    commit = seeded.commit()
    for path in ("vendor/other", "vendor/samples"):
        seeded.git("update-index", "--add", "--cacheinfo", f"160000,{commit},{path}")
        (seeded.root / path).mkdir(parents=True)
    passes(seeded)
    with_seeds(seeded, "vendor/samples")
    names(seeded, "vendor/samples is a submodule")


def test_a_pattern_that_matches_nothing_is_refused(seeded):
    with_seeds(seeded, "samples/*.bin")
    assert "samples/*.bin" in seeded("replay", code=2).err


@pytest.mark.parametrize("path", ["fuzz/seeds/former/bad", "fuzz/seeds/bad", "fuzz/seeds/.old/bad"])
def test_a_seed_of_no_target_is_named(seeded, path):
    seeded.write(path, "bad")
    names(seeded, f"no target runs the seed {path}")


def test_the_seeds_of_a_go_test_or_a_binary_that_is_gone_are_named(seeded):
    held = {"posture": "held", "reason": "needs no toolchain here"}
    seeded.config["targets"] |= {"FuzzNew": {"go": "pkg", **held}, "new": {"cargo": "fuzz", **held}}
    seeded.configure()
    seeded.write(
        "pkg/a_test.go", "func FuzzNew(f *testing.F) {}\nfunc FuzzOther(f *testing.F) {}\n"
    )
    seeded.write("fuzz/Cargo.toml", '[[bin]]\nname = "new"\n')
    for folder in ("pkg/testdata/fuzz/FuzzNew", "pkg/testdata/fuzz/FuzzOther", "fuzz/corpus/new"):
        seeded.write(f"{folder}/a", "a")
    seeded.commit()
    seeded.write("fuzz/corpus/old/a", "a")
    passes(seeded)
    seeded.write("pkg/testdata/fuzz/FuzzOld/a", "a")
    seeded.commit()
    names(seeded, "pkg/testdata/fuzz/FuzzOld/a", "fuzz/corpus/old/a")


def test_seeds_that_belong_elsewhere_are_no_strays(seeded):
    other = {"command": ["cat"]}
    seeded.config["targets"] |= {
        "held": {**other, "posture": "held", "reason": "later"},
        "u": {
            **other,
            "seeds": ["fuzz/seeds/common"],
            "dict": "fuzz/seeds/u.dict",
            "seed_generator": "sh fuzz/seeds/make.sh @@",
        },
    }
    seeded.configure()
    seeded.write("nightly.yaml", "targets: {slow: {command: [cat]}}")
    link(seeded, "fuzz/seeds/u/linked", "../linked")
    for folder in ("held", "common", "linked", "slow"):
        seeded.seed("a", target=folder)
    for name in (
        ".gitattributes",
        ".DS_Store",
        "README.md",
        "u.dict",
        "make.sh",
        "empty/.gitkeep",
        "t/.gitkeep",
    ):
        seeded.write(f"fuzz/seeds/{name}", "")
    assert passes(seeded, "t")["targets"][1]["seeds"] == 1
    passes(seeded, "--shard", "2/2")
    passes(seeded, "--config", "nightly.yaml")


def test_source_files_on_the_command_line_have_seeds_of_their_own(seeded):
    configuration = seeded.read("fuzzgate.yaml")
    seeded.target(name="loose")
    seeded.write("fuzzgate.yaml", configuration)
    seeded.seed("xy!", target="loose")
    passes(seeded, "loose.c")
    passes(seeded)


def test_a_seed_longer_than_max_len_runs_whole(project):
    project.target("if (size == 300 && data[299] == 'z') abort();", max_len=8)
    project.seed("z" * 300)
    assert project("replay", "--json", code=1).finding["input_bytes"] == 300
    assert (
        project.run("--fail-fast", "--state", "fresh", time=40, code=1).finding["input_bytes"]
        == 300
    )
