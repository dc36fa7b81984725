"""What the caller's environment and a target's output can get into files and CI logs."""

import json
import re
import tarfile
import zipfile

from conftest import BRANCHES, ROOT

MARK = "7c41e9b0d5"
PLANTED = {
    "AWS_SECRET_ACCESS_KEY": f"unlisted-{MARK}",
    "CARGO_REGISTRY_TOKEN": f"cargo-{MARK}",
    "GITHUB_TOKEN": f"forge-{MARK}",
    "PIP_INDEX_URL": f"https://me:index-{MARK}@example.invalid/simple",
    "PASSED": f"passed-{MARK}",
    "PASSED_LINES": f"it's the first-{MARK}\nand the second-{MARK}",
    "PASSED_FLAG": "1",
}
SHOW = 'for (char **each = environ; *each; each++) fprintf(stderr, "%s\\n", *each);'
ABOVE = f"extern char **environ;\nstatic void show(void) {{ {SHOW} }}"
FORMATS = ["text", "json", "markdown", "html", "sarif", "junit"]
AGENT = "cat >>prompts; echo {}"


def texts_under(folder):
    for path in (path for path in folder.rglob("*") if path.is_file()):
        yield path, path.read_bytes()
        if path.suffix == ".zip":
            with zipfile.ZipFile(path) as archive:
                yield from ((path, archive.read(name)) for name in archive.namelist())
        elif path.name.endswith((".tar", ".tar.gz", ".tgz", ".tar.zst")):
            with tarfile.open(path) as archive:
                files = (member for member in archive if member.isfile())
                yield from ((path, archive.extractfile(member).read()) for member in files)


def test_no_command_stores_or_shows_a_planted_value(project, campaign, tmp_path):
    shown, used = [], set()

    def call(*words, code=None):
        result = project(*words, env=PLANTED, code=code)
        shown.append((words, result.out + result.err))
        used.update([words[0], " ".join(map(str, words[:2]))])
        return result

    project.target(BRANCHES, ABOVE, builds="one")
    good = project.commit()
    crash = 'if (STARTS("go") && getenv("PASSED")) { show(); abort(); }'
    project.target(
        f"{crash} {BRANCHES}", ABOVE, builds="one", seed_generator="env; echo $PASSED; false"
    )
    project.write("m.lua", 'model {}\naction("ask", {})')
    project.config["targets"] |= {
        "script": {"build": ': "$PASSED" "$PASSED_LINES"; env; echo "$PIP_INDEX_URL"; false'},
        "command": {"command": "cat; env >&2; kill -SEGV $$"},
        "refusing": {"command": "cat; env >&2; echo $PASSED >&2; exit 1"},
        "model": {"model": "m.lua", "implementations": {"a": "env >&2; echo $PASSED >&2"}},
        "fallback": {
            "sources": ["t.c"],
            "compiler": "none",
            "fallback": "env; echo cases: 1; false",
        },
        "unmet": {"sources": ["t.c"], "requires": "env; echo $PASSED; false"},
    }
    project.configure(defaults={"pass_env": ["PASSED*"]}, audit={"backend": {"command": AGENT}})
    project.seed("go")
    project.commit()
    project.share_answers()

    receipt = call("run", "--json", "--runs", 50, "--time", 60, "--jobs", 1, code=1)
    finding = next(one for one in receipt.findings if one["target"] == "t")
    assert finding["frames"][0]["file"] == "t.c"
    assert b"PASSED=***\n" in project.read(finding["log"])
    for form in FORMATS:
        call("report", "--format", form, code=0)
    report = {"id": "7c1e000000", "target": "t", "file": "t.c", "line": 1, "text": "suspect"}
    project.write(".fuzzgate/audit/reports/7c1e000000.json", json.dumps(report))
    for words in (
        "list",
        "check",
        "build script",
        "replay t",
        "probe t fuzz/seeds/t/seed",
        "coverage t",
        "init",
        "publish github --repo a/b --pr 1 --dry-run",
        "publish gitlab --repo a/b --pr 1 --dry-run",
        "findings list",
        "corpus add t fuzz/seeds/t",
        "corpus minimize t",
        "corpus prune t --max-count 100",
        "corpus restore t",
        "corpus export t corpus.zip",
        "corpus push ../store t",
        "corpus pull ../store t",
        "merge .fuzzgate --state ../merged",
        "audit t --time 1 --jobs 1",
        "reports list",
        "reports show 7c1e",
        "reports reject 7c1e --reason wrong",
        "draft",
        "completions bash",
        "schema config",
    ):
        assert call(*words.split()).code != 2 or words in ("check", "init"), words
    call("corpus", "pull", f"https://me:store-{MARK}@example.invalid/x", "no-such-target")
    call("findings", "bundle", finding["id"], "--output", "bundle.zip", code=0)
    one = campaign(
        "t", "--time", "1h", "--jobs", 1, "--fail-fast", "--on-finding", "echo $PASSED", env=PLANTED
    )
    for verb in ("wait", "status", "log", "resume", "stop"):
        call("campaign", verb, one.id)
    for verb, *more in (
        ["show"],
        ["minimize", "--time", 1],
        ["bisect", "--good", good],
        ["promote"],
        ["accept", "--reason", "known"],
        ["reject", "--reason", "known"],
    ):
        call("findings", verb, finding["id"], *more)
    shown.append(("doctor", project("doctor", env={**PLANTED, "PATH": "/nowhere"}, code=3).out))

    commands = re.findall(r"^  ([a-z]+(?: [a-z]+)?)  ", project("--help").out, re.MULTILINE)
    assert set(commands) - used == {"campaign start", "doctor"}
    assert [words for words, text in shown if MARK in text] == []
    assert [path for path, text in texts_under(tmp_path) if MARK.encode() in text] == []


