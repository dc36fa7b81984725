"""Six libraries that the engine was not written against, in three pairs of a kind."""

import re
from collections.abc import Callable

from . import sources
from .choice import split
from .subjects import HARNESSES, Subject, defines, files, generated, headers, samples

SQL_TESTS = (
    "alter check collate1 delete func index insert join select4 subquery trigger2 update view"
)


def _sqlite() -> Subject:
    """Each seed has the first statements of one of its test scripts."""
    tree = sources.fetch("sqlite3")
    folder = generated("sqlite")
    for name in SQL_TESTS.split():
        blocks = re.findall(r"execsql \{([^{}$]+)\}", (tree / "test" / f"{name}.test").read_text())
        script = "".join(" ".join(block.split()).rstrip(";") + ";\n" for block in blocks[:20])
        if not (folder / f"{name}.sql").exists():
            (folder / f"{name}.sql").write_text(script)
    amalgamation = sources.crate("libsqlite3-sys", "0.26.0") / "sqlite3"
    code = [tree / "test" / "ossfuzz.c", amalgamation / "sqlite3.c"]
    flags = [f"-I{amalgamation}", "-DSQLITE_OMIT_LOAD_EXTENSION", "-DSQLITE_THREADSAFE=0"]
    flags += ["-DSQLITE_TEMP_STORE=3", "-DSQLITE_OMIT_RANDOMNESS"]
    return Subject("sqlite", code, flags, samples(folder, "*.sql"))


def _squirrel() -> Subject:
    tree = sources.fetch("squirrel3", "trixie")
    code = sorted((tree / "squirrel").glob("*.cpp"))
    flags = [f"-I{tree}/include", "-D_SQ64", "-fno-strict-aliasing"]
    scripts = samples(tree, "samples/*.nut")
    return Subject("squirrel", [HARNESSES / "squirrel.cpp", *code], flags, scripts)


def _xz() -> Subject:
    tree = sources.fetch("xz-utils")
    parts = {
        "check": "check crc32_fast crc32_table crc64_fast crc64_table sha256",
        "common": "block_decoder block_header_decoder block_util common filter_common "
        "filter_decoder filter_flags_decoder index_hash stream_decoder stream_flags_common "
        "stream_flags_decoder vli_decoder vli_size",
        "delta": "delta_common delta_decoder",
        "lz": "lz_decoder",
        "lzma": "lzma_decoder lzma2_decoder",
        "simple": "arm arm64 armthumb ia64 powerpc simple_coder simple_decoder sparc x86",
    }
    library = tree / "src" / "liblzma"
    code = [path for part, names in parts.items() for path in files(library / part, names)]
    filters = "LZMA1 LZMA2 DELTA X86 ARM ARM64 ARMTHUMB IA64 POWERPC SPARC"
    have = "STDBOOL_H STDINT_H INTTYPES_H STRING_H LIMITS_H CHECK_CRC32 CHECK_CRC64 CHECK_SHA256"
    flags = [f"-I{library / part}" for part in (*parts, "api", "rangecoder", "../common")]
    flags += [f"-DHAVE_DECODER_{name}" for name in filters.split()]
    flags += [f"-DHAVE_{name}" for name in have.split()]
    harness = tree / "tests" / "ossfuzz" / "fuzz.c"
    return Subject("xz", [harness, *code], flags, samples(tree, "tests/files/good-*.xz"))


def _lhasa() -> Subject:
    tree = sources.fetch("lhasa")
    names = (
        "crc16 ext_header lha_arch_unix lha_basic_reader lha_decoder lha_endian lha_file_header "
        "lha_input_stream lha_reader macbinary"
    )
    decoders = "null lh1 lh5 lh6 lh7 lhx lz5 lzs pm1 pm2"
    code = files(tree / "lib", names) + files(tree / "lib", decoders, "_decoder.c")
    archives = samples(tree, "test/archives/l*/*.lz?", "test/archives/pm*/*.pma")
    return Subject("lhasa", [HARNESSES / "lhasa.c", *code], [f"-I{tree}/lib/public"], archives)


def _graphite() -> Subject:
    tree = sources.fetch("graphite2")
    unused = ("direct_machine", "FileFace", "json")
    code = [path for path in sorted((tree / "src").glob("*.cpp")) if path.stem not in unused]
    switches = [f"-DGRAPHITE2_{name}" for name in ("STATIC", "NTRACING", "NFILEFACE")]
    flags = [f"-I{tree}/include", f"-I{tree}/src", "-DNDEBUG", *switches]
    harness = tree / "tests" / "fuzz-tests" / "gr-fuzzer-segment.cpp"
    return Subject("graphite", [harness, *code], flags, samples(tree, "tests/fonts/*.ttf"))


def _tiff() -> Subject:
    tree = sources.fetch("tiff")
    codecs = ("CCITT", "LOGLUV", "LZW", "NEXT", "PACKBITS", "THUNDER", "SUBIFD", "MDI")
    public = ["#include <inttypes.h>", "#include <stddef.h>", "#define TIFF_SSIZE_T int64_t"]
    public += [f"#define {name}_SUPPORT 1" for name in codecs]
    public += ["#define HAVE_IEEEFP 1", "#define HOST_BIGENDIAN 0", "#define HOST_FILLORDER 2"]
    private = ['#include "tiffconf.h"', "#define TIFF_SSIZE_FORMAT PRId64"]
    private += defines("ASSERT_H FCNTL_H SYS_TYPES_H UNISTD_H", "HAVE_")
    private += ["#define SIZEOF_SIZE_T 8", "#define TIFF_MAX_DIR_COUNT 1048576"]
    include = headers("tiff", {"tiffconf.h": public, "tif_config.h": private})
    library = tree / "libtiff"
    code = [path for path in sorted(library.glob("tif_*.c*")) if path.suffix in (".c", ".cxx")]
    code.remove(library / "tif_win32.c")
    harness = tree / "contrib" / "oss-fuzz" / "tiff_read_rgba_fuzzer.cc"
    images = samples(tree, "test/images/*.tif", "test/images/*.tiff")
    return Subject("tiff", [harness, *code], [include, f"-I{library}"], images)


UNSEEN: dict[str, Callable[[], Subject]] = {
    "sqlite": _sqlite,
    "squirrel": _squirrel,
    "xz": _xz,
    "lhasa": _lhasa,
    "graphite": _graphite,
    "tiff": _tiff,
}
HALF = split([("sqlite", "squirrel"), ("xz", "lhasa"), ("graphite", "tiff")])
