"""What holds for every command of every test: its receipt and configuration fit their schemas."""

import contextlib
import functools
import json
import subprocess

import jsonschema


def closed(schema):
    """Users' copy allows the fields of later releases. Ours allows none that it does not name."""
    if not isinstance(schema, dict):
        return schema
    inner = {key: closed(value) for key, value in schema.items()}
    return {"additionalProperties": False, **inner} if "properties" in schema else inner


@functools.cache
def validator(program, name):
    schema = json.loads(subprocess.check_output([program, "schema", name]))
    jsonschema.Draft7Validator.check_schema(schema)
    return jsonschema.Draft7Validator(closed(schema))


def misfits(program, name, document):
    errors = validator(program, name).iter_errors(document)
    return [f"{error.json_path}: {error.message[:200]}" for error in errors]


def hold(program, config, out):
    document = None
    with contextlib.suppress(ValueError):
        document = json.loads(out)
    if isinstance(document, dict) and document.get("schema") == "fuzzgate.receipt/1":
        assert not (wrong := misfits(program, "receipt", document)), wrong
        if config["targets"]:
            assert not (wrong := misfits(program, "config", config)), wrong
