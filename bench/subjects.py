"""The code that is fuzzed: real libraries, and small targets with one planted defect each."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from . import sources
from .workspace import ROOT, WORK

HARNESSES = ROOT / "bench" / "harnesses"
MAX_LEN = 4096


@dataclass
class Subject:
    name: str
    sources: list[Path]
    cflags: list[str] = field(default_factory=list)
    seeds: list[Path] = field(default_factory=list)


def _generated(library: str) -> Path:
    folder = WORK / "generated" / library
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def _copy_once(source: Path, copy: Path) -> None:
    if not copy.exists():
        shutil.copy(source, copy)


def _libyaml() -> Subject:
    tree = sources.fetch("libyaml")
    files = [tree / "src" / f"{n}.c" for n in ("api", "reader", "scanner", "parser", "loader")]
    version = [f"-DYAML_VERSION_{part}=0" for part in ("MAJOR", "MINOR", "PATCH")]
    flags = [f"-I{tree}/include", '-DYAML_VERSION_STRING="0"', *version]
    return Subject("libyaml", [HARNESSES / "libyaml.c", *files], flags)


def _expat() -> Subject:
    lib = sources.fetch("expat") / "expat" / "lib"
    generated = _generated("expat")
    if not (generated / "expat_config.h").exists():
        (generated / "expat_config.h").touch()
    defines = ["XML_NS", "XML_DTD", "XML_GE=1", "XML_CONTEXT_BYTES=1024", "BYTEORDER=1234"]
    flags = [f"-I{lib}", f"-I{generated}", "-DXML_POOR_ENTROPY", *(f"-D{d}" for d in defines)]
    files = [lib / f"{name}.c" for name in ("xmlparse", "xmlrole", "xmltok")]
    return Subject("expat", [HARNESSES / "expat.c", *files], flags)


def _pcre2() -> Subject:
    src = sources.fetch("pcre2") / "src"
    generated = _generated("pcre2")
    _copy_once(src / "config.h.generic", generated / "config.h")
    _copy_once(src / "pcre2.h.generic", generated / "pcre2.h")
    _copy_once(src / "pcre2_chartables.c.dist", generated / "pcre2_chartables.c")
    names = (
        "auto_possess compile context extuni find_bracket match match_data newline ord2utf "
        "script_run string_utils study tables ucd valid_utf xclass"
    )
    files = [src / f"pcre2_{name}.c" for name in names.split()]
    defines = ["HAVE_CONFIG_H", "PCRE2_CODE_UNIT_WIDTH=8", "SUPPORT_UNICODE", "HAVE_MEMMOVE"]
    flags = [f"-I{generated}", f"-I{src}", *(f"-D{d}" for d in defines)]
    files.append(generated / "pcre2_chartables.c")
    return Subject("pcre2", [HARNESSES / "pcre2.c", *files], flags)


def _stb_image() -> Subject:
    return Subject("stb_image", [HARNESSES / "stb_image.c"], [f"-I{sources.fetch('libstb')}"])


def _lua() -> Subject:
    src = sources.fetch("lua5.4") / "src"
    generated = _generated("lua")
    if not (generated / "lua5.4-deb-multiarch.h").exists():
        (generated / "lua5.4-deb-multiarch.h").write_text('#define DEB_HOST_MULTIARCH ""\n')
    names = (
        "api auxlib code ctype debug do dump func gc lex mem object opcodes parser state string "
        "table tm undump vm zio"
    )
    files = [src / f"l{name}.c" for name in names.split()]
    flags = [f"-I{src}", f"-I{generated}", "-DLUA_USE_JUMPTABLE=0"]
    return Subject("lua", [HARNESSES / "lua.c", *files], flags)


def _mbedtls() -> Subject:
    tree = sources.fetch("mbedtls")
    names = (
        "asn1parse base64 bignum constant_time ecp ecp_curves md oid pem pk pk_wrap pkparse "
        "platform_util rsa rsa_internal sha1 sha256 sha512 x509 x509_crl x509_crt x509_csr"
    )
    files = [tree / "library" / f"{name}.c" for name in names.split()]
    flags = [f"-I{tree}/include", f"-I{HARNESSES}", '-DMBEDTLS_CONFIG_FILE="mbedtls_config.h"']
    return Subject("mbedtls", [HARNESSES / "mbedtls.c", *files], flags)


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
    files = sorted((ROOT / "bench" / "defects" / half).glob("*.c"))
    return [Subject(path.stem, [path]) for path in files]
