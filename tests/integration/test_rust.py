"""cargo-fuzz crates."""

import subprocess

from projects import (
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
    project.configure(targets={"parse": {"cargo": "fuzz", "sanitizers": ["undefined"]}})
    finding = project.run("--fail-fast", time=40, code=1).findings[0]
    assert finding["kind"] == "panic"
    assert "httpdate-0.2.0" in finding["frames"][0]["file"]
    project("findings", "promote", finding["id"])
    project("replay", code=1)
    mend(project, ("fuzz/Cargo.toml", "=0.2.0", "=1.0.3"))
    assert project("replay", "--json").target("parse")["seeds_replayed"] == 1


def test_the_first_harness_builds_and_is_no_pass_until_it_calls_something(project):
    lay_out(project, {name: RUST_FILES[name] for name in ("Cargo.toml", "src/lib.rs")})
    mend(project, ("Cargo.toml", '[workspace]\nmembers = ["fuzz"]\n', ""))
    assert "fuzz/fuzz_targets/first.rs" in project("init").out
    mend(project, ("fuzzgate.yaml", "{cargo: fuzz}", "{cargo: fuzz, builds: one}"))
    assert "behave differently" in project.run(code=3).target("first")["reason"]
