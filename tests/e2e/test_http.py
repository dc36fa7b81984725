"""Models of HTTP, on a tiny server of boxes that each test bends in its own way."""

import json
import socket
import subprocess
import sys

import pytest

SERVER = """import json, os, socket, sys, time
boxes = {}
def answer(method, path, body, head):
    box = boxes.get((path + "//").split("/")[2])
    %s
    if (method, path) == ("POST", "/boxes"):
        key = os.urandom(8).hex()
        boxes[key] = {"id": key, "count": 0, "shut": False, "at": time.time(), "tag": os.urandom(4).hex()}
        return 201, boxes[key]
    if not box:
        return 404, {}
    if path.endswith("/shut"):
        box["shut"] = True
    elif path.endswith("/put"):
        if box["shut"] or type(body) is not dict or body.get("n") not in (1, 2, 3):
            return 409, {}
        box["count"] += int(body["n"])
    return 200, box
given = socket.socket(fileno=int(sys.argv[1])) if sys.argv[1:] else None
listener = given or socket.create_server((os.environ["HOST"], int(os.environ["PORT"])))
while True:
    with listener.accept()[0] as peer, peer.makefile("rb") as stream:
        method, path, _ = stream.readline().decode().split()
        head = dict(line.decode().strip().partition(": ")[::2] for line in iter(stream.readline, b"\\r\\n"))
        body = json.loads(stream.read(int(head.get("Content-Length", 0))) or "{}")
        try:
            status, reply = answer(method, path, body, head)
        except LookupError:
            sys.excepthook(*sys.exc_info())
            status, reply = 500, {}
        peer.sendall(f"HTTP/1.0 {status}\\r\\nContent-Type: application/json\\r\\n\\r\\n{json.dumps(reply)}".encode())
# It is what a serve_forever() would be.
"""
OPENAPI = """openapi: 3.1.0
paths:
  /boxes:
    post: {responses: {201: &box {content: {application/json: {schema: {$ref: "#/components/schemas/Box"}}}}}}
  /boxes/{id}:
    get: {responses: {200: *box}}
  /boxes/{id}/shut:
    post: {responses: {200: *box}}
  /boxes/{id}/put:
    post:
      requestBody: {content: {application/json: {schema: {required: [n], properties: {n: {type: integer, minimum: 1, maximum: 3}}}}}}
      responses: {200: *box}
components:
  schemas:
    Box: {required: [id, count], properties: {id: {type: string}, count: {type: integer, minimum: 0}, tag: {%s}}}
"""
MODEL = """model {openapi = "openapi.yaml", ids = {"id"}, %s}
action("POST /boxes", {makes = "boxes"})
for _, name in ipairs {"GET /boxes/{id}", "POST /boxes/{id}/shut", "POST /boxes/{id}/put"} do action(name, {on = "boxes"}) end
"""
COMMAND = ["/usr/bin/python3", "-S", "serve.py"]
MAKE, READ = ("POST /boxes", {}), ("GET /boxes/{id}", {"id": "$1"})
SHUT, PUT = ("POST /boxes/{id}/shut", {"id": "$1"}), ("POST /boxes/{id}/put", {"id": "$1", "n": 1})
READS_SHUT = 'if method == "GET" and box and box["shut"]: '


def service(project, bend="pass", options="", command=COMMAND, tag="", **keys):
    project.write("serve.py", SERVER % bend)
    project.write("openapi.yaml", OPENAPI % tag)
    project.write("m.lua", MODEL % options)
    project.configure(
        targets={"t": {"model": "m.lua", "implementations": {"ours": command}, **keys}}
    )


def trace(*steps):
    return "".join(json.dumps({"method": name, "params": params}) + "\n" for name, params in steps)


def play(project, *words, steps=120, **options):
    return project.run("--runs", steps, *words, time=120, **options)


def test_init_drafts_a_model_that_passes_on_a_sound_server(project):
    project.write("serve.py", SERVER % "pass")
    project.write("docs/openapi.yaml", "\ufeff" + (OPENAPI % "").replace("\n", "\r\n"))
    project("init", "--dry-run")
    assert not (project.root / "fuzz").exists()
    assert "server: [python3, serve.py]" in project("init", "--json").json["text"]
    actions = play(project).target("api")["stats"]
    assert [action["accepted"] > 0 for action in actions] == [True] * 4
    assert project.processes() == []
    assert "api-2: {model: fuzz/api-2.lua" in project("init", "--openapi", "docs/openapi.yaml").out


