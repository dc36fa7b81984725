"""How each project with published bugs is compiled, given any of its source trees."""

import binascii
import shutil
from pathlib import Path

from . import sources
from .subjects import Subject, defines, files, generated, headers, samples


def oniguruma(tree: Path) -> Subject:
    """It has no sample files. Its harness sets limits that these releases do not have."""
    src = tree / "src"
    included = ("_data", "mktable", "regpos", "reggnu", "koi8.c")
    code = [p for p in sorted(src.glob("*.c")) if not any(part in p.name for part in included)]
    have = "ALLOCA_H INTTYPES_H STDARG_PROTOTYPES STDINT_H STDLIB_H STRING_H SYS_TYPES_H PROTOTYPES"
    sizes = {"SHORT": 2, "INT": 4, "LONG": 8, "LONG_LONG": 8, "VOIDP": 8}
    config = defines(have, "HAVE_") + [f"#define SIZEOF_{kind} {n}" for kind, n in sizes.items()]
    flags = [f"-I{src}", headers("oniguruma", {"config.h": config}), "-std=gnu99", "-DSYNTAX_TEST"]
    declared = (src / "oniguruma.h").read_text("latin1")
    for limit in ("retry_limit_in_search", "subexp_call_max_nest_level", "parse_depth_limit"):
        if f"onig_set_{limit}" not in declared:
            flags.append(f"-Donig_set_{limit}=(void)")
    if "ONIG_SYNTAX_ONIGURUMA" not in declared:
        flags.append("-DONIG_SYNTAX_ONIGURUMA=ONIG_SYNTAX_RUBY")  # its former name
    if "ONIG_CALLOUT" in declared:
        flags.append("-fno-sanitize=signed-integer-overflow")  # a hash overflows on every input
    harness = sources.crate("onig_sys", "69.5.0") / "oniguruma" / "harnesses" / "base.c"
    return Subject("oniguruma", [harness, *code], flags)


def libwebp(api: str, tree: Path) -> Subject:
    unused = ("enc", "cost", "ssim", "argb", "mips", "neon", "msa", "anim_")
    parts = ("dec", "dsp", "utils", *(("mux", "demux") if api == "mux_demux" else ()))
    code = [path for part in parts for path in sorted((tree / "src" / part).glob("*.c"))]
    code = [path for path in code if not any(word in path.name for word in unused)]
    later = sources.fetch("libwebp")
    harness = later / "tests" / "fuzzer" / f"{api}_api_fuzzer.c"
    flags = [f"-I{tree}", "-DNDEBUG"]
    return Subject("libwebp", [harness, *code], flags, samples(later, "examples/*.webp"))


def yara(tree: Path) -> Subject:
    library = tree / "libyara"
    code = [*sorted(library.glob("*.c")), *files(library / "modules", "tests pe elf math")]
    code += [path for path in files(library / "modules", "pe_utils") if _compiled_alone(path)]
    config = headers("yara", {"config.h": defines("HAVE_MEMMEM HAVE_TIMEGM")})
    flags = [f"-I{library}/include", f"-I{library}", config, "-D_GNU_SOURCE"]
    fuzzing = sources.crate("yara-sys", "0.6.2") / "yara" / "tests" / "oss-fuzz"
    rules = samples(fuzzing, "rules_fuzzer_corpus/*")
    return Subject("yara", [fuzzing / "rules_fuzzer.cc", *code], flags, rules)


def _compiled_alone(helper: Path) -> bool:
    return f'#include "{helper.name}"' not in helper.with_name("pe.c").read_text()


def libarchive(tree: Path) -> Subject:
    """Only the RAR reader is built, because some other readers start outside programs."""
    names = (
        "acl check_magic entry entry_sparse entry_xattr ppmd7 read "
        "read_support_filter_none read_support_format_rar string string_sprintf "
        "util virtual random"
    )
    library = tree / "libarchive"
    code = [library / f"archive_{name}.c" for name in names.split()]
    have = (
        "ERRNO_H FCNTL_H INTTYPES_H LIMITS_H STDARG_H STDINT_H STDLIB_H STRING_H SYS_STAT_H "
        "SYS_TYPES_H TIME_H UNISTD_H WCHAR_H ZLIB_H WCHAR_T INTMAX_T UINTMAX_T WCSCPY WCSLEN "
        "WMEMCMP WMEMCPY WMEMMOVE MBRTOWC WCRTOMB MEMMOVE MKSTEMP STRCHR STRRCHR SYS_SYSMACROS_H "
        "ARC4RANDOM_BUF"
    )
    limits = "SIZE_MAX SSIZE_MAX UINT32_MAX INT32_MAX INT32_MIN UINT64_MAX INT64_MAX INT64_MIN"
    config = defines(have, "HAVE_") + defines("MAJOR_IN_SYSMACROS __LIBARCHIVE_CONFIG_H_INCLUDED")
    config += defines(f"{limits} UINTMAX_MAX INTMAX_MAX INTMAX_MIN", "HAVE_DECL_")
    flags = [f"-I{library}", headers("libarchive", {"config.h": config}), "-DHAVE_CONFIG_H"]
    flags += ["-Darchive_read_support_format_all=archive_read_support_format_rar"]
    flags += ["-Darchive_read_support_filter_all=archive_read_support_filter_none"]
    tests = sources.fetch("libarchive") / "libarchive" / "test"
    folder = generated("libarchive")
    for kind in ("", "_compress_best", "_compress_normal", "_filter", "_subblock", "_unicode"):
        _uudecode(tests / f"test_read_format_rar{kind}.rar.uu", folder / f"sample{kind}.rar")
    harness = tree / "contrib" / "oss-fuzz" / "libarchive_fuzzer.cc"
    seeds = sorted(folder.glob("*.rar"))  # of any size, since the only one with a filter is large
    return Subject("libarchive", [harness, *code], flags, seeds, ldflags=["-lz"])


