"""audit, with scripted backends: a command, and an endpoint on loopback."""

import contextlib
import http.server
import json
import threading

import pytest
from conftest import OVERFLOW, wait_for

# No fuzzer finds a preimage, and the hash is hidden from the engine's tracing.
LOCK = """#include <stddef.h>
__attribute__((no_sanitize("coverage"), noinline)) static int opens(const unsigned char *data, size_t size, const char *key) {
    for (size_t i = 0; i < size && key[i]; i++)
        if ((data[i] ^ 1) != key[i]) return 0;
    return size >= 12;
}
int door(const unsigned char *data, size_t size) {
    if (size < 3)
        return 0;
    if (opens(data, size, "nqdo!rdr`ld!")) { /* the {{goal}} */
        if (size > 12 && data[12] == '!')
            return 2;
        return 1;
    }
    return 0;
}
"""
KEY = "open sesame "
AGENT = """import json, os, sys, time
assert sys.argv[1:] == [""]
prompt = sys.stdin.read()
with open("prompts", "a") as log:
    print(json.dumps(prompt), file=log)
replies = json.load(open("replies"))
reply = replies[min(len(open("prompts").readlines()), len(replies)) - 1]
if reply == "hang":
    time.sleep(100)
sys.exit(reply) if isinstance(reply, int) else print(reply if isinstance(reply, str) else json.dumps(reply))
"""


def lay_out(project, replies, backend=None, **settings):
    project.write("lock.c", LOCK)
    body = 'if (door(data, size) == 2) fill(size); if (getenv("MY_KEY")) abort();'
    project.target(
        body,
        f"{OVERFLOW}\nint door(const uint8_t *, size_t);",
        sources=["t.c", "lock.c"],
        compiler="clang-19",
    )
    project.write("agent.py", AGENT)
    project.write("replies", json.dumps(replies))
    project.configure(
        audit={
            "backend": backend or {"command": ["/usr/bin/python3", "-S", "agent.py", ""]},
            **settings,
        }
    )
    project.commit()


def audit(project, *words, time=3, **options):
    return project("audit", "--json", "--seed", 1, "--jobs", 1, "--time", time, *words, **options)


def prompts(project):
    return [json.loads(line) for line in project.read("prompts").splitlines()]


def test_a_proposal_opens_the_way_and_fuzzing_finds_the_rest(project):
    reports = [
        {"file": "t.c", "line": 17, "text": "<b>one past</b> the block"},
        {"file": "./t.c", "line": 17, "text": "again"},
        {"file": "lock.c", "line": 999, "text": "far"},
        {"file": "/etc/passwd", "line": 1, "text": "outside"},
        {"file": "lock.c", "line": 8, "text": "a guess"},
    ]
    inputs = [{"text": "$(touch owned)"}, {"hex": "zz"}, {"hex": KEY.encode().hex()}, {"text": KEY}]
    reply = json.dumps({"inputs": inputs, "words": ["sesame", ""], "reports": reports})
    lay_out(project, [f"Here {{it}} is:\n```json\n{reply}\n```\n", {}])
    project.run("--runs", 2000, time=60)
    result = audit(project, "--fail-fast", time=30, code=1)
    figures = result.json["audit"]
    assert project.read(result.finding["input"]) == f"{KEY}!".encode()
    assert (figures["kept"], figures["words"]) == (1, 1)
    assert {one["reason"] for one in figures["rejected"]} == {
        "it adds no coverage", "it is not hex", "it was proposed before", "a word is a string of 1 to 64 bytes",
        "that line has a report already", "the file has no such line", "the project has no such file",
    }  # fmt: skip
    assert [
        (one["status"], one["label"], one.get("finding")) for one in result.json["reports"]
    ] == [
        ("unverified", "model-labelled", result.finding["id"]),
        ("unverified", "model-labelled", None),
    ]
    assert not (project.root / "owned").exists()
    for form in ("text", "markdown", "html"):
        assert "unverified" in project("report", "--format", form).out
    assert "<b>one" not in project("report", "--format", "html").out
    assert "one past" not in project("report", "--redact", "--json").out


