"""Rust harnesses: of cargo-fuzz, honggfuzz-rs, afl.rs and bolero."""

import os
import subprocess

from projects import (
    CRATE,
    FUZZ_CRATE,
    RUST_FILES,
    RUST_FIX,
    against_the_base,
    from_finding_to_green,
    lay_out,
    mend,
)

PLACE = ("widget::Table::parse", "src/lib.rs", 6)


def has_nightly():
    listed = subprocess.run("rustup toolchain list", shell=True, capture_output=True, check=False)
    return b"nightly" in listed.stdout


def test_a_workspace_from_init_to_a_green_replay(project):
    lay_out(project, RUST_FILES)
    project.commit()
    assert project("init", "--json").json["targets"] == [{"name": "parse", "kind": "cargo"}]
    project("check")
    result = from_finding_to_green(project, RUST_FIX, PLACE)
    assert "index out of bounds" in result.finding["summary"]
    assert result.finding["input_bytes"] == 7
    target = result.target("parse")
    assert target["engine"] == "native"
    assert target["sanitizers"] == (["address"] if has_nightly() else [])
    assert not list(project.root.glob("**/target"))
    against_the_base(project, "parse", RUST_FIX, 6)


def test_stable_rust_with_features_arbitrary_and_cargo_fuzzs_folders(project, monkeypatch):
    monkeypatch.setenv("RUSTUP_TOOLCHAIN", "stable")
    manifest = FUZZ_CRATE % '[features]\ndefault = ["broken"]\nbroken = []\nstrict = []'
    body = """#![no_main]
#[cfg(feature = "broken")]
compile_error!("the default features are on");
libfuzzer_sys::fuzz_target!(|pair: (u32, String)| {
    if cfg!(feature = "strict") && pair.0 == 31337 {
        assert!(pair.1 != "key");
    }
    if pair.0 == 4242 {
        std::hint::black_box(pair.0 * std::hint::black_box(u32::MAX));
    }
});
"""
    lay_out(project, {"fuzz/Cargo.toml": manifest, "fuzz/fuzz_targets/parse.rs": body})
    lay_out(
        project,
        {
            "fuzz/corpus/parse/a": "abcdef",
            "fuzz/artifacts/parse/crash-1": (4242).to_bytes(4, "little"),
        },
    )
    keys = {"cargo": "fuzz", "binary": "parse", "features": ["strict"], "default_features": False}
    project.configure(targets={"t": keys})
    result = project.run("--runs", 300000, time=60, code=1)
    target = result.target()
    assert (target["seeds_replayed"], target["replayed"]["count"], target["sanitizers"]) == (
        1,
        1,
        [],
    )
    assert "nightly" in target["notes"][0]
    forms = {one["frames"][0]["line"]: one["input_debug"].split() for one in result.findings}
    assert forms == {6: ["(", "31337,", '"key",', ")"], 9: ["(", "4242,", '"",', ")"]}
    assert '"key"' in "".join(project("findings", "show", one["id"]).out for one in result.findings)
    project.configure(targets={"t": {**keys, "binary": "prase"}})
    assert "'parse'" in project.run(code=3).target()["fix"]
    assert "fuzz_targets/parse.rs is in no target" in project("check", code=2).out


def test_a_published_crate_panics_at_its_old_version_and_not_at_its_new(project):
    body = """#![no_main]
libfuzzer_sys::fuzz_target!(|text: &str| {
    let _ = httpdate::parse_http_date(text);
});
"""
    manifest = FUZZ_CRATE % 'httpdate = "=0.2.0"'
    lay_out(project, {"fuzz/Cargo.toml": manifest, "fuzz/fuzz_targets/parse.rs": body})
    project("init")
    mend(project, ("fuzzgate.yaml", "{cargo: fuzz}", "{cargo: fuzz, sanitizers: [undefined]}"))
    finding = project.run("--fail-fast", time=120, code=1).findings[0]
    assert finding["kind"] == "panic"
    assert "httpdate-0.2.0" in finding["frames"][0]["file"]
    assert (finding["frames"][-1]["file"], finding["frames"][-1]["line"]) == (
        "fuzz/fuzz_targets/parse.rs",
        3,
    )
    assert "libfuzzer_sys::" not in project.read(finding["input"].replace("input", "log")).decode()
    project("findings", "promote", finding["id"])
    project("replay", code=1)
    mend(project, ("fuzz/Cargo.toml", "=0.2.0", "=1.0.3"))
    assert project("replay", "--json").target("parse")["seeds_replayed"] == 1


