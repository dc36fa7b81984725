"""Which trials to run, and the rule that keeps half of the subjects from being tuned on."""

import hashlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from .workspace import RESULTS, Result, remembered

TUNING, HELD_OUT = HALVES = ("tuning", "held-out")
TRIALS = 5
QUICK_SHARE = 6  # the quick form has one trial, of this fraction of the time


def split(pairs: Iterable[tuple[str, str]]) -> dict[str, str]:
    """The half of each name: of two alike, the one whose name has the lower SHA-256 is held out."""
    halves: dict[str, str] = {}
    for pair in pairs:
        low, high = sorted(pair, key=lambda name: hashlib.sha256(name.encode()).digest())
        halves |= {low: HELD_OUT, high: TUNING}
    return halves


@dataclass
class Choice:
    """What the command line chose. Whatever is empty or zero is left to the part."""

    trials: int = 0
    seconds: int = 0
    engines: Sequence[str] = ()
    half: str = ""
    only: Sequence[str] = ()
    quick: bool = False
    build_only: bool = False

    def trial_numbers(self, usual: int = TRIALS) -> range:
        count = self.trials or (1 if self.quick else usual)
        return range(1, 1 if self.build_only else 1 + count)

    def box(self, usual: int) -> int:
        return self.seconds or (usual // QUICK_SHARE if self.quick else usual)

    def engines_of(self, engines: Iterable[str]) -> list[str]:
        return [name for name in engines if name in self.engines or not self.engines]

    def has(self, name: str, half: str) -> bool:
        wanted = self.half or (TUNING if self.quick else half)
        return half == wanted and (name in self.only or not self.only)

    def remembered(self, key: str, engine: str, measure: Callable[[], Result]) -> None:
        """The quick form measures fuzzgate afresh, and reuses the results of the peers."""
        if self.quick and engine.startswith("fuzzgate"):
            (RESULTS / f"{key}.json").unlink(missing_ok=True)
        remembered(key, measure)
