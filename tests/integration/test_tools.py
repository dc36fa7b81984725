"""fuzzgate against the tools that it has to agree with."""

import random
import subprocess

from conftest import OVERFLOW, ROOT, harness


def test_libfuzzer_reads_the_corpus_and_reproduces_the_finding(project):
    project.target('if (STARTS("go")) fill(size); if (size > 9) sink = 1;', OVERFLOW)
    finding = project.run("--runs", 20000, time=60, code=1).finding
    assert project.shell("clang-19 -g -fsanitize=fuzzer,address t.c -o peer").returncode == 0
    assert "heap-buffer-overflow" in project.shell(f"./peer {finding['input']}").stderr
    safe = " ".join(
        str(path) for path in project.corpus() if not path.read_bytes().startswith(b"go")
    )
    assert safe
    assert "Executed" in project.shell(f"./peer {safe}").stderr


PROVIDER = """#include <fuzzer/FuzzedDataProvider.h>
#include <iostream>
#include <iterator>
enum class Colour { red, green, blue, kMaxValue = blue };
int main() {
    std::string all(std::istreambuf_iterator<char>(std::cin), {});
    for (size_t size = 0; size < 300; size++) {
        FuzzedDataProvider in(reinterpret_cast<const uint8_t *>(all.data()) + size * 7, size);
        std::cout << FuzzedDataProvider(reinterpret_cast<const uint8_t *>(all.data()), size).ConsumeRemainingBytes<char>().size();
        const int choices[] = {3, 5, 8};
        char raw[3] = {};
        std::cout << in.ConsumeData(raw, 2) << raw << in.PickValueInArray(std::array<int, 3>{4, 6, 9});
        std::cout << std::hexfloat << in.ConsumeIntegral<int64_t>() << in.ConsumeIntegralInRange(-5, 70000)
                  << in.ConsumeBool() << int(in.ConsumeEnum<Colour>()) << in.ConsumeProbability<float>()
                  << in.ConsumeFloatingPoint<double>() << in.ConsumeFloatingPointInRange(-1.5f, 9.0f)
                  << in.PickValueInArray(choices) << in.PickValueInArray({1, 2})
                  << in.ConsumeRandomLengthString(20) << in.ConsumeBytesAsString(3)
                  << in.ConsumeBytesWithTerminator<char>(4, '!').back() << in.ConsumeBytes<uint8_t>(5).size()
                  << in.ConsumeRandomLengthString() << in.remaining_bytes() << in.ConsumeRemainingBytesAsString();
    }
}
"""


def test_the_data_provider_gives_the_values_that_clangs_gives(project):
    project.write("p.cc", PROVIDER)
    chance = random.Random(1)
    data = bytes(
        chance.choice([92, chance.randrange(256), chance.randrange(256)]) for _ in range(3000)
    )
    assert (
        project.shell(
            f"clang++-19 p.cc -o theirs && clang++-19 -I{ROOT}/include p.cc -o ours"
        ).returncode
        == 0
    )
    ours, theirs = (
        subprocess.check_output(project.root / name, input=data) for name in ("ours", "theirs")
    )
    assert ours == theirs
    assert len(ours) > 1000


def test_a_real_library_is_fuzzed(project, compiler):
    above = "#define STB_IMAGE_IMPLEMENTATION\n#define STBI_ONLY_PNG\n#define STBI_MAX_DIMENSIONS 64\n#include <stb/stb_image.h>"
    project.write(
        "png.c",
        harness("int x, y, n; free(stbi_load_from_memory(data, size, &x, &y, &n, 0));", above),
    )
    result = project.run("png.c", "--compiler", compiler, "--runs", 300000, time=120, code=None)
    assert result.code in (0, 1)
    assert any(b"IHDR" in path.read_bytes() for path in project.corpus("png"))
