"""Debian source packages that ship fuzz harnesses."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Package:
    name: str
    build: str  # the build systems that it ships
    # The functions in which a run finds a defect that was read, and is one in the package's code.
    defects: tuple[str, ...] = ()


FIRST = [
    Package("cmark", "CMake"),
    Package("json-c", "CMake"),
    Package("pugixml", "CMake, Make"),
    # Its setters convert a double to an integer before they check its range.
    Package("libspng", "Meson, CMake", defects=("spng_set_chrm", "spng_set_gama")),
    Package("libpsl", "Meson, Autotools"),
    Package("jansson", "Autotools, CMake"),
    # It adds offsets from the file to pointers, and checks them only after they have wrapped.
    Package("libplist", "Autotools", defects=("plist_from_bin", "parse_bin_node_at_index")),
    Package("libtasn1-6", "Autotools"),
    Package("lz4", "Make"),
    # A header of 33 bytes makes it allocate gigabytes before it has seen any pixels.
    Package("lodepng", "Make", defects=("ucvector_reserve",)),
]

# These were chosen by size and build system after the work on the first ten, without being tried.
HELD_OUT = [
    # If the resampler's output buffer cannot be allocated, the interpolator is not freed.
    Package("libebur128", "CMake", defects=("interp_create",)),
    # It reads and writes integers through pointers that are not aligned.
    Package("c-blosc", "CMake", defects=("get_cratio", "bshuf_trans_bit_byte_sse2")),
    Package("woff2", "CMake, Make"),
    Package("meshoptimizer", "CMake, Make"),
    # It adds 0 to a null pointer, which C leaves undefined, when it only measures its output.
    Package("utf8proc", "Make, CMake", defects=("utf8proc_decompose_custom",)),
    Package("opentype-sanitizer", "Meson"),
    # Without a closing bracket, vcard_emul_options passes a negative length to g_strndup.
    Package("libcacard", "Meson", defects=("g_malloc",)),
    Package("nghttp3", "Autotools, CMake"),
    Package("libpagemaker", "Autotools"),
    Package("libwpg", "Autotools"),
]

# These were chosen in the same way after the work on those twenty.
HELD_OUT_AGAIN = [
    Package("libjsoncpp", "CMake, Meson"),
    Package("ninja-build", "CMake"),
    # It computes with a null pointer for an empty output, and lets an unsigned index wrap.
    Package(
        "snappy", "CMake", defects=("Append", "AppendFromSelf", "Copy64BytesWithPatternExtension")
    ),
    Package("libzip", "CMake"),
    Package("re2", "Make, CMake"),
    Package("dav1d", "Meson"),
    Package("libass", "Autotools"),
    Package("libonig", "Autotools, CMake"),
    Package("xz-utils", "Autotools, CMake"),
    Package("c-ares", "Autotools, CMake"),
]

PACKAGES = {package.name: package for package in FIRST + HELD_OUT + HELD_OUT_AGAIN}