def test_the_first_harness_builds_and_is_no_pass_until_it_calls_something(project):
    lay_out(project, {"Cargo.toml": CRATE, "src/lib.rs": "pub fn rows() -> u8 {\n    8\n}\n"})
    assert "fuzz/fuzz_targets/first.rs" in project("init").out
    mend(project, ("fuzzgate.yaml", "{cargo: fuzz}", "{cargo: fuzz, builds: one}"))
    result = project.run("--runs", 2000, time=60, code=3)
    assert "behave differently" in result.target("first")["reason"]


def test_what_cargo_does_not_track_is_not_stale_and_assertions_stay_on(project):
    script = """fn main() {
    println!("cargo:rerun-if-changed=build.rs");
    println!("cargo:rustc-env=LIMIT={}", std::fs::read_to_string("limit").unwrap());
}"""
    library = """pub struct Table;
impl Table {
    pub fn parse(data: &[u8]) {
        debug_assert!(data.len() < env!("LIMIT").parse::<usize>().unwrap() + 0);
    }
}"""
    lay_out(project, {**RUST_FILES, "build.rs": script, "limit": "9", "src/lib.rs": library})
    keys = {"sanitizers": ["undefined"], "env": {"RUSTFLAGS": "-Cdebug-assertions=off"}}
    project.configure(targets={"t": {"cargo": "fuzz", "binary": "parse", "builds": "one", **keys}})
    project.seed("abc")
    project("replay")
    assert project("build", "--json").target()["cached"]
    project.write("limit", "1")
    project("replay", code=1)
    mend(project, ("src/lib.rs", "+ 0", "+ 8"))
    os.utime(project.root / "src/lib.rs", (1e9, 1e9))
    project("replay")


QUICK = "defaults: {sanitizers: [undefined], builds: one}\n"


def init_quickly(project):
    """Returns the names of the targets, which then get one build each."""
    names = [one["name"] for one in project("init", "--json").json["targets"]]
    project.write("fuzzgate.yaml", project.read("fuzzgate.yaml").decode() + QUICK)
    return names


def places(finding):
    return [(frame["file"], frame["line"]) for frame in finding["frames"]]


def test_every_way_of_giving_cargo_flags_is_kept(project, monkeypatch):
    """Of `build` and `target`, cargo takes only the second where that applies."""
    body = """#![no_main]
libfuzzer_sys::fuzz_target!(|_data: &[u8]| {
    let set = [("build", cfg!(build)), ("outer", cfg!(outer)), ("triple", cfg!(triple)),
        ("unix", cfg!(of_unix = "a b")), ("windows", cfg!(of_windows)), ("variable", cfg!(variable))];
    panic!("{:?}", set.iter().filter(|one| one.1).map(|one| one.0).collect::<Vec<_>>());
});
"""
    host = project.shell("rustc -vV | sed -n 's/^host: //p'").stdout.strip()
    build = '[build]\nrustflags = ["--cfg", "build", "-C", "strip=symbols"]\n'
    lay_out(
        project,
        {
            "fuzz/Cargo.toml": FUZZ_CRATE % "",
            "fuzz/fuzz_targets/parse.rs": body,
            "fuzz/.cargo/config.toml": build,
            ".cargo/config.toml": '[build]\nrustflags = ["--cfg=outer"]\n',
        },
    )
    init_quickly(project)
    finding = project.probe("a", target="parse", code=1).finding
    assert '["build", "outer"]' in finding["summary"]
    assert places(finding)[-1] == ("fuzz/fuzz_targets/parse.rs", 5)
    project.write(
        ".cargo/config.toml",
        f"""[target.{host}]
rustflags = "--cfg triple"
[target.'cfg(unix)']
rustflags = ["--cfg", 'of_unix="a b"']
[target.'cfg(windows)']
rustflags = ["--cfg=of_windows"]
""",
    )
    monkeypatch.setenv("RUSTFLAGS", "--cfg variable")
    finding = project.probe("a", target="parse", code=1).finding
    assert '["triple", "unix", "variable"]' in finding["summary"]


