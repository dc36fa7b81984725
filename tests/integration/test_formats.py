"""Reports, in the tools that read them."""

import json
import os
import re
import subprocess

import jsonschema
from conftest import ROOT
from projects import hostile_run


def test_sarif_is_valid(project):
    hostile_run(project)
    schema = json.loads((ROOT / ".tools/sarif-2.1.0-rtm.5.json").read_text())
    for flags in ([], ["--redact"]):
        log = json.loads(project("report", "--format", "sarif", *flags).out)
        jsonschema.validate(log, schema)
        [result] = log["runs"][0]["results"]
        place = result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"]
        assert place == ("fuzzgate.yaml" if flags else "t.c")


# The page allows no script, so a frame around it does the looking.
FRAME = """<iframe src="report.html" style="width: %dpx; height: 900px" onload="
const page = this.contentDocument, body = page.body;
document.body.textContent = JSON.stringify({title: page.title, first: body.innerText.trim().split('\\n')[0],
  overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
  ink: getComputedStyle(body).color, headings: [...page.querySelectorAll('h2')].map(h => h.textContent),
  fetched: this.contentWindow.performance.getEntriesByType('resource').length})"></iframe>"""
QUIET = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update --disable-sync"


def look(project, width, *flags):
    frame = project.write("frame.html", FRAME % width)
    flags += ("--no-sandbox",) if os.geteuid() == 0 else ()
    command = [
        "chromium",
        *QUIET.split(),
        "--host-resolver-rules=MAP * ~NOTFOUND",
        *flags,
        f"--user-data-dir={project.root}/../browser",
        "--allow-file-access-from-files",
        "--dump-dom",
        frame,
    ]
    dom = subprocess.run(command, capture_output=True, text=True, check=True, timeout=120).stdout
    return json.loads(re.search(r"<body>(.*)</body>", dom, re.DOTALL).group(1))


def test_the_page_in_a_browser(project):
    hostile_run(project)
    project.run("--coverage", "--runs", 20000, time=60, code=1)
    project("report", "--format", "html", "--output", "report.html")
    phone, dark = look(project, 360), look(project, 1200, "--blink-settings=preferredColorScheme=0")
    for seen in (phone, dark):
        assert (seen["title"], seen["first"], seen["overflow"], seen["fetched"]) == (
            "fuzzgate: fail",
            "Fail",
            0,
            0,
        )
    assert phone["ink"] != dark["ink"]
    assert {"Findings", "Coverage over time", "What was reached", "Trend over stored runs"} <= set(
        phone["headings"]
    )
