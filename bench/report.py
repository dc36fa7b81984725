"""The stored results as Markdown tables."""

import math
import re

from . import (
    adoption,
    audits,
    crates,
    depth,
    draft_bugs,
    drafts,
    go_modules,
    http_services,
    ours,
    own_engine_subjects,
    patch_causes,
    plot,
    programs,
    scale,
    yardstick,
)
from .choice import Choice
from .defects import PEER, SECONDS
from .figures import geometric_mean, lead, markdown, median, spread, values
from .peers import UNSANITIZED
from .processes import MEMORY_COLUMNS, STRETCH_MINUTES
from .subjects import FIRST_FOUR, HALVES, REAL, SHALLOW, UNSEEDED, defects
from .workspace import RESULTS, ROOT, say, stored

# Nothing works without `mutate`, and `words` needs a custom mutator, which no subject has.
MEANS = [
    name
    for name in re.findall(r'"(\w+)"', (ROOT / "src/engine/means.h").read_text())
    if name not in ("mutate", "words")
]
MEANS_SECONDS = 6
PAGE = ROOT / "docs" / "benchmarks.md"


def _trials(engine: str, library: str, field: str = "branches", seconds: int = 30) -> list[float]:
    return values(f"libraries/{engine}/{library}-{seconds}s-*", field)


def _branches(names: list[str], seconds: int) -> str:
    rows, ratios = [], []
    for name in names:
        mine, *peers = (_trials(e, name, seconds=seconds) for e in ("fuzzgate", *UNSANITIZED))
        ratios.append(lead(mine, peers))
        rows.append([name, *map(spread, (mine, *peers)), f"{ratios[-1]:.2f}"])
    rows.append(
        ["geometric mean", *[""] * (1 + len(UNSANITIZED)), f"**{geometric_mean(ratios):.2f}**"]
    )
    return markdown(["library", "fuzzgate", *UNSANITIZED, "to the best peer"], rows)


def _sanitized() -> str:
    rows = []
    for name in FIRST_FOUR:
        mine, peer = (median(_trials(e, name, "executions")) / 30 for e in ("fuzzgate", PEER))
        checked = median(_trials("fuzzgate", name, "sanitized_executions")) / 30
        results = stored(f"libraries/fuzzgate/{name}-30s-*")
        share = median([result["sanitized_seconds"] / result["seconds"] for result in results])
        clang, gcc, theirs = (_trials(e, name) for e in ("fuzzgate", "fuzzgate-gcc", PEER))
        speeds = [f"{mine:,.0f}", f"{checked:,.0f} ({share:.0%} of the time)", f"{peer:,.0f}"]
        with_gcc = f"{spread(gcc)}, {median(gcc) / median(clang):.2f} of clang"
        branches = f"{median(clang):.0f} to {spread(theirs)}"
        rows.append([name, *speeds, f"{mine / peer:.1f}", branches, with_gcc])
    heading = ["exec/s", "of those sanitized", "libFuzzer exec/s", "ratio", "branches", "with gcc"]
    return markdown(["library", *heading], rows)


def _times(engine: str, half: str, name: str) -> list[float]:
    return [
        result.get("seconds", math.inf) for result in stored(f"defects/{engine}/{half}/{name}-*")
    ]


def _defects(half: str) -> str:
    engines = ("fuzzgate", "fuzzgate-gcc", PEER)
    names = [subject.name for subject in defects(half)]
    medians = [[median(_times(engine, half, name)) for engine in engines] for name in names]
    rows = []
    for name, times in zip(names, medians, strict=True):
        cells = ["missed" if seconds > SECONDS else f"{seconds:.2f}" for seconds in times]
        trials = [_times(engine, half, name) for engine in engines]
        misses = [(each.count(math.inf), len(each)) for each in trials]
        notes = [f" ({n} of {count} missed)" if 0 < n < count else "" for n, count in misses]
        rows.append([name, *map("".join, zip(cells, notes, strict=True))])
    found = [sum(times[i] <= SECONDS for times in medians) for i in range(len(engines))]
    if not stored(f"defects/{PEER}/{half}/*"):
        return ""
    rows.append(["found", *(f"**{count} of {len(names)}**" for count in found)])
    return markdown([f"{half} half, seconds", "clang", "gcc", "libFuzzer with sanitizers"], rows)