def test_a_report_changes_no_verdict_and_dry_cards_are_dropped(project):
    lay_out(
        project,
        [
            {
                "inputs": [{"text": "wrong"}],
                "reports": [{"file": "lock.c", "line": 8, "text": "sure"}],
                "review": {"holds": True, "reason": "it says so"},
            }
        ],
    )
    project.run("--runs", 20000, time=60)  # so that fuzzing closes no card between its calls
    result = audit(project, "--workers", 2, time=4)
    assert (len(result.json["reports"]), result.findings) == (1, [])
    assert len(list(project.root.glob(".fuzzgate/runs/*/audit.*.log"))) == 2

    def asked_about_branches():
        paths = project.root.glob(".fuzzgate/audit/cards/*.json")
        cards = [json.loads(path.read_text()) for path in paths]
        return {card["asked"] for card in cards if card["kind"] == "branch"}

    # An audit stops asking when dry replies take too much of its time, so a slow one needs more.
    wait_for(lambda: asked_about_branches() == {2} or not audit(project))
    assert any('{"text": "wrong"}: it ' in prompt for prompt in prompts(project))
    assert audit(project).json["audit"]["cards"] == 1  # that of the whole target
    assert asked_about_branches() == {2}


def test_failures_are_retried_within_bounds_and_counted(project):
    lay_out(
        project,
        ["hang", '{"inputs": [{"text": "a', "no JSON", 1, '{"inputs": 5}', {}],
        timeout="1.5s",
    )
    replies = audit(project, "--max-calls", 6, time=8).json["audit"]["replies"]
    assert {key: count for key, count in replies.items() if count} == {
        "timed_out": 1,
        "cut_off": 1,
        "malformed": 2,
        "failed": 1,
        "usable": 1,
    }
    project.write("replies", '["no JSON"]')
    result = audit(project, time=6, code=3)
    assert "no usable reply in 9 calls" in result.json["reason"]
    assert (
        "`max_tokens` is reached"
        in audit(project, "--max-tokens", 100, time=1, code=3).json["reason"]
    )
    assert not project.processes()


def test_a_killed_audit_resumes_with_its_cards_and_its_reply(project):
    lay_out(project, [{"inputs": [{"text": "slow"}, {"text": f"{KEY}!"}]}, "hang"])
    project.write(
        "t.c",
        project.read("t.c").replace(
            b"if (door",
            b'if (size == 4 && !access("prompts", 0) && !access("stall", 0)) sleep(100); if (door',
        ),
    )
    project.write("stall", "")
    project.config["targets"]["t"]["writable"] = ["."]  # so that it sees files come and go
    project.configure()
    process = project.start("audit", "--time", 20, "--jobs", 1)

    def reply_is_stored():
        cards = project.root.glob(".fuzzgate/audit/cards/*.json")
        return any("sesame" in path.read_text() for path in cards)

    wait_for(reply_is_stored)
    process.kill()
    process.communicate()
    (project.root / "stall").unlink()
    assert audit(project, "--fail-fast", time=20, code=1).json["audit"]["crashing"] == 1


def test_a_dry_run_shows_what_is_sent_which_is_only_tracked_source(project):
    lay_out(project, [{}])
    project.write("unused.c", "int tracked_but_not_compiled;")
    project.commit()
    project.seed("abcd")
    plan = audit(project, "--dry-run").json
    assert plan == audit(project, "--dry-run").json
    assert not (project.root / "prompts").exists()
    weights = [card["weight"] for card in plan["cards"]]
    assert weights == sorted(weights, reverse=True)
    (prompt,) = (
        card["prompt"]
        for card in plan["cards"]
        if (card.get("file"), card.get("line")) == ("lock.c", 10)
    )
    assert all(part in prompt for part in ("TestOneInput", '{"text": "abcd"}', "the {{goal}}"))
    assert plan["cards"][0]["prompt"].count("TestOneInput(") == 1
    audit(project, "--max-calls", 1, time=4)
    assert prompts(project) == [plan["cards"][0]["prompt"]]
    project.write("lock.c", LOCK.replace("return 1;", "return 3;"))
    assert audit(project, "--dry-run", "--base", "HEAD").json["cards"][0]["kind"] == "changed"
    project.git("rm", "-qf", "--cached", "lock.c")
    shown = project("audit", "--dry-run").out
    assert "nqdo" not in shown
    assert "tracked_but" not in shown
    assert "git does not track them: lock.c" in shown
    project.write("own/card.txt", "\ufeffGo: {{ gaol }}\r\n")
    project.configure(audit={**project.config["audit"], "prompts": "own"})
    assert "did you mean 'goal'" in audit(project, code=2).err


@contextlib.contextmanager
def endpoint(answers):
    """Each answer is a status, headers and a body; the last one repeats."""
    requests = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            requests.append(
                (
                    self.path,
                    self.headers,
                    json.loads(self.rfile.read(int(self.headers["Content-Length"]))),
                )
            )
            status, headers, body = answers[min(len(requests), len(answers)) - 1]
            self.send_response(status)
            for header in headers.items():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

        def log_message(self, *_):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield (
            {"url": f"http://127.0.0.1:{server.server_port}/v1", "model": "m", "key_env": "MY_KEY"},
            requests,
        )
        server.shutdown()