def test_a_fault_behind_three_requests_is_shrunk_and_its_curl_commands_show_it(project):
    service(project, READS_SHUT + 'box["lid"]', steps=200)
    finding = project.find()
    assert [step.split()[2] for step in finding["trace"]] == [
        "/boxes",
        "/boxes/{id}/shut",
        "/boxes/{id}",
    ]
    assert finding["summary"].startswith(
        "server-error, GET /boxes/{id}: ours answers 500: KeyError in answer"
    )
    project("findings", "bundle", finding["id"], "--output", "bundle")
    assert by_curl(project).splitlines()[-2].endswith(": 500")


def test_an_operation_without_an_entity_is_sent_with_its_example(project):
    service(project, 'if path == "/lids/a-b-c": boxes["lid"]')
    lids = "  /lids: {post: {}}\n  /lids/{id}: {get: {parameters: [{name: id, in: path, example: a-b-c}]}}\n"
    project.write("openapi.yaml", (OPENAPI % "").replace("paths:\n", "paths:\n" + lids))
    actions = 'action("POST /lids", {makes = "lids"})\naction("GET /lids/{id}", {on = "lids"})'
    project.write("m.lua", MODEL % "misses = 0.9" + actions)
    finding = play(project, "--fail-fast", steps=1000, code=1).finding
    assert finding["summary"].startswith("server-error, GET /lids/{id}")


def test_an_operation_that_refuses_every_entity_soon_gets_its_example(project):
    service(project, 'if "lids" in path: return boxes["lid"] if "a-b-c" in path else (400, {})')
    lids = "  /lids/{id}: {get: {parameters: [{name: id, in: path, example: a-b-c}]}}\n"
    project.write("openapi.yaml", (OPENAPI % "").replace("paths:\n", "paths:\n" + lids))
    project.write("m.lua", MODEL % "misses = 0.001" + 'action("GET /lids/{id}", {on = "boxes"})')
    finding = play(project, "--fail-fast", steps=1000, code=1).finding
    assert finding["summary"].startswith("server-error, GET /lids/{id}")


LIDS = """last, boxes["last"] = boxes.get("last"), (method, path)
    if method == "GET" and box and last == ("PATCH", f"/lids/{box.get('lid_id')}"):
        box["gone"]
    if path.startswith("/other"):
        return 200, {}
    if path == "/lids":
        key = os.urandom(8).hex()
        boxes[key] = {"id": key}
        return 201, boxes[key]
    if path.endswith("/cover") and box:
        box["lid_id"] = body["lid_id"]"""


def test_a_change_is_followed_by_a_read_of_the_entities_that_link_to_it(project):
    """The fault shows only in the very next request, for which forty other operations compete."""
    service(project, LIDS, steps=2000)
    body = "{content: {application/json: {schema: {required: [lid_id], properties: {lid_id: {type: string}}}}}}"
    paths = "  /lids: {post: {}}\n  /lids/{id}: {patch: {}}\n"
    paths += f"  /boxes/{{id}}/cover: {{post: {{requestBody: {body}}}}}\n"
    paths += "".join(f"  /other/{number}: {{post: {{}}}}\n" for number in range(40))
    project.write("openapi.yaml", (OPENAPI % "").replace("paths:\n", "paths:\n" + paths))
    actions = """action("POST /lids", {makes = "lids"})
action("PATCH /lids/{id}", {on = "lids"})
action("POST /boxes/{id}/cover", {on = "boxes"})
for n = 0, 39 do action("POST /other/" .. n) end
"""
    project.write("m.lua", MODEL % 'misses = 0, links = {lid_id = "lids.id"}' + actions)
    finding = play(project, "--fail-fast", steps=1000, code=1).finding
    assert [step.split()[1] for step in finding["trace"]][-2:] == ["PATCH", "GET"]


