"""Runs a server in which one pointer of one operation takes an array's end for its last item.

Arguments: the server's file; the operation; `path` or `from`; the end as `dash` or `index`.
"""

import runpy
import sys
from typing import Any

import patching

server, name, member, spelling = sys.argv[1:]
correct = patching.apply


def apply(root: dict[str, Any], operation: Any) -> None:
    if isinstance(operation, dict) and operation.get("op") == name:
        tokens = patching.tokens_of(operation.get(member))
        document = root
        if (name, member) == ("move", "path"):
            removal = {"op": "remove", "path": operation.get("from")}
            document = {"": patching.patched(root.get(""), [removal])}
        parent, key = patching.locate(document, tokens, adding=True)
        is_end = isinstance(parent, list) and 0 < key == len(parent)
        if is_end and (tokens[-1] == "-") == (spelling == "dash"):
            operation = {**operation, member: f"{operation[member].rpartition('/')[0]}/{key - 1}"}
    correct(root, operation)


patching.apply = apply
runpy.run_path(server)
