"""What `init --ci` writes, held to the forges' linters and schemas, and with its scripts run."""

import json
import os
import re
import subprocess

import jsonschema
import pytest
import yaml
from conftest import FUZZGATE, ROOT

TOOLS = ROOT / ".tools"
SOURCE = "https://example.invalid/fuzzgate.git"
ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
STEPS = {step["name"]: step for step in ACTION["runs"]["steps"]}
JOB = yaml.safe_load((ROOT / "share/ci/gitlab.yml").read_text())["fuzzgate"]


def init(project, forge):
    project.target()
    project.commit()
    written = project("init", "--ci", forge, "--source", SOURCE, "--json").json["workflows"]
    return [yaml.safe_load(project.read(path)) for path in written]


def assert_fits(document, schema):
    jsonschema.validate(document, json.loads((TOOLS / schema).read_text()))


def assert_shellcheck_accepts(script):
    subprocess.run(["shellcheck", "-s", "bash", "-"], input=script, text=True, check=True)


def bash(project, script, env):
    env = {"PATH": f"{FUZZGATE.parent}:{os.environ['PATH']}", **env}
    command = ["bash", "-eo", "pipefail", "-c", script]
    return subprocess.run(command, cwd=project.root, env=env, check=False).returncode


def test_githubs_files_pass_actionlint_and_need_no_variable(project):
    action, *workflows = init(project, "github")
    linted = project.shell(f"{TOOLS}/actionlint/bin/actionlint -verbose")
    assert (linted.returncode, "Found 0 errors in 2 files" in linted.stderr) == (0, True), linted
    assert_fits(action, "github-actions.json")
    for script in (step["run"] for step in action["runs"]["steps"] if "run" in step):
        assert "${{" not in script
        assert_shellcheck_accepts(script)
    assert [one["jobs"]["fuzz"]["env"]["FUZZGATE_SOURCE"] for one in workflows] == [SOURCE] * 2
    assert "vars." not in json.dumps(workflows)
    assert "merge_group" in workflows[0][True]  # YAML 1.1 reads `on` so


def test_gitlabs_files_fit_its_schema(project):
    included, pipeline = init(project, "gitlab")
    assert_fits(included, "gitlab-ci.json")
    assert_fits(pipeline, "gitlab-ci.json")
    job = included["fuzzgate"]
    assert_shellcheck_accepts("\n".join(job["script"]))
    assert job["variables"]["FUZZGATE_SOURCE"] == SOURCE
    assert (job["stage"], pipeline["fuzzgate"]["stage"]) == (".post", "test")
    shared = [path for cache in job["cache"] if cache.get("unprotect") for path in cache["paths"]]
    assert shared == ["$FUZZGATE_FOLDER/.fuzzgate/corpus"]


def test_init_overwrites_nothing_and_writes_no_credentials(project):
    init(project, "gitlab")
    project.write(".gitlab/fuzzgate.yml", "ours")
    assert project("init", "--ci", "gitlab", "--json").json["workflows"] == []
    assert project.read(".gitlab/fuzzgate.yml") == b"ours"
    private = "https://me:not-a-real-password@example.invalid/f.git"
    assert "credentials" in project("init", "--ci", "github", "--source", private, code=2).err
    assert not (project.root / ".github").exists()


@pytest.fixture
def merged(project):
    """A merge commit of a faulty head, with a main branch that has moved on since the fork."""
    project.target()
    commits = {"fork": project.commit()}
    project.target("if (size > 3) abort();")
    commits["head"] = project.commit()
    project.git("checkout", "-q", commits["fork"])
    project.write("news", "")
    commits["main"] = project.commit()
    project.git("update-ref", "refs/remotes/origin/main", "HEAD")
    project.git("merge", "-q", "--no-edit", commits["head"])
    return commits | {"merge": project.git("rev-parse", "HEAD")}


def run_step(project, name, context, **env):
    """Runs a step of the action as the runner would, and adds its outputs to `context`."""
    step, output = STEPS[name], project.root.parent / "output"
    known = {f"inputs.{key}": one["default"] for key, one in ACTION["inputs"].items()} | context
    for key, value in step.get("env", {}).items():
        env[key] = known.get(re.fullmatch(r"\$\{\{ (.*) }}", value)[1], "")
    output.write_text("")
    env |= {"GITHUB_OUTPUT": str(output), "RUNNER_TEMP": str(project.root.parent)}
    code = bash(project, step["run"], env)
    for key, value in (line.split("=", 1) for line in output.read_text().splitlines()):
        context[f"steps.{step['id']}.outputs.{key}"] = value
    return code