def chat(content, reason="stop"):
    return (
        200,
        {},
        {
            "choices": [{"message": {"content": content}, "finish_reason": reason}],
            "usage": {"total_tokens": 1000},
        },
    )


SECRET = {"MY_KEY": "sk-only-for-this-test"}


def test_an_endpoint_keeps_the_same_contract_and_its_key_is_stored_nowhere(project):
    answers = [
        (429, {"Retry-After": "0.3"}, {}),
        (400, {}, {"error": {"message": "response_format is unknown, sk-only-for-this-test"}}),
        chat('{"inputs": [', "length"),
        chat(json.dumps({"inputs": [{"text": f"{KEY}!"}]})),
    ]
    with endpoint(answers) as (backend, requests):
        lay_out(project, [], backend)
        assert "`key_env`" in audit(project, code=2).err
        assert audit(project, "--dry-run").json["backend"] == f"{backend['url']}/chat/completions"
        assert not requests
        figures = audit(project, "--fail-fast", "--max-calls", 4, time=20, env=SECRET, code=1).json[
            "audit"
        ]
    assert [figures["replies"][key] for key in ("rate_limited", "failed", "cut_off", "usable")] == [
        1,
        1,
        1,
        1,
    ]
    assert (figures["tokens"], figures["crashing"]) == (2000, 1)
    assert requests[0][1]["Authorization"] == "Bearer sk-only-for-this-test"
    assert ["response_format" in body for _, _, body in requests] == [True, True, False, False]
    assert project.shell("grep -r only-for-this .fuzzgate").returncode == 1


def test_a_reasoning_model_on_azure_is_asked_as_it_wants(project):
    refusal = "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."
    answer = [{"type": "thinking"}, {"type": "text", "text": json.dumps({"inputs": [f"{KEY}!"]})}]
    answers = [
        (400, {}, {"error": {"message": refusal}}),
        chat("", "length"),
        chat("<think>if (x) {", "length"),
        chat(answer),
    ]
    path = "/openai/deployments/d%s?api-version=2024-10-21"
    with endpoint(answers) as (backend, requests):
        lay_out(project, [], {**backend, "url": backend["url"].replace("/v1", path % "")})
        audit(project, "--fail-fast", "--max-calls", 4, time=15, env=SECRET, code=1)
    limits = [(body.get("max_tokens"), body.get("max_completion_tokens")) for *_, body in requests]
    assert limits == [(2048, None), (None, 2048), (None, 8192), (None, 32768)]
    place, headers, _ = requests[0]
    assert place == path % "/chat/completions"
    assert (headers["api-key"], headers["Authorization"]) == (SECRET["MY_KEY"], None)


def test_a_refusal_or_a_redirect_ends_the_asking(project):
    with (
        endpoint([chat("{}")]) as (other, redirected),
        endpoint([(307, {"Location": other["url"]}, {})]) as (backend, requests),
    ):
        lay_out(project, [], backend)
        assert "307" in audit(project, time=4, env=SECRET, code=3).json["reason"]
    assert (len(requests), redirected) == (1, [])
    project.configure(audit={"backend": {**backend, "url": "http://models.invalid/v1"}})
    assert "not https" in audit(project, "--dry-run", env=SECRET, code=2).err
    project.configure(audit={})
    assert "audit is off" in audit(project, code=2).err


@pytest.mark.parametrize("pause", ["0.4", "60"])
def test_three_arms_get_the_same_time_and_one_judge(project, pause):
    answers = [
        chat(json.dumps({"inputs": [{"text": KEY}]})),
        (429, {"Retry-After": pause}, {}),
        chat(json.dumps({"inputs": [{"text": KEY}]})),
    ]
    with endpoint(answers) as (backend, _):
        lay_out(project, [], backend)
        result = audit(project, "--compare", time=4, env=SECRET, code=1)
    fuzzing, direct, both = result.json["arms"]
    assert direct["seconds_paused"] == pytest.approx(min(float(pause), 1), abs=0.2)
    assert [arm["findings"] for arm in result.json["arms"]] == [0, 0, 1]
    assert fuzzing["branches"] < both["branches"] > direct["branches"] > 0
    assert not any(arm["floor"] or arm["not_judged"] for arm in result.json["arms"])
    assert project.shell(result.finding["reproduce"]).returncode == 1
    assert "not judged" in project("report").out
