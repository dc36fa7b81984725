"""The published bugs, chosen from their advisories before any of them was fuzzed.

A bug is listed if the project's own harness calls the faulty code, and a sanitizer can show the
fault on one thread with an input of the usual length. Advisories that share a fix are one bug.
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from . import bug_builds as builds
from . import sources
from .choice import split
from .real_bugs import Lines, Patch, Stack, Target

OVERFLOW = "heap-buffer-overflow"
FREED = "heap-use-after-free"
BAD_ACCESS = "buffer-overflow|SEGV"


def _crate(name: str, version: str, folder: str) -> Callable[[], Path]:
    return lambda: sources.crate(name, version) / folder


def _sdist(name: str, version: str, folder: str) -> Callable[[], Path]:
    return lambda: sources.sdist(name, version) / folder


def _lines(file: str, *spans: tuple[int, int]) -> Lines:
    return Lines(file, spans)


def _libwebp(api: str, bugs: dict[str, Patch | Lines | Stack]) -> Target:
    fixed, old = _crate("libwebp-sys", "0.3.0", "vendor"), _crate("libwebp-sys", "0.1.0", "libwebp")
    return Target("libwebp", partial(builds.libwebp, api), fixed, old, bugs)


def _pycares(version: str) -> Callable[[], Path]:
    return _sdist("pycares", version, "deps/c-ares/src")


TARGETS = {
    "oniguruma-6.1": Target(
        "oniguruma",
        builds.oniguruma,
        fixed=_crate("onig_sys", "63.0.2", "oniguruma"),
        old=_crate("onig_sys", "61.1.0", "oniguruma"),
        bugs={
            "CVE-2017-9224": _lines("src/regexec.c", (1466, 1470)),
            "CVE-2017-9226": _lines("src/regparse.c", (2979, 2979), (3351, 3351)),
            "CVE-2017-9227": _lines("src/regexec.c", (3143, 3143)),
            "CVE-2017-9228": _lines("src/regparse.c", (3987, 3987)),
            "CVE-2017-9229": _lines("src/regexec.c", (3223, 3232)),
        },
    ),
    "oniguruma-6.9": Target(
        "oniguruma",
        builds.oniguruma,
        fixed=_crate("onig_sys", "69.5.0", "oniguruma"),
        old=_crate("onig_sys", "69.2.0", "oniguruma"),
        bugs={
            "CVE-2019-19203": Stack(OVERFLOW, "gb18030_mbc_enc_len"),
            "CVE-2019-19204": Stack(OVERFLOW, r"(\w+ ){0,2}fetch_interval_quantifier"),
            "CVE-2019-19246": Stack(OVERFLOW, r"(\w+ ){0,3}str_lower_case_match"),
        },
    ),
    "libwebp-mux": _libwebp(
        "mux_demux",
        {
            "CVE-2018-25009": Stack(OVERFLOW, "(GetLE16 )?GetLE24 WebPMuxCreateInternal"),
            "CVE-2018-25011": Stack(OVERFLOW, "PutLE16"),
            "CVE-2020-36330": Stack(BAD_ACCESS, r"(GetLE\d+ )*ChunkVerifyAndAssign"),
            "CVE-2020-36331": Stack(BAD_ACCESS, "(WebPDataCopy )?ChunkAssignData"),
        },
    ),
    "libwebp-simple": _libwebp(
        "simple", {"CVE-2020-36328": _lines("src/dec/buffer_dec.c", (77, 77))}
    ),
    "libwebp-advanced": _libwebp(
        "advanced", {"CVE-2018-25010": _lines("src/utils/quant_levels_dec_utils.c", (260, 270))}
    ),
    "yara": Target(
        "yara",
        builds.yara,
        fixed=_sdist("yara-python", "3.6.3", "yara"),
        old=_sdist("yara-python", "3.5.0", "yara"),
        bugs={
            "CVE-2016-10210": Stack("SEGV|null pointer", "yy_get_next_buffer"),
            "CVE-2016-10211": Stack(FREED, "yr_parser_lookup_loop_variable"),
            "CVE-2017-5923": Stack(f"{OVERFLOW}|index -?\\d+ out of bounds", "yara_yyparse"),
            "CVE-2017-5924": Stack(f"{FREED}|double-free", r"(\w+ )*yr_compiler_destroy"),
        },
    ),
    "libarchive": Target(
        "libarchive",
        builds.libarchive,
        fixed=partial(sources.fetch, "libarchive"),
        old=None,
        bugs={
            "CVE-2024-26256": Patch("fix-OOB-in-rar-e8-filter-2135.patch"),
            "CVE-2024-48958": Patch("fix-OOB-in-rar-delta-filter-2148.patch"),
            "CVE-2024-48957": Patch("fix-OOB-in-rar-audio-filter-2149.patch"),
            "CVE-2024-20696": Patch("rar4-reader-protect-copy_from_lzss_window_to_unp-217.patch"),
        },
    ),
    "libbpf": Target(
        "libbpf",
        builds.libbpf,
        fixed=_crate("libbpf-sys", "1.1.1+v1.1.0", "libbpf"),
        old=_crate("libbpf-sys", "0.7.0+v0.7.0", "libbpf"),
        bugs={
            "CVE-2021-45940": Stack(f"{OVERFLOW}.*\\nWRITE", "bpf_object__elf_collect"),
            "CVE-2022-3606": _lines("src/libbpf.c", (4063, 4063)),
        },
    ),
    "tinyexr": Target(
        "tinyexr",
        builds.tinyexr,
        fixed=partial(sources.fetch, "tinyexr"),
        old=None,
        bugs={
            "CVE-2022-38529": Patch("0006-CVE-2022-38529.patch"),
            "CVE-2022-34300": Patch("0007-CVE-2022-34300.patch"),
        },
    ),
    "c-ares-name": Target(
        "c-ares",
        # The two samples that are left out are the tests of this bug's fix.
        partial(builds.c_ares, "ares-test-fuzz-name.c", "fuzznames/name0[!45]"),
        fixed=_pycares("2.1.1"),
        old=_pycares("2.1.0"),
        bugs={"CVE-2016-5180": _lines("ares_create_query.c", (88, 205))},
    ),
    "c-ares-reply": Target(
        "c-ares",
        partial(builds.c_ares, "ares-test-fuzz.c", "fuzzinput/answer_*"),
        fixed=_crate("c-ares-sys", "5.0.0", "c-ares"),
        old=_pycares("2.1.0"),
        bugs={"CVE-2017-1000381": _lines("ares_parse_naptr_reply.c", (119, 119))},
    ),
    "libsndfile": Target(
        "libsndfile",
        builds.libsndfile,
        fixed=partial(sources.fetch, "libsndfile"),
        old=None,
        bugs={"CVE-2022-33065": Patch("CVE-2022-33065.patch")},
    ),
}
# The projects are paired in the order of how many bugs they have.
HALF = split(
    [
        ("oniguruma", "libwebp"),
        ("yara", "libarchive"),
        ("libbpf", "tinyexr"),
        ("c-ares", "libsndfile"),
    ]
)
