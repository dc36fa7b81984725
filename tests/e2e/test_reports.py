"""The formats of a report, and what a target cannot make them do."""

import html.parser
import json
from xml.etree import ElementTree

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


def test_tokens_reach_no_build_target_or_file(project):
    token = "ghs_" + "secret" * 4
    spy = 'if (size > 3) { system("env >>seen; cat /proc/$(cat supervisor)/environ >>seen"); abort(); }'
    project.target(spy, requires="env >>seen; echo $PPID >supervisor")
    env = {
        "GITHUB_TOKEN": token,
        "GITLAB_TOKEN": token + "2",
        "CI_REPOSITORY_URL": f"https://ci:{token}@example.invalid",
        "PLAIN": "kept",
    }
    finding = project.find(env=env)
    project("findings", "bundle", finding["id"], env=env)
    assert project.read("seen").count(b"PLAIN=kept") >= 3
    assert project.shell(f"grep -rl {token} .").stdout == ""