def by_curl(project):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        words, port = (
            [sys.executable, "serve.py", str(listener.fileno())],
            listener.getsockname()[1],
        )
        with subprocess.Popen(words, cwd=project.root, pass_fds=[listener.fileno()]) as server:
            done = project.shell(f"sh bundle/requests.sh {port}")
            server.kill()
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def test_text_stays_text_in_headers_and_curl_commands(project):
    evil = "'\"$(touch ran)`touch ran`\\%s zid1x\r\nX-B: b"
    bend = f"""if path == "/login": return 200, {{"data": {{"token": {evil[:-8]!r}}}}}
    if "X-A" in head: return 500, [path, body, head["X-A"], head["Authorization"], "X-B" in head]"""
    service(project, bend, 'headers = {Authorization = "Bearer {token}"}')
    last = ("POST /{x}", {"x": evil, "?q": evil, "X-A:": evil, evil: evil})
    project.seed(trace(("POST /login", {}), last))
    finding = project("replay", "--json", code=1).finding
    project("findings", "bundle", finding["id"], "--output", "bundle")
    reply = by_curl(project).splitlines()[-1]
    assert finding["comparison"]["sides"][0]["reply"] == f"500 {reply}"
    assert json.loads(reply)[1:] == [
        {evil: evil},
        evil.replace("\r\n", "%0D%0A"),
        f"Bearer {evil[:-8]}",
        False,
    ]
    assert not (project.root / "ran").exists()


@pytest.mark.parametrize(
    ("bend", "said"),
    [
        (
            'box["count"] = -1',
            "schema-violation, GET /boxes/{id}: in the 200 of ours, count is below its minimum: -1",
        ),
        ("os.abort()", "abort"),
        ("time.sleep(600)", "timeout"),
    ],
)
def test_what_a_server_does_wrong_is_a_finding(project, bend, said):
    service(project, READS_SHUT + bend, timeout="300ms" if said == "timeout" else "60s")
    assert project.probe(trace(MAKE, SHUT, READ), code=1).finding["summary"].startswith(said)


@pytest.mark.parametrize(
    ("bend", "command", "said"),
    [
        ("return 401, {}", COMMAND, "POST /boxes"),
        ("pass", ["sh", "-c", "exit 3"], "exited with status 3 before it listened"),
        ('peer.sendall(b"hello\\n"); return 200, {}', COMMAND, "it is not HTTP/1"),
    ],
)
def test_a_server_that_was_not_tested_is_no_pass(project, bend, command, said):
    service(project, bend, command=command)
    assert said in play(project, steps=10, code=3).target()["reason"]


def test_a_server_that_never_listens_is_named_when_the_box_ends(project):
    service(project, command=["sleep", "600"])
    assert "ours does not listen on the port" in project.run(time=2, code=3).target()["reason"]


def test_no_request_goes_to_another_listener(project):
    with socket.create_server(("127.0.0.1", 0)) as other:
        host = f"127.0.0.1:{other.getsockname()[1]}"
        bend = f'if "127" in path: return "307\\r\\nLocation: http://{host}/", {{}}'
        service(project, bend, tag=f'$ref: "http://{host}/tag.json"')
        project.write(
            "openapi.yaml",
            project.read("openapi.yaml") + f"servers: [{{url: 'http://{host}'}}]".encode(),
        )
        names = [f"GET //{host}/", f"GET /@{host}/", f"GET http://{host}/", f"GET @{host}/"]
        steps = [MAKE, *((name, {}) for name in names), ("GET /{x}", {"x": f"/{host}/"})]
        proxies = dict.fromkeys(("http_proxy", "ALL_PROXY"), f"http://{host}")
        project.config["targets"]["t"]["env"] = proxies
        project.configure()
        project.probe(trace(*steps), env=proxies)
        other.setblocking(False)
        with pytest.raises(BlockingIOError):
            other.accept()


def test_each_start_has_a_folder_of_its_own(project):
    bend = 'if not boxes and path == "/boxes": open("data", "x"), open(os.environ["TMPDIR"] + "/data", "x")'
    service(project, bend, steps=40)
    assert play(project).target()["episodes"] >= 3


def test_a_pull_request_shows_what_has_changed_and_nothing_else(project):
    service(project, READS_SHUT + 'box["lid"]', steps=120)
    base = project.commit()
    service(project, steps=120)
    assert play(project, "--base", base).findings == []
    service(
        project,
        'if method == "GET" and box: return 200, {**box, "shut": int(box["shut"])}',
        steps=120,
    )
    project.seed(trace(MAKE, READ))
    finding = play(project, "--base", base, steps=1, code=1).finding
    assert finding["summary"].endswith(
        "GET /boxes/{id}: shut has another type: 0 in ours, false in base"
    )
