"""audit with a real local model, and on the other languages."""

import json

import pytest
from conftest import wait_for
from projects import GO_FILES, PYTHON_FILES, lay_out
from servers import llama
from test_audit import lay_out as lay_out_lock


def test_a_local_model_keeps_to_the_schema(project, tmp_path):
    # A small model writes a few tokens a second here, so it is shown a short reply to imitate.
    reply = {"questions": [{"definition": "door"}], "inputs": [], "words": [], "reports": []}
    project.write("short/card.txt", f"{{{{goal}}}}\nRepeat exactly this JSON: {json.dumps(reply)}")
    with llama(tmp_path / "llama.log") as backend:
        lay_out_lock(
            project, [], backend, timeout=500, max_calls=3, reply_tokens=3000, prompts="short"
        )
        process = project.start("audit", "--json", "--jobs", 1, "--time", 540)

        def figures():
            receipts = list(project.root.glob(".fuzzgate/runs/*/receipt.json"))
            return receipts and json.loads(receipts[0].read_text())["audit"]

        try:
            wait_for(lambda: figures() and figures()["replies"]["usable"], seconds=540, pause=0.5)
        finally:
            process.terminate()
            receipt = json.loads(process.communicate()[0])
    replies = receipt["audit"]["replies"]
    assert replies["usable"] >= 1
    assert (replies["malformed"], replies["failed"]) == (0, 0)
    assert receipt["audit"]["tokens"] > 60


@pytest.mark.parametrize(
    ("files", "harness"), [(GO_FILES, "func Fuzz"), (PYTHON_FILES, "def one_input")]
)
def test_other_languages_get_cards_and_take_proposals(project, files, harness):
    lay_out(project, files)
    project("init")
    project.write(
        "fuzzgate.yaml",
        project.read("fuzzgate.yaml")
        + b"""audit: {backend: {command: [echo, '{"inputs": [{"text": "x"}]}']}}\n""",
    )
    project.commit()
    cards = project("audit", "--dry-run", "--json").json["cards"]
    assert all(harness in card["prompt"] for card in cards)
    assert cards
    assert (
        project("audit", "--json", "--time", 10, "--jobs", 1, code=None).json["audit"]["proposals"]
        > 0
    )
