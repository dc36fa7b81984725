"""Statistics over trials, and Markdown tables of them. A figure that is missing shows as a dash."""

import math
import re
import statistics
from collections.abc import Iterable, Sequence

from .workspace import stored

NAN = math.nan


def markdown(heading: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [heading, ["---"] * len(heading), *rows]
    text = "".join(f"| {' | '.join(line)} |\n" for line in lines)
    return re.sub(r"\bnan\b%?", "-", text)


def values(pattern: str, field: str) -> list[float]:
    return [result[field] for result in stored(pattern)]


def median(figures: Sequence[float]) -> float:
    return statistics.median(figures) if figures else NAN


def spread(figures: Sequence[float]) -> str:
    span = f" ({min(figures)}-{max(figures)})" if len(figures) > 1 else ""
    return f"{median(figures):.0f}{span}"


def geometric_mean(ratios: Sequence[float]) -> float:
    return math.exp(statistics.fmean(map(math.log, ratios)))


def lead(mine: Sequence[float], peers: Iterable[Sequence[float]]) -> float:
    """The ratio of one median to the highest median of the peers that have trials."""
    return median(mine) / (max((median(peer) for peer in peers if peer), default=NAN) or NAN)