def _uudecode(text: Path, output: Path) -> None:
    if not output.exists():
        lines = text.read_text().splitlines()
        output.write_bytes(b"".join(map(binascii.a2b_uu, lines[1 : lines.index("end")])))


def libbpf(tree: Path) -> Subject:
    fuzzing = sources.crate("libbpf-sys", "0.7.0+v0.7.0") / "libbpf" / "fuzz"
    folder = generated("libbpf")
    if not any(folder.iterdir()):
        shutil.unpack_archive(fuzzing / "bpf-object-fuzzer_seed_corpus.zip", folder)
    code = [fuzzing / "bpf-object-fuzzer.c", *sorted((tree / "src").glob("*.c"))]
    flags = [f"-I{tree}/{part}" for part in ("src", "include", "include/uapi")]
    flags += ["-D_LARGEFILE64_SOURCE", "-D_FILE_OFFSET_BITS=64"]
    flags.append("-fno-sanitize=null")  # one of its macros finds a member's end by a null pointer
    return Subject("libbpf", code, flags, samples(folder, "*.o"), ldflags=["-lelf", "-lz"])


def tinyexr(tree: Path) -> Subject:
    images = [f"test/unit/regression/{name}.exr" for name in ("2by2", "flaga", "tiled_half*")]
    flags = [f"-I{tree}", "-DTINYEXR_USE_MINIZ=0", "-includezlib.h"]
    seeds = samples(sources.fetch("tinyexr"), *images)
    return Subject("tinyexr", [tree / "test/fuzzer/fuzz.cc"], flags, seeds, ldflags=["-lz"])


def c_ares(harness: str, seeds: str, tree: Path) -> Subject:
    """Its later harnesses name a header and two parsers that these releases do not have."""
    lacking = {"ares_nameser.h": "<arpa/nameser.h>", "ares_build.h": "<ares_build.h.dist>"}
    include = headers("c-ares", {name: [f"#include {real}"] for name, real in lacking.items()})
    config = sources.sdist("pycares", "2.1.0") / "deps" / "c-ares" / "src" / "config_linux"
    flags = [f"-I{tree}", f"-I{config}", include, "-DHAVE_CONFIG_H", "-D_GNU_SOURCE"]
    flags += [f"-Dares_parse_{record}_reply(...)=0" for record in ("caa", "uri")]
    tests = sources.fetch("c-ares") / "test"
    code = [tests / harness, *sorted(tree.glob("ares_*.c")), *sorted(tree.glob("[bi]*.c"))]
    return Subject("c-ares", code, flags, samples(tests, seeds))


def libsndfile(tree: Path) -> Subject:
    """It has no sample files."""
    src = tree / "src"
    code = [*sorted(src.glob("*.c")), *sorted(src.glob("*/*.c"))]
    code = [path for path in code if "test" not in path.name]
    have = (
        "BYTESWAP_H DECL_S_IRGRP FSYNC FTRUNCATE GETTIMEOFDAY GMTIME_R INTTYPES_H LRINT LRINTF "
        "SSIZE_T STDBOOL_H STDINT_H SYS_TIME_H SYS_TYPES_H UNISTD_H"
    )
    config = defines(have, "HAVE_") + defines("COMPILER_IS_GCC CPU_IS_LITTLE_ENDIAN")
    config += [f"#define SIZEOF_{kind} 8" for kind in ("INT64_T", "LONG", "OFF_T", "VOIDP")]
    config += [f"#define CPU_{n} 0" for n in ("IS_BIG_ENDIAN", "CLIPS_POSITIVE", "CLIPS_NEGATIVE")]
    config += [f"#define {name} 0" for name in ("OS_IS_WIN32", "HAVE_EXTERNAL_XIPH_LIBS")]
    config += [f'#define PACKAGE_{part} "libsndfile"' for part in ("NAME", "VERSION")]
    flags = [headers("libsndfile", {"config.h": config}), f"-I{src}", f"-I{tree}/include"]
    return Subject("libsndfile", [tree / "ossfuzz" / "sndfile_fuzzer.cc", *code], flags)