def plan(project, context, **env):
    assert run_step(project, "Name this job and find its base", context, **env) == 0
    return {key: context[f"steps.plan.outputs.{key}"] for key in ("name", "key", "base")}


def test_the_action_finds_the_base_of_each_event(project, merged):
    request = {
        "GITHUB_EVENT_NAME": "pull_request",
        "GITHUB_SHA": merged["merge"],
        "GITHUB_BASE_REF": "main",
    }
    stale = {"github.event.pull_request.base.sha": merged["fork"]}
    assert plan(project, stale, **request)["base"] == merged["main"]
    assert plan(project, {"inputs.base": "v1"}, **request)["base"] == "v1"
    assert plan(project, {"inputs.base": ""}, **request)["base"] == ""
    group = {"github.event.merge_group.base_sha": merged["main"]}
    assert plan(project, group, GITHUB_EVENT_NAME="merge_group")["base"] == merged["main"]
    assert plan(project, {}, GITHUB_EVENT_NAME="schedule", GITHUB_BASE_REF="")["base"] == ""
    project.git("checkout", "-q", merged["head"])
    assert plan(project, stale, **request)["base"] == "origin/main"


def test_the_jobs_of_a_matrix_get_names_of_their_own(project):
    def job(index, matrix, values):
        context = {"toJSON(matrix)": json.dumps(matrix), "join(matrix.*, ', ')": values}
        return plan(project, context | {"strategy.job-index": str(index)}, GITHUB_EVENT_NAME="push")

    jobs = [
        job(0, None, ""),
        job(0, {"cc": "gcc"}, "gcc"),
        job(1, {"with": {"cc": "gcc"}}, "Object"),
        job(2, {"with": {"cc": "clang"}}, "Object"),
    ]
    assert [one["name"] for one in jobs] == ["", "gcc", "job 1", "job 2"]
    assert len({one["key"] for one in jobs}) == len(jobs)


def test_the_actions_own_steps_fuzz_bundle_and_fail(project, merged):
    context = {"inputs.time": "2"}
    key = plan(project, context, GITHUB_EVENT_NAME="pull_request", GITHUB_SHA=merged["merge"])[
        "key"
    ]
    project.seed("long enough")
    for name in ("Install fuzzgate", "Fuzz", "Write the report and the bundles"):
        assert run_step(project, name, context) == 0
    assert run_step(project, "Give the verdict", context) == 1
    results = project.root.parent / f"fuzzgate-results-{key}"
    assert sorted(path.suffix for path in results.iterdir()) == [".gz", ".html"]


def test_gitlabs_script_finds_the_base_of_each_pipeline(project, merged):
    """A script that notes its arguments stands in for fuzzgate."""
    project.write("bin/fuzzgate", '#!/bin/sh\n[ "$1" != run ] || echo "$@" >asked\n').chmod(0o755)

    def asked(**env):
        usual = {"FUZZGATE_FOLDER": ".", "CI_DEFAULT_BRANCH": "main", "CI_PIPELINE_SOURCE": "push"}
        usual["PATH"] = f"{project.root}/bin:{os.environ['PATH']}"
        assert bash(project, JOB["script"][0], usual | env) == 0
        return project.read("asked").decode().split()[1:]

    request = {"CI_MERGE_REQUEST_DIFF_BASE_SHA": merged["fork"]}
    assert asked(**request) == ["--base", merged["fork"]]
    assert asked(**request, CI_MERGE_REQUEST_TARGET_BRANCH_SHA=merged["main"])[1] == merged["main"]
    assert asked(CI_COMMIT_BRANCH="topic") == ["--base", "origin/main"]
    assert asked(CI_COMMIT_BRANCH="main", CI_COMMIT_BEFORE_SHA=merged["main"])[1] == merged["main"]
    assert asked(CI_COMMIT_BRANCH="main", CI_COMMIT_BEFORE_SHA="0" * 40) == ["--coverage"]
    assert "--base" not in asked(CI_PIPELINE_SOURCE="schedule")
