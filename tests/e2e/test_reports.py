"""The formats of a report, and what a target cannot make them do."""

import html.parser
import json
from xml.etree import ElementTree

import pytest
from projects import assert_inert, hostile_run


class Tags(html.parser.HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.names, self.comments = set(), []
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.names |= {tag, *(name for name, _ in attributes)}

    def handle_comment(self, text):
        self.comments.append(text)


def test_what_a_target_prints_stays_text_in_every_format(project):
    finding = hostile_run(project).finding
    assert "<script>" in finding["summary"]
    reports = {
        name: project("report", "--format", name).out
        for name in ("text", "markdown", "html", "junit", "sarif")
    }
    for name, text in reports.items():
        assert finding["id"] in text, name
        assert_inert(text.replace("\n/merge\n", "\n") if name in ("html", "junit") else text)
    assert_inert(project("findings", "show", finding["id"]).out)
    assert not Tags(reports["html"]).names & {"script", "img", "onerror", "src", "href"}
    assert Tags(reports["markdown"]).names <= {"pre", "br"}
    assert Tags(reports["html"]).comments == Tags(reports["markdown"]).comments == []
    suite = ElementTree.fromstring(reports["junit"])[0]
    assert (suite.get("tests"), suite.get("failures"), suite.get("errors")) == ("2", "1", "1")
    assert "<script>" in suite.find("testcase/failure").text
    [result] = json.loads(reports["sarif"])["runs"][0]["results"]
    assert "\\[a\\](" in result["message"]["text"]
    for name in (*reports, "json"):
        redacted = project("report", "--format", name, "--redact").out
        assert finding["id"] in redacted
        assert not any(
            part in redacted
            for part in ("document.title", "LLVMFuzzerTestOneInput", finding["input_base64"])
        )


def test_reports_say_whether_more_time_would_pay(project):
    project.target()
    risk = project.run("--runs", 500, time=60).target()["residual_risk"]
    assert not risk["saturated"]
    assert risk["per_input"] == pytest.approx((risk["recent_edges"] + 1) / (risk["inputs"] + 2))
    for name in ("text", "markdown", "html", "junit"):
        assert "more time would pay" in project("report", "--format", name).out, name


def test_reports_show_proofs_and_what_became_of_crashes(project):
    crashing = {"command": "grep -q bad && kill -SEGV $$; true"}
    project.configure(targets={"t": crashing, "u": {"command": "cat; exit 2"}})
    project.seed("bad")
    project.seed("refused", target="u")
    receipt = project("replay", "--json", code=1)
    page = html.unescape(project("report", "--format", "html").out)
    for proof in receipt.target("u")["proofs"]:
        assert f"{proof['state']}</td><td>{proof['detail']}</td>" in page
    assert "<details open><summary>u<" in page
    for name in ("text", "markdown", "html"):
        assert "1 observed: 1 finding" in project("report", "--format", name).out, name
