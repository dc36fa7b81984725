"""Branches over time, a panel for each library."""

from pathlib import Path

from .peers import UNSANITIZED
from .subjects import UNSEEDED
from .workspace import stored


def draw(path: Path) -> None:
    import matplotlib
    from matplotlib.figure import Figure

    matplotlib.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "fuzzgate"})
    figure = Figure(figsize=(10, 6), layout="constrained")
    for axes, library in zip(figure.subplots(2, 3).flat, UNSEEDED, strict=True):
        for index, engine in enumerate(("fuzzgate", *UNSANITIZED)):
            for result in stored(f"libraries/{engine}/{library}-30s-1"):
                seconds, branches = zip(*result["curve"], strict=True)
                axes.plot(seconds, branches, f"C{index}", label=engine, lw=1.2 if index else 2.5)
        axes.set(title=library, xlabel="seconds", ylabel="branches", ylim=0)
    lines = {line.get_label(): line for axes in figure.axes for line in axes.lines}
    figure.axes[0].legend(lines.values(), lines.keys())
    figure.savefig(path, metadata={"Date": None, "Creator": None})