def test_a_url_in_the_configuration_stays_out_of_a_bundle(project):
    env = {"DATABASE": f"postgres://me:{MARK}@127.0.0.1/x"}
    project.configure(targets={"t": {"command": "cat; env >&2; kill -SEGV $$", "env": env}})
    finding = project.probe("x", code=1).finding
    project("findings", "bundle", finding["id"], "--output", "bundle.zip")
    leaks = {path.name for path, text in texts_under(project.root) if MARK.encode() in text}
    assert leaks == {"fuzzgate.yaml"}


def test_a_bad_entry_of_pass_env_is_refused(project):
    project.target(pass_env=[f"TOKEN={MARK}"])
    error = project("list", code=2).err
    assert "'TOKEN' is followed by a value" in error
    assert MARK not in error


def test_no_output_carries_a_message_for_a_ci_service(project):
    messages = "##teamcity[a] x ##vso[b] ##[error]c\n::error::d\n \u00a0::stop-commands::e\n"
    project.write("messages", messages)
    say = "cat messages >&2"
    project.configure(
        targets={
            "t": {"command": f"cat; {say}; kill -SEGV $$"},
            "built": {"build": f"{say}; false"},
        }
    )
    receipt = project.run("--runs", 5, time=60, code=1)
    assert "##teamcity[a] x ##vso[b]" in receipt.target("built")["output"]
    results = [
        receipt,
        project("build", code=3),
        project("findings", "show", receipt.finding["id"]),
        *(project("report", "--format", form) for form in FORMATS),
    ]
    for result in results:
        assert not re.search(r"##\w*\[|^\s*::", result.out + result.err, re.MULTILINE)


def test_the_manual_lists_the_variables_that_get_through():
    source = (ROOT / "src/base/environment.c").read_text()
    lists = "".join(re.findall(r"_list\[\] =(.*?);", source, re.DOTALL))
    rows = (ROOT / "docs/safety.md").read_text().split("## Variables")[1].splitlines()
    listed = re.findall(r"`(\S+)`", "".join(row for row in rows if row.startswith("|")))
    assert sorted(listed) == sorted(re.findall(r"[\w*]+", lists))
