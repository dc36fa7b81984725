"""python-json-patch, behind JSON-RPC."""

import json
import sys
from typing import Any

import jsonpatch

documents: list[dict[str, Any]] = []


def answer(method: str, params: dict[str, Any]) -> object:
    if method == "list":
        return {"documents": documents}
    if method == "reset":
        documents.clear()
    elif method == "create":
        documents.append({"id": f"doc{len(documents)}", "doc": params["doc"]})
    else:
        (item,) = (item for item in documents if item["id"] == params["id"])
        item["doc"] = jsonpatch.JsonPatch(params["patch"]).apply(item["doc"])
    return {}


for line in sys.stdin:
    request = json.loads(line)
    reply = {"jsonrpc": "2.0", "id": request["id"]}
    try:
        reply["result"] = answer(request["method"], request["params"])
    except Exception as error:
        reply["error"] = {"code": -32602, "message": str(error)}
    sys.stdout.write(json.dumps(reply) + "\n")
    sys.stdout.flush()
