"""JSON-RPC on stdin and stdout, for the benchmark's workflows."""

import json
import sys
from collections.abc import Callable
from typing import Any


def serve(answer: Callable[[str, dict[str, Any]], object]) -> None:
    for line in sys.stdin:
        request = json.loads(line)
        reply = {"jsonrpc": "2.0", "id": request["id"]}
        try:
            reply["result"] = answer(request["method"], request["params"])
        except (KeyError, TypeError, ValueError):
            reply["error"] = {"code": -32602, "message": "refused"}
        sys.stdout.write(json.dumps(reply) + "\n")
        sys.stdout.flush()