def test_a_flag_that_a_change_adds_does_not_reach_the_base(project):
    lay_out(project, RUST_FILES)
    mend(project, ("src/lib.rs", "        if data", "        #[cfg(marks)] if data"))
    init_quickly(project)
    project.commit()
    project.write(".cargo/config.toml", '[build]\nrustflags = ["--cfg=marks"]\n')
    project.write("fuzz/corpus/parse/a", "WIDGET?")
    finding = project.run("--base", "HEAD", "--fail-fast", time=60, code=1).finding
    assert finding["base"] == "clean"


LOOPS = {
    "honggfuzz": (
        'honggfuzz = { version = "=0.5.63", default-features = false }',
        "fn main() {\n    loop { honggfuzz::fuzz!(|data| {\n        std::hint::black_box(widget::Table::parse(data));\n    }); }\n}\n",
    ),
    "afl": (
        'afl = { version = "=0.19.2", optional = true }\n[features]\nwith_afl = ["dep:afl"]',
        '#[cfg(feature = "with_afl")]\nfn main() { afl::fuzz_nohook!(|data: &[u8]| {\n    widget::Table::parse(data);\n}); }\n',
    ),
}


def lay_out_loop(project, library):
    dependency, body = LOOPS[library]
    manifest = CRATE.replace("widget", "loops") + '[dependencies]\nwidget = { path = ".." }\n'
    lay_out(
        project, {name: RUST_FILES[name] for name in ("Cargo.toml", "src/lib.rs", ".gitignore")}
    )
    lay_out(project, {"fuzz/Cargo.toml": manifest + dependency, "fuzz/src/bin/parse.rs": body})
    assert init_quickly(project) == ["parse"]


def test_a_honggfuzz_harness_from_init_to_a_green_replay(project):
    lay_out_loop(project, "honggfuzz")
    project.write("fuzz/hfuzz_input/parse/input/a", "WIDGET\0")
    result = from_finding_to_green(project, RUST_FIX, PLACE)
    assert places(result.finding)[1:] == [
        ("fuzz/src/bin/parse.rs", 3),
        ("fuzz/src/bin/parse.rs", 2),
    ]
    target = project.run("--runs", 2000, time=60).target("parse")
    assert target["engine"] == "native"
    refused = project.run("--engine", "libfuzzer", code=3).target("parse")
    assert "it is written for honggfuzz" in refused["reason"]


def test_an_afl_harness_behind_a_feature_has_the_stack_of_its_panic(project):
    lay_out_loop(project, "afl")
    project.write("fuzz/in/a", "WIDGET?")
    finding = project("replay", "--json", code=1).finding
    assert places(finding)[:2] == [("src/lib.rs", 6), ("fuzz/src/bin/parse.rs", 3)]


def test_the_tests_of_bolero_are_targets(project):
    tests = """#[cfg(test)]
mod tests {
    #[test]
    fn plain() { panic!("only the chosen test runs") }
    #[test]
    fn fuzz_parse() {
        bolero::check!().for_each(|data| { std::hint::black_box(crate::Table::parse(data)); });
    }
}
"""
    lay_out(
        project,
        {
            "Cargo.toml": CRATE + '[dev-dependencies]\nbolero = "=0.13.7"\n',
            "src/lib.rs": RUST_FILES["src/lib.rs"] + tests,
            "src/main.rs": "fn main() { widget::Table::parse(&[]); }\n",
            "src/__fuzz__/tests__parse/crashes/a": "WIDGET?",
            "tests/outer.rs": "#[test]\nfn short() { bolero::check!().for_each(|data| { std::hint::black_box(widget::Table::parse(data)); }); }\n",
        },
    )
    assert init_quickly(project) == ["fuzz_parse", "short"]
    finding = project("replay", "fuzz_parse", "--json", code=1).finding
    assert places(finding)[:2] == [("src/lib.rs", 6), ("src/lib.rs", 17)]
    assert "index out of bounds" in finding["summary"]
    mend(project, RUST_FIX)
    assert project.run("--runs", 5000, time=60).json["verdict"] == "pass"
