"""JSON Patch, by RFC 6902. A patch that is not valid raises ValueError."""

import copy
import re
from typing import Any


def need(condition: object) -> None:
    if not condition:
        raise ValueError


def tokens_of(pointer: object) -> list[str]:
    if not isinstance(pointer, str) or pointer[:1] not in "/" or re.search("~(?![01])", pointer):
        raise ValueError
    return [token.replace("~1", "/").replace("~0", "~") for token in pointer.split("/")]


def locate(root: dict[str, Any], tokens: list[str], adding: bool = False) -> tuple[Any, Any]:
    """The container and the key that a pointer names. The document is the member "" of `root`."""
    parent: Any = root
    for depth, token in enumerate(tokens, 1):
        is_new = adding and depth == len(tokens)
        key: Any = token
        if isinstance(parent, list):
            need(token == "-" or re.fullmatch("0|[1-9][0-9]*", token))
            key = len(parent) if token == "-" else int(token)
            need(key < len(parent) + is_new)
        else:
            need(isinstance(parent, dict) and (is_new or token in parent))
        if depth < len(tokens):
            parent = parent[key]
    return parent, key


def equal(a: Any, b: Any) -> bool:
    if isinstance(a, list) and isinstance(b, list):
        return len(a) == len(b) and all(map(equal, a, b))
    if isinstance(a, dict) and isinstance(b, dict):
        return a.keys() == b.keys() and all(equal(a[key], b[key]) for key in a)
    return bool(a == b) and isinstance(a, bool) == isinstance(b, bool)


def apply(root: dict[str, Any], operation: Any) -> None:
    need(isinstance(operation, dict))
    name, path = operation.get("op"), tokens_of(operation.get("path"))
    need(name in ("add", "remove", "replace", "move", "copy", "test"))
    need(name in ("remove", "move", "copy") or "value" in operation)
    value = operation.get("value")
    if name in ("move", "copy"):
        source = tokens_of(operation.get("from"))
        parent, key = locate(root, source)
        need(name == "copy" or len(path) <= len(source) or path[: len(source)] != source)
        value = parent.pop(key) if name == "move" else copy.deepcopy(parent[key])
    parent, key = locate(root, path, adding=name in ("add", "move", "copy"))
    if name == "test":
        need(equal(parent[key], value))
    elif name == "remove":
        del parent[key]
    elif name != "replace" and isinstance(parent, list):
        parent.insert(key, value)
    else:
        parent[key] = value


def patched(document: object, patch: Any) -> object:
    root = {"": copy.deepcopy(document)}
    need(isinstance(patch, list))
    for operation in patch:
        apply(root, operation)
    return root.get("")
