"""The code that is fuzzed: real libraries, and small targets with one planted defect each."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from . import sources
from .workspace import ROOT, WORK

HARNESSES = ROOT / "bench" / "harnesses"
MAX_LEN = 4096
MAX_SAMPLE_BYTES = 1 << 16


@dataclass
class Subject:
    name: str
    sources: list[Path]
    cflags: list[str] = field(default_factory=list)
    seeds: list[Path] = field(default_factory=list)
    program: list[str] = field(default_factory=list)  # its name and arguments, if it has a main
    ldflags: list[str] = field(default_factory=list)

    def max_len(self) -> int:
        """libFuzzer's default, which every engine gets."""
        return max([MAX_LEN, *(seed.stat().st_size for seed in self.seeds)])

    def copy_seeds(self, folder: Path) -> None:
        folder.mkdir(exist_ok=True)
        for index, seed in enumerate(self.seeds):
            shutil.copyfile(seed, folder / f"seed-{index}")


def files(folder: Path, names: str, suffix: str = ".c") -> list[Path]:
    return [folder / f"{name}{suffix}" for name in names.split()]


def samples(tree: Path, *patterns: str) -> list[Path]:
    """The files of a project that serve as seeds. Every pattern has to match."""
    found = []
    for pattern in patterns:
        small = [p for p in sorted(tree.glob(pattern)) if p.stat().st_size <= MAX_SAMPLE_BYTES]
        if not small:
            raise SystemExit(f"bench: {tree} has no sample file {pattern}")
        found += small
    return found


def generated(library: str) -> Path:
    folder = WORK / "generated" / library
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def defines(names: str, prefix: str = "") -> list[str]:
    return [f"#define {prefix}{name} 1" for name in names.split()]


def headers(library: str, contents: dict[str, list[str]]) -> str:
    """Writes the headers that a project's configure step would, and returns the flag for them."""
    folder = generated(library)
    for name, lines in contents.items():
        text = "".join(f"{line}\n" for line in lines)
        if not (folder / name).exists() or (folder / name).read_text() != text:
            (folder / name).write_text(text)
    return f"-I{folder}"


def _copy_once(source: Path, copy: Path) -> None:
    if not copy.exists():
        shutil.copy(source, copy)


def _libyaml() -> Subject:
    tree = sources.fetch("libyaml")
    code = files(tree / "src", "api reader scanner parser loader")
    version = [f"-DYAML_VERSION_{part}=0" for part in ("MAJOR", "MINOR", "PATCH")]
    flags = [f"-I{tree}/include", '-DYAML_VERSION_STRING="0"', *version]
    return Subject("libyaml", [HARNESSES / "libyaml.c", *code], flags)


def _expat() -> Subject:
    lib = sources.fetch("expat") / "expat" / "lib"
    include = headers("expat", {"expat_config.h": []})
    defines = ["XML_NS", "XML_DTD", "XML_GE=1", "XML_CONTEXT_BYTES=1024", "BYTEORDER=1234"]
    flags = [f"-I{lib}", include, "-DXML_POOR_ENTROPY", *(f"-D{d}" for d in defines)]
    code = files(lib, "xmlparse xmlrole xmltok")
    return Subject("expat", [HARNESSES / "expat.c", *code], flags)


def _pcre2() -> Subject:
    src = sources.fetch("pcre2") / "src"
    folder = generated("pcre2")
    _copy_once(src / "config.h.generic", folder / "config.h")
    _copy_once(src / "pcre2.h.generic", folder / "pcre2.h")
    _copy_once(src / "pcre2_chartables.c.dist", folder / "pcre2_chartables.c")
    names = (
        "auto_possess compile context extuni find_bracket match match_data newline ord2utf "
        "script_run string_utils study tables ucd valid_utf xclass"
    )
    code = [src / f"pcre2_{name}.c" for name in names.split()]
    defines = ["HAVE_CONFIG_H", "PCRE2_CODE_UNIT_WIDTH=8", "SUPPORT_UNICODE", "HAVE_MEMMOVE"]
    flags = [f"-I{folder}", f"-I{src}", *(f"-D{d}" for d in defines)]
    code.append(folder / "pcre2_chartables.c")
    return Subject("pcre2", [HARNESSES / "pcre2.c", *code], flags)


def _stb_image() -> Subject:
    return Subject("stb_image", [HARNESSES / "stb_image.c"], [f"-I{sources.fetch('libstb')}"])


def _lua() -> Subject:
    src = sources.fetch("lua5.4") / "src"
    include = headers("lua", {"lua5.4-deb-multiarch.h": ['#define DEB_HOST_MULTIARCH ""']})
    names = (
        "api auxlib code ctype debug do dump func gc lex mem object opcodes parser state string "
        "table tm undump vm zio"
    )
    code = [src / f"l{name}.c" for name in names.split()]
    flags = [f"-I{src}", include, "-DLUA_USE_JUMPTABLE=0"]
    return Subject("lua", [HARNESSES / "lua.c", *code], flags)


def _mbedtls() -> Subject:
    tree = sources.fetch("mbedtls")
    names = (
        "asn1parse base64 bignum constant_time ecp ecp_curves md oid pem pk pk_wrap pkparse "
        "platform_util rsa rsa_internal sha1 sha256 sha512 x509 x509_crl x509_crt x509_csr"
    )
    code = files(tree / "library", names)
    flags = [f"-I{tree}/include", f"-I{HARNESSES}", '-DMBEDTLS_CONFIG_FILE="mbedtls_config.h"']
    return Subject("mbedtls", [HARNESSES / "mbedtls.c", *code], flags)


def _mbedtls_seeded() -> Subject:
    subject = _mbedtls()
    subject.name = "mbedtls_seeded"
    data = sources.fetch("mbedtls") / "tests" / "data_files"
    subject.seeds = [path for path in sorted(data.glob("*.der")) if path.stat().st_size <= MAX_LEN]
    return subject


def _with_shallow_defect(function: str) -> Subject:
    subject = _expat()
    subject.name = f"expat_{function}s"
    subject.sources[0] = HARNESSES / "expat_shallow.c"
    subject.cflags.append(f"-DDEFECT={function}")
    return subject


LIBRARIES: dict[str, Callable[[], Subject]] = {
    "libyaml": _libyaml,
    "expat": _expat,
    "pcre2": _pcre2,
    "stb_image": _stb_image,
    "lua": _lua,
    "mbedtls": _mbedtls,
    "mbedtls_seeded": _mbedtls_seeded,
    "expat_aborts": lambda: _with_shallow_defect("abort"),
    "expat_overflows": lambda: _with_shallow_defect("overflow"),
}
REAL = list(LIBRARIES)[:7]
SHALLOW = list(LIBRARIES)[7:]
FIRST_FOUR = list(LIBRARIES)[:4]
UNSEEDED = list(LIBRARIES)[:6]
HALVES = ("first", "second")


def defects(half: str) -> list[Subject]:
    code = sorted((ROOT / "bench" / "defects" / half).glob("*.c"))
    return [Subject(path.stem, [path]) for path in code]
