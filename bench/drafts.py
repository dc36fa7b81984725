"""Drafts harnesses for Debian libraries whose own are hidden, and sets them against those."""

import json
import re
import shutil
import subprocess
import time
from functools import partial
from pathlib import Path

from . import sources
from .adoption_plant import short_name
from .figures import markdown, median
from .libraries import one_per_core
from .workspace import FUZZGATE, WORK, Result, commit_all, fresh_folder, remembered, stored

SECONDS = 60
FIRST = (
    *("cmark", "libspng", "lodepng", "utf8proc", "libplist", "pugixml"),
    *("libjsoncpp", "libzip", "libonig", "xz-utils", "libass", "snappy"),
)
# Of the other packages of the part `adoption`, less dav1d, those with the lowest SHA-256.
LATER = ("meshoptimizer", "opentype-sanitizer", "libebur128", "jansson", "nghttp3", "libtasn1-6")
CODE = (".c", ".cc", ".cpp", ".cxx")

# Each function in which a draft's run found something, and whether the library is at fault. These
# are model-labelled, from the source.
READ = {
    # A header of 33 bytes makes it allocate gigabytes.
    "lodepng": {"ucvector_reserve": True},
    # It adds 0 to a null pointer when it only measures its output.
    "utf8proc": {"utf8proc_decompose_custom": True},
    # Offsets wrap before they are checked; numbers from the file are negated or converted out of
    # range; empty data is compared through a null pointer.
    "libplist": dict.fromkeys(
        (
            "plist_from_bin",
            "parse_bin_node_at_index",
            "num_digits_i",
            "node_to_xml",
            "node_estimate_size",
            "plist_data_compare",
        ),
        True,
    ),
    # A pattern of 64 KiB keeps its parser busy past the timeout.
    "libonig": {"prs_exp": True},
    # It calls a function through a pointer of another type, and reads whole vectors past a buffer.
    "xz-utils": {"lzma_raw_coder_init": True, "crc64_clmul": True},
    # It adds a wrapped offset to a pointer.
    "snappy": {"Copy64BytesWithPatternExtension": True},
}


def hide_harnesses(root: Path) -> None:
    """The files stay, since a build may name them."""
    for path in root.rglob("*"):
        if path.suffix in CODE and path.is_file():
            text = path.read_text("latin1")
            if re.search(r"LLVMFuzzerTestOneInput\s*\([^;{]*\)\s*\{", text):
                path.write_text("typedef int hidden;\n")


def _check_out(name: str, side: str) -> Path:
    root = fresh_folder(WORK / "drafts" / side / name)
    ignore = shutil.ignore_patterns(".pc")
    shutil.copytree(sources.fetch(name), root, symlinks=True, ignore=ignore, dirs_exist_ok=True)
    if side == "drafted":
        hide_harnesses(root)
    commit_all(root)
    return root


def fuzzgate(root: Path, *words: str) -> Result:
    done = subprocess.run([FUZZGATE, *words, "--json"], cwd=root, capture_output=True, check=False)
    answer: Result = json.loads(done.stdout)
    return answer


def _branches(root: Path) -> int:
    """Those that are taken in files of the project, as it was committed, that are no harness."""
    report = root / ".fuzzgate" / "lcov.info"
    command = [str(FUZZGATE), "coverage", "--format=lcov", f"--output={report}"]
    subprocess.run(command, cwd=root, capture_output=True, check=False)
    count = 0
    for record in report.read_text().split("SF:")[1:] if report.exists() else ():
        if "fuzz" not in record.split("\n")[0].removeprefix(str(root)).lower():
            count += len(re.findall(r"^BRDA:.*,[1-9]\d*$", record, re.MULTILINE))
    return count


def _run(root: Path) -> Result:
    """All targets share the box, on one core."""
    receipt = fuzzgate(root, "run", f"--time={SECONDS}", "--jobs=1", "--seed=1")
    findings = receipt.get("findings", [])
    return {
        "targets": len(receipt.get("targets", [])),
        "passes": sum(one["verdict"] == "pass" for one in receipt.get("targets", [])),
        "found": [
            short_name((one.get("frames") or [{}])[0].get("function", "?")) for one in findings
        ],
        "summaries": [one["summary"] for one in findings],
        "branches": _branches(root),
    }


def _own(name: str) -> Result:
    root = _check_out(name, "own")
    fuzzgate(root, "init")
    return _run(root)


def _drafted(name: str) -> Result:
    root = _check_out(name, "drafted")
    started = time.monotonic()
    answer = fuzzgate(root, "draft", "--jobs=1", "--seed=1")
    (root / ".git" / "draft.json").write_text(json.dumps(answer, indent=1))
    return {"seconds_to_draft": round(time.monotonic() - started), **_run(root)}


def measure(names: tuple[str, ...] = LATER + FIRST) -> None:
    jobs = [(f"drafts/{name}-own", partial(_own, name)) for name in names]
    jobs = [(f"drafts/{name}-drafted", partial(_drafted, name)) for name in names] + jobs
    for name in names:
        sources.fetch(name)
    one_per_core(lambda job: remembered(*job), jobs)


def _outcome(name: str, result: Result) -> str:
    labels = [READ.get(name, {}).get(function) for function in result["found"]]
    if None in labels:
        return "a finding that is not read"
    if False in labels:
        return "a finding of its own"
    return "a real defect" if labels else "a pass" if result["passes"] else "no harness"


def table(names: tuple[str, ...]) -> str:
    rows, shares = [], []
    for name in names:
        for own, drafted in zip(
            stored(f"drafts/{name}-own"), stored(f"drafts/{name}-drafted"), strict=False
        ):
            shares.append(drafted["branches"] / own["branches"])
            figures = [drafted["targets"], drafted["seconds_to_draft"], _outcome(name, drafted)]
            branches = [drafted["branches"], own["branches"], f"{shares[-1]:.0%}"]
            rows.append([name, *map(str, [*figures, *branches])])
    rows.append(["median", *[""] * 5, f"**{median(shares):.0%}**"])
    heading = ["drafts", "seconds to draft", "outcome", "branches", "of its own harnesses", "share"]
    return markdown(["library", *heading], rows)
