"""The stored results as Markdown tables."""

import math
import re
import statistics
from collections.abc import Iterable, Sequence

from . import audits, crates, ours, plot, scale
from .defects import PEER, SECONDS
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
NAN = math.nan


def _table(heading: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [heading, ["---"] * len(heading), *rows]
    text = "".join(f"| {' | '.join(line)} |\n" for line in lines)
    return re.sub(r"\bnan\b%?", "-", text)


def _values(pattern: str, field: str) -> list[float]:
    return [result[field] for result in stored(pattern)]


def _median(values: Sequence[float]) -> float:
    return statistics.median(values) if values else NAN


def _trials(engine: str, library: str, field: str = "branches", seconds: int = 30) -> list[float]:
    return _values(f"libraries/{engine}/{library}-{seconds}s-*", field)


def _spread(values: Sequence[float]) -> str:
    span = f" ({min(values)}-{max(values)})" if len(values) > 1 else ""
    return f"{_median(values):.0f}{span}"


def _mean(ratios: list[float]) -> float:
    return math.exp(statistics.fmean(map(math.log, ratios)))


def _branches(names: list[str], seconds: int) -> str:
    rows, ratios = [], []
    for name in names:
        mine, *peers = (_trials(e, name, seconds=seconds) for e in ("fuzzgate", *UNSANITIZED))
        ratios.append(_median(mine) / max((_median(p) for p in peers if p), default=NAN))
        rows.append([name, *map(_spread, (mine, *peers)), f"{ratios[-1]:.2f}"])
    rows.append(["geometric mean", *[""] * (1 + len(UNSANITIZED)), f"**{_mean(ratios):.2f}**"])
    return _table(["library", "fuzzgate", *UNSANITIZED, "to the best peer"], rows)


def _sanitized() -> str:
    rows = []
    for name in FIRST_FOUR:
        mine, peer = (_median(_trials(e, name, "executions")) / 30 for e in ("fuzzgate", PEER))
        checked = _median(_trials("fuzzgate", name, "sanitized_executions")) / 30
        results = stored(f"libraries/fuzzgate/{name}-30s-*")
        share = _median([result["sanitized_seconds"] / result["seconds"] for result in results])
        clang, gcc, theirs = (_trials(e, name) for e in ("fuzzgate", "fuzzgate-gcc", PEER))
        speeds = [f"{mine:,.0f}", f"{checked:,.0f} ({share:.0%} of the time)", f"{peer:,.0f}"]
        with_gcc = f"{_spread(gcc)}, {_median(gcc) / _median(clang):.2f} of clang"
        branches = f"{_median(clang):.0f} to {_spread(theirs)}"
        rows.append([name, *speeds, f"{mine / peer:.1f}", branches, with_gcc])
    heading = ["exec/s", "of those sanitized", "libFuzzer exec/s", "ratio", "branches", "with gcc"]
    return _table(["library", *heading], rows)


def _times(engine: str, half: str, name: str) -> list[float]:
    return [
        result.get("seconds", math.inf) for result in stored(f"defects/{engine}/{half}/{name}-*")
    ]


def _defects(half: str) -> str:
    engines = ("fuzzgate", "fuzzgate-gcc", PEER)
    names = [subject.name for subject in defects(half)]
    medians = [[_median(_times(engine, half, name)) for engine in engines] for name in names]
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
    return _table([f"{half} half, seconds", "clang", "gcc", "libFuzzer with sanitizers"], rows)


def _means() -> str:
    rows = []
    for mean in MEANS:
        engine = ours.label("fuzzgate", mean)
        ratios = {
            name: _median(_trials(engine, name, seconds=MEANS_SECONDS))
            / _median(_trials("fuzzgate", name, seconds=MEANS_SECONDS))
            for name in UNSEEDED
        }
        lost, later = [], []
        for half in HALVES:
            for subject in defects(half):
                usual = _median(_times("fuzzgate", half, subject.name))
                without = _median(_times(engine, half, subject.name))
                if usual <= SECONDS and without == math.inf:
                    lost.append(subject.name)
                elif without >= 10 * usual:
                    later.append(subject.name)
        worst = min(ratios, key=lambda name: ratios[name])
        branches = [f"{_mean(list(ratios.values())):.2f}", f"{ratios[worst]:.2f} on {worst}"]
        rows.append([f"`{mean}`", *branches, ", ".join(lost), ", ".join(later)])
    heading = ["without", "branches", "at worst", "defects missed", "found ten times later or more"]
    return _table(heading, rows)


def _crates() -> str:
    rows = []
    for crate in crates.CRATES:
        for sanitizer in crates.SANITIZERS:
            keys = [f"crates/{who}/{crate}-{sanitizer}-*" for who in ("fuzzgate", crates.PEER)]
            mine, peer = (_median(_values(key, "executions")) / crates.SECONDS for key in keys)
            speeds = [f"{mine:,.0f}", f"{peer:,.0f}", f"{mine / peer:.1f}"]
            rows.append([crate, sanitizer, *speeds, *(_spread(_values(k, "edges")) for k in keys)])
    heading = ["exec/s", "cargo-fuzz exec/s", "ratio", "edges", "cargo-fuzz edges"]
    return _table(["crate", "sanitizer", *heading], rows)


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
    ratio = _median([one["base"] / one["plain"] for one in results])
    medians = [f"{_median(_values('changes/*', key)):.2f}" for key in ("base", "plain")]
    rows.append(["median", *medians, f"**{ratio:.3f}**"])
    return _table(["changed, seconds to the finding", "with `--base`", "without", "ratio"], rows)


def _stateful() -> str:
    mine, peer = ([round(one) for one in _values("stateful/*", who)] for who in ("ours", "peer"))
    row = [_spread(mine), _spread(peer), f"**{_median([*mine]) / _median([*peer]):.1f}**"]
    return _table(["", "fuzzgate", "Hypothesis", "ratio"], [["steps per second", *row]])


def _shallow() -> str:
    whole = _median(_trials("fuzzgate", "expat"))
    trials = {name: _trials("fuzzgate", name) for name in SHALLOW}
    rows = [[name, _spread(got), f"{_median(got) / whole:.0%}"] for name, got in trials.items()]
    return _table(["harness", "branches", "of those without the defect"], rows)


def _overhead() -> str:
    def one(name: str, field: str) -> float:
        return _median(_values(f"overhead/{name}", field))

    scaling = one("cores-2-*", "executions") / one("cores-1-*", "executions")
    rows = [
        ["supervisor, share of one core", f"{one('cores-2-*', 'cpu'):.1%}", ""],
        ["supervisor, peak memory", f"{one('cores-2-*', 'mebibytes'):.0f} MiB", ""],
        ["a run of one execution", *(f"{one('start', who):.3f} s" for who in ("ours", "peer"))],
        ["engine's share of the loop", *(f"{one('share', who):.0%}" for who in ("ours", "peer"))],
        ["executions on two cores, to one", f"{scaling:.2f}", ""],
    ]
    return _table(["on expat", "fuzzgate", "libFuzzer"], rows)


def _stretches(heading: list[str], rows: list[list[object]]) -> str:
    return _table(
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
    return _table(["", "fuzzgate", "libFuzzer", "ratio"], rows)


def _kills() -> str:
    rows = [row for result in stored("campaigns/killed") for row in result["rows"]]
    heading = ["state", "edges", "edges on disk", "findings", "findings on disk"]
    return _stretches([*heading, *MEMORY_COLUMNS], rows)


def _sharing() -> str:
    few, many = (_median(_values("campaigns/status", key)) * 1000 for key in ("few", "many"))
    ten, hundred = (_median(_values(f"campaigns/merge-{n}", "seconds")) for n in (10, 100))
    status = "`campaign status`: a fresh corpus, and a million files more"
    merge = "`merge`: 10 and 100 shards, of 200 new inputs and one finding each"
    rows = [
        [status, f"{few:.1f} ms", f"{many:.1f} ms", f"{many / few:.1f}"],
        [merge, f"{ten:.2f} s", f"{hundred:.2f} s", f"{hundred / ten:.1f}"],
    ]
    return _table(["", "small", "large", "ratio"], rows)


def _audits() -> str:
    rows = []
    for name in audits.NAMES:
        alone, both, calls = (_values(f"audits/{name}-*", k) for k in ("fuzzing", "audit", "calls"))
        share = f"**{_median(both) / _median(alone):.2f}**"
        rows.append([name, _spread(alone), _spread(both), share, _spread(calls)])
    return _table(["library", "fuzzing alone", "audit", "ratio", "calls"], rows)


def _scale() -> str:
    rows = []
    for name, (_, usual) in scale.JOBS.items():
        pair = [stored(f"scale/{name}-{size}") for size in (usual, 10 * usual)]
        for small, large in zip(*pair, strict=False):
            for command in small:
                rows.append([f"{usual:,} and {10 * usual:,} {name}", command])
                for digits, a, b in zip((2, 0), small[command], large[command], strict=True):
                    rows[-1] += [f"{a:.{digits}f}, {b:.{digits}f}", f"**{b / a:.1f}**"]
    return _table(["job", "command", "seconds", "ratio", "MiB", "ratio"], rows)


def _sections() -> dict[str, str]:
    return {
        "branches-30": _branches(REAL, 30),
        "branches-300": _branches(UNSEEDED, 300),
        "sanitized": _sanitized(),
        "defects": "\n".join(map(_defects, HALVES)),
        "crates": _crates(),
        "changes": _changes(),
        "stateful": _stateful(),
        "means": _means(),
        "shallow": _shallow(),
        "overhead": _overhead(),
        "memory": _memory(),
        "upkeep": _upkeep(),
        "kills": _kills(),
        "sharing": _sharing(),
        "audits": _audits(),
        "scale": _scale(),
    }


def tables() -> str:
    sections = "".join(f"## {name}\n\n{table}\n" for name, table in _sections().items())
    return f"{sections}A dash is a figure that is not in {RESULTS} yet."


def _figures(table: str) -> int:
    """The cells that hold a result; the first column holds none."""
    cells = (cell for row in table.splitlines()[2:] for cell in row.split("|")[2:])
    return sum(bool(re.match(r" (\*\*)?(\d|missed)", cell)) for cell in cells)


def publish() -> None:
    """Replaces the tables and the plot of the manual's page, where no figure is lost by that."""
    page = PAGE.read_text()
    for name, table in _sections().items():
        before, mark, rest = page.partition(f"<!-- {name} -->\n")
        shown, end, after = rest.partition("<!-- end -->")
        if _figures(table) < _figures(shown):
            say(f"{name} stays as it is: it has {_figures(shown)} figures, and {RESULTS} has fewer")
            continue
        page = before + mark + table + end + after
        if name == "branches-30":
            plot.draw(PAGE.with_name("coverage.svg"))
    PAGE.write_text(page)