def _means() -> str:
    rows = []
    for mean in MEANS:
        engine = ours.label("fuzzgate", mean)
        ratios = {
            name: median(_trials(engine, name, seconds=MEANS_SECONDS))
            / median(_trials("fuzzgate", name, seconds=MEANS_SECONDS))
            for name in UNSEEDED
        }
        lost, later = [], []
        for half in HALVES:
            for subject in defects(half):
                usual = median(_times("fuzzgate", half, subject.name))
                without = median(_times(engine, half, subject.name))
                if usual <= SECONDS and without == math.inf:
                    lost.append(subject.name)
                elif without >= 10 * usual:
                    later.append(subject.name)
        worst = min(ratios, key=lambda name: ratios[name])
        branches = [
            f"{geometric_mean(list(ratios.values())):.2f}",
            f"{ratios[worst]:.2f} on {worst}",
        ]
        rows.append([f"`{mean}`", *branches, ", ".join(lost), ", ".join(later)])
    heading = ["without", "branches", "at worst", "defects missed", "found ten times later or more"]
    return markdown(heading, rows)


def _crates() -> str:
    rows = []
    for crate in crates.CRATES:
        for sanitizer in crates.SANITIZERS:
            keys = [f"crates/{who}/{crate}-{sanitizer}-*" for who in ("fuzzgate", crates.PEER)]
            mine, peer = (median(values(key, "executions")) / crates.SECONDS for key in keys)
            speeds = [f"{mine:,.0f}", f"{peer:,.0f}", f"{mine / peer:.1f}"]
            rows.append([crate, sanitizer, *speeds, *(spread(values(k, "edges")) for k in keys)])
    heading = ["exec/s", "cargo-fuzz exec/s", "ratio", "edges", "cargo-fuzz edges"]
    return markdown(["crate", "sanitizer", *heading], rows)


def _changes() -> str:
    results = stored("changes/*")
    rows = [
        [
            one["name"],
            f"{one['base']:.2f}",
            f"{one['plain']:.2f}",
            f"{one['base'] / one['plain']:.3f}",
        ]
        for one in results
    ]
    ratio = median([one["base"] / one["plain"] for one in results])
    medians = [f"{median(values('changes/*', key)):.2f}" for key in ("base", "plain")]
    rows.append(["median", *medians, f"**{ratio:.3f}**"])
    return markdown(["changed, seconds to the finding", "with `--base`", "without", "ratio"], rows)


def _stateful() -> str:
    mine, peer = ([round(one) for one in values("stateful/*", who)] for who in ("ours", "peer"))
    row = [spread(mine), spread(peer), f"**{median([*mine]) / median([*peer]):.1f}**"]
    return markdown(["", "fuzzgate", "Hypothesis", "ratio"], [["steps per second", *row]])


def _shallow() -> str:
    whole = median(_trials("fuzzgate", "expat"))
    trials = {name: _trials("fuzzgate", name) for name in SHALLOW}
    rows = [[name, spread(got), f"{median(got) / whole:.0%}"] for name, got in trials.items()]
    return markdown(["harness", "branches", "of those without the defect"], rows)


def _overhead() -> str:
    def one(name: str, field: str) -> float:
        return median(values(f"overhead/{name}", field))

    scaling = one("cores-2-*", "executions") / one("cores-1-*", "executions")
    rows = [
        ["supervisor, share of one core", f"{one('cores-2-*', 'cpu'):.1%}", ""],
        ["supervisor, peak memory", f"{one('cores-2-*', 'mebibytes'):.0f} MiB", ""],
        ["a run of one execution", *(f"{one('start', who):.3f} s" for who in ("ours", "peer"))],
        ["engine's share of the loop", *(f"{one('share', who):.0%}" for who in ("ours", "peer"))],
        ["executions on two cores, to one", f"{scaling:.2f}", ""],
    ]
    return markdown(["on expat", "fuzzgate", "libFuzzer"], rows)


def _stretches(heading: list[str], rows: list[list[object]]) -> str:
    return markdown(
        ["minute", *heading],
        ([str(STRETCH_MINUTES * n), *map(str, row)] for n, row in enumerate(rows, 1)),
    )


