"""A forge on loopback. It holds each GitHub request to GitHub's own OpenAPI description."""

import functools
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qs, urlsplit

import jsonschema
from conftest import ROOT

TOKEN = "ghs_0123456789abcdef"
PREFIX = "/api/v3"


@functools.cache
def description():
    return json.loads((ROOT / ".tools/api.github.com.json").read_text())


def validate(method, path, query, body):
    matches = [
        operations[method.lower()]
        for template, operations in description()["paths"].items()
        if method.lower() in operations
        and re.fullmatch(re.sub(r"\{\w+\}", "[^/]+", template), path)
    ]
    assert matches, f"GitHub has no {method} {path}"
    operation = matches[0]
    parameters = [
        description()["components"]["parameters"][one["$ref"].split("/")[-1]]
        if "$ref" in one
        else one
        for one in operation["parameters"]
    ]
    assert set(query) <= {one["name"] for one in parameters if one["in"] == "query"}
    assert (body is not None) == ("requestBody" in operation)
    if body is not None:
        schema = operation["requestBody"]["content"]["application/json"]["schema"]
        jsonschema.Draft4Validator({**schema, "components": description()["components"]}).validate(
            body
        )
        assert set(body) <= set(schema["properties"])
        texts = [body.get("body", ""), body.get("output", {}).get("summary", "")]
        assert max(len(text.encode()) for text in texts) <= 65535
        assert len(body.get("description", "")) <= 140


class Forge:
    def __init__(self):
        self.checks, self.statuses, self.comments, self.requests, self.flaws = [], [], [], [], []
        self.refused = ""  # a pattern of paths that may not be written
        self.mishaps = []  # each: method, status, headers, and whether the request takes effect
        forge = self

        class Handler(BaseHTTPRequestHandler):
            def answer(self):
                size = int(self.headers.get("Content-Length", 0))
                try:
                    body = json.loads(self.rfile.read(size).decode()) if size else None
                    status, headers, reply = forge.serve(
                        self.command, self.path, self.headers, body
                    )
                except Exception as flaw:
                    forge.flaws.append(repr(flaw))
                    status, headers, reply = 422, {}, {"message": "invalid"}
                if status:
                    self.send_response(status)
                    for name, value in headers.items():
                        self.send_header(name, str(value))
                    self.end_headers()
                    self.wfile.write(json.dumps(reply).encode())

            do_GET = do_POST = do_PATCH = do_PUT = answer

            def log_message(self, *_):
                pass

        self.server = HTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server.server_port}{PREFIX}"
        threading.Thread(
            target=self.server.serve_forever, kwargs={"poll_interval": 0.02}, daemon=True
        ).start()

    def writes(self):
        return [request for request in self.requests if request[0] != "GET"]

    def serve(self, method, target, headers, body):
        url = urlsplit(target)
        path, query = url.path.removeprefix(PREFIX), parse_qs(url.query)
        self.requests.append((method, path))
        if path.startswith("/projects/"):
            assert headers["PRIVATE-TOKEN"] == TOKEN
        else:
            assert headers["Authorization"] == f"Bearer {TOKEN}"
            validate(method, path, query, body)
        if self.mishaps and self.mishaps[0][0] == method:
            _, status, extra, effective = self.mishaps.pop(0)
            if effective:
                self.act(method, path, query, body)
            return status, extra, {"message": f"mishap for {TOKEN}"}
        if method != "GET" and self.refused and re.search(self.refused, path):
            return 403, {}, {"message": "Resource not accessible by integration"}
        return 200, {}, self.act(method, path, query, body)

    def act(self, method, path, query, body):
        def page(items):
            size, number = int(query["per_page"][0]), int(query["page"][0])
            return items[(number - 1) * size : number * size]

        kind = re.findall("check-runs|statuses|comments|notes", path)[0]
        items = {"check-runs": self.checks, "statuses": self.statuses}.get(kind, self.comments)
        if path.endswith("/annotations"):
            return page(items[int(path.split("/")[-2]) - 1]["annotations"])
        if method == "GET" and kind == "check-runs":
            wanted = (query["check_name"][0], path.split("/")[-2])
            return {
                "check_runs": page(
                    [one for one in items if (one["name"], one["head_sha"]) == wanted]
                )
            }
        if method == "GET":
            return page(items[::-1] if kind == "statuses" else items)
        if method == "POST":
            items.append({"id": len(items) + 1, "annotations": []})
        item = items[-1 if method == "POST" else int(path.split("/")[-1]) - 1]
        item["annotations"] = item.get("annotations", []) + body.get("output", {}).pop(
            "annotations", []
        )
        item.update(body)
        return item