def _memory() -> str:
    rows = [row for result in stored("overhead/memory") for row in result["stretches"]]
    return _stretches([*MEMORY_COLUMNS, "corpus on disk", "libFuzzer"], rows)


def _upkeep() -> str:
    rows = [
        [
            f"{work}, {count:,} inputs",
            f"{result[work]:.2f} s",
            f"{result[f'peer_{work}']:.2f} s",
            f"{result[work] / result[f'peer_{work}']:.2f}",
        ]
        for work in ("replay", "minimize")
        for count in (10_000, 100_000)
        for result in stored(f"upkeep/many-{count}")
    ]
    crashes = [result for result in stored("upkeep/crash-*") if result]
    if crashes:
        mine, theirs = (sum(result[who] for result in crashes) for who in ("ours", "peer"))
        larger = sum(result["ours"] > result["peer"] for result in crashes)
        what = f"{len(crashes)} crashes minimised; fuzzgate's is larger in {larger}"
        rows.append([what, f"{mine} bytes", f"{theirs} bytes", f"{mine / theirs:.2f}"])
    return markdown(["", "fuzzgate", "libFuzzer", "ratio"], rows)


def _kills() -> str:
    rows = [row for result in stored("campaigns/killed") for row in result["rows"]]
    heading = ["state", "edges", "edges on disk", "findings", "findings on disk"]
    return _stretches([*heading, *MEMORY_COLUMNS], rows)


def _sharing() -> str:
    few, many = (median(values("campaigns/status", key)) * 1000 for key in ("few", "many"))
    ten, hundred = (median(values(f"campaigns/merge-{n}", "seconds")) for n in (10, 100))
    status = "`campaign status`: a fresh corpus, and a million files more"
    merge = "`merge`: 10 and 100 shards, of 200 new inputs and one finding each"
    rows = [
        [status, f"{few:.1f} ms", f"{many:.1f} ms", f"{many / few:.1f}"],
        [merge, f"{ten:.2f} s", f"{hundred:.2f} s", f"{hundred / ten:.1f}"],
    ]
    return markdown(["", "small", "large", "ratio"], rows)


def _audits() -> str:
    rows = []
    for name in audits.NAMES:
        alone, both, calls = (values(f"audits/{name}-*", k) for k in ("fuzzing", "audit", "calls"))
        share = f"**{median(both) / median(alone):.2f}**"
        rows.append([name, spread(alone), spread(both), share, spread(calls)])
    return markdown(["library", "fuzzing alone", "audit", "ratio", "calls"], rows)


def _scale() -> str:
    rows = []
    for name, (_, usual) in scale.JOBS.items():
        pair = [stored(f"scale/{name}-{size}") for size in (usual, 10 * usual)]
        for small, large in zip(*pair, strict=False):
            for command in small:
                rows.append([f"{usual:,} and {10 * usual:,} {name}", command])
                for digits, a, b in zip((2, 0), small[command], large[command], strict=True):
                    rows[-1] += [f"{a:.{digits}f}, {b:.{digits}f}", f"**{b / a:.1f}**"]
    return markdown(["job", "command", "seconds", "ratio", "MiB", "ratio"], rows)


def _confinement() -> str:
    pairs = stored("confinement/pair-*")
    rates = (median([pair[who] for pair in pairs]) for who in ("confined", "unconfined"))
    ratio = median([pair["confined"] / pair["unconfined"] for pair in pairs])
    rows = (
        [[pairs[0]["library"], *(f"{r:,.0f}" for r in rates), f"**{ratio:.3f}**"]] if pairs else []
    )
    return markdown(["library", "exec/s, confined", "without confinement", "ratio"], rows)


def _differential() -> str:
    results = stored("differential/*")
    rows = []
    for kind in sorted({one["kind"] for one in results}):
        faulty = [one for one in results if one["kind"] == kind and one["faulty"]]
        healthy = [one for one in results if one["kind"] == kind and not one["faulty"]]
        counts = (
            len(faulty),
            sum(one["libfuzzer"] for one in faulty),
            sum(one["replay"] == "fail" for one in faulty),
            len(healthy),
            sum(one["replay"] == "pass" for one in healthy),
        )
        rows.append([kind, *map(str, counts)])
    heading = [
        "faulty programs",
        "libFuzzer reports",
        "`replay` fails",
        "healthy",
        "`replay` passes",
    ]
    return markdown(["class", *heading], rows)


def _own_engines() -> str:
    rows = []
    for subject in own_engine_subjects.SUBJECTS:
        mine, alone = (values(f"own-engines/{subject.name}-?", side) for side in ("ours", "alone"))
        shares = [round(100 * one / other) for one, other in zip(mine, alone, strict=True)]
        rates = [f"{median(counts) / subject.seconds:,.0f}" for counts in (mine, alone)]
        rows.append(
            [f"{subject.language}, {subject.engine}: {subject.name}", *rates, spread(shares)]
        )
    return markdown(["subject", "exec/s in fuzzgate", "exec/s alone", "share, %"], rows)


def _programs() -> str:
    rows, ratios = [], []
    for start in programs.STARTS:
        for name in programs.PROGRAMS:
            keys = [f"programs/{engine}/{name}-{start}" for engine in ("fuzzgate", programs.PEER)]
            mine, theirs = (median(values(key, "branches")) for key in keys)
            rates = [median(values(key, "executions")) / programs.SECONDS for key in keys]
            ratios.append(mine / theirs)
            figures = [f"{mine:.0f}", f"{theirs:.0f}", f"{ratios[-1]:.2f}"]
            rows.append([f"{name}, {start}", *figures, *(f"{rate:,.0f}" for rate in rates)])
    rows.append(["geometric mean", "", "", f"**{geometric_mean(ratios):.2f}**", "", ""])
    return markdown(["program", "fuzzgate", "AFL++", "ratio", "exec/s", "AFL++ exec/s"], rows)


def _sections(choice: Choice) -> dict[str, str]:
    return {
        **yardstick.tables(choice),
        "branches-30": _branches(REAL, 30),
        "branches-300": _branches(UNSEEDED, 300),
        "sanitized": _sanitized(),
        "defects": "\n".join(map(_defects, HALVES)),
        "crates": _crates(),
        "own-engines": _own_engines(),
        "go": go_modules.table(),
        "go-tests": go_modules.adoption_table(),
        "programs": _programs(),
        "changes": _changes(),
        "stateful": _stateful(),
        "depth": depth.table(),
        "patch-causes": patch_causes.table(),
        "http": http_services.table(),
        "means": _means(),
        "shallow": _shallow(),
        "overhead": _overhead(),
        "memory": _memory(),
        "upkeep": _upkeep(),
        "kills": _kills(),
        "sharing": _sharing(),
        "audits": _audits(),
        "scale": _scale(),
        "confinement": _confinement(),
        "differential": _differential(),
        "adoption": markdown(adoption.HEADING, adoption.rows()),
        "drafts-later": drafts.table(drafts.LATER),
        "drafts-first": drafts.table(drafts.FIRST),
        "draft-bugs": draft_bugs.table(),
    }


def tables(choice: Choice) -> str:
    """Those that have a figure."""
    shown = {name: table for name, table in _sections(choice).items() if _figures(table)}
    sections = "".join(f"## {name}\n\n{table}\n" for name, table in shown.items())
    return f"{sections}A dash is a figure that is not in {RESULTS} yet."


def _figures(table: str) -> int:
    """The cells that hold a result; the first column holds none."""
    cells = (cell for row in table.splitlines()[2:] for cell in row.split("|")[2:])
    return sum(bool(re.match(r" (\*\*)?(\d|missed)", cell)) for cell in cells)


def publish() -> None:
    """Replaces the tables and the plot of the manual's page, where no figure is lost by that."""
    page = PAGE.read_text()
    for name, table in _sections(Choice()).items():
        before, mark, rest = page.partition(f"<!-- {name} -->\n")
        shown, end, after = rest.partition("<!-- end -->")
        if not _figures(table) and not _figures(shown):
            continue
        if _figures(table) < _figures(shown):
            say(f"{name} stays as it is: it has {_figures(shown)} figures, and {RESULTS} has fewer")
            continue
        page = before + mark + table + end + after
        if name == "branches-30":
            plot.draw(PAGE.with_name("coverage.svg"))
    PAGE.write_text(page)
