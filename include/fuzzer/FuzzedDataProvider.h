// Splits a fuzzer's input into typed values, for compilers that do not bring this header.
// It has the interface of clang's, and turns the same bytes into the same values, so that a corpus
// means the same under either. Arrays and strings come from the front, numbers from the back.
#ifndef FUZZGATE_FUZZED_DATA_PROVIDER_H
#define FUZZGATE_FUZZED_DATA_PROVIDER_H

#include <algorithm>
#include <array>
#include <climits>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <initializer_list>
#include <limits>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

class FuzzedDataProvider {
  public:
    FuzzedDataProvider(const uint8_t *data, size_t size) : front_(data), back_(data + size) {
    }
    FuzzedDataProvider(const FuzzedDataProvider &) = delete;
    FuzzedDataProvider &operator=(const FuzzedDataProvider &) = delete;

    size_t remaining_bytes() {
        return static_cast<size_t>(back_ - front_);
    }

    // Returns how many bytes there were to copy.
    size_t ConsumeData(void *destination, size_t size) {
        size = std::min(size, remaining_bytes());
        if (size != 0)
            std::memcpy(destination, front_, size);
        front_ += size;
        return size;
    }

    template <typename T> std::vector<T> ConsumeBytes(size_t size) {
        return Take<T>(size, 0);
    }

    template <typename T> std::vector<T> ConsumeBytesWithTerminator(size_t size, T terminator = 0) {
        std::vector<T> bytes = Take<T>(size, 1);
        bytes.back() = terminator;
        return bytes;
    }

    template <typename T> std::vector<T> ConsumeRemainingBytes() {
        return Take<T>(SIZE_MAX, 0);
    }

    std::string ConsumeBytesAsString(size_t size) {
        std::string text(std::min(size, remaining_bytes()), '\0');
        ConsumeData(&text[0], text.size());
        return text;
    }

    std::string ConsumeRemainingBytesAsString() {
        return ConsumeBytesAsString(SIZE_MAX);
    }

    // Two backslashes stand for one; a backslash before anything else ends the string.
    std::string ConsumeRandomLengthString(size_t most = SIZE_MAX) {
        std::string text;
        while (text.size() < most && front_ != back_) {
            const uint8_t byte = *front_++;
            if (byte == '\\' && front_ != back_ && *front_++ != '\\')
                break;
            text.push_back(static_cast<char>(byte));
        }
        text.shrink_to_fit();
        return text;
    }

    template <typename T> T ConsumeIntegralInRange(T low, T high) {
        static_assert(std::is_integral<T>::value && sizeof(T) <= 8, "an integer of up to 64 bits");
        if (high < low)
            std::abort();
        const uint64_t span = static_cast<uint64_t>(high) - static_cast<uint64_t>(low);
        uint64_t value = 0;
        for (uint64_t rest = span; rest != 0 && front_ != back_; rest >>= CHAR_BIT)
            value = value << CHAR_BIT | *--back_;
        return static_cast<T>(static_cast<uint64_t>(low) +
                              (span == UINT64_MAX ? value : value % (span + 1)));
    }

    template <typename T> T ConsumeIntegral() {
        return ConsumeIntegralInRange(std::numeric_limits<T>::min(), std::numeric_limits<T>::max());
    }

    bool ConsumeBool() {
        return (ConsumeIntegral<uint8_t>() & 1) != 0;
    }

    // The enum runs from 0 to its member kMaxValue.
    template <typename T> T ConsumeEnum() {
        static_assert(std::is_enum<T>::value, "an enum");
        return static_cast<T>(
            ConsumeIntegralInRange<uint32_t>(0, static_cast<uint32_t>(T::kMaxValue)));
    }

    // From 0 to 1.
    template <typename T> T ConsumeProbability() {
        static_assert(std::is_floating_point<T>::value, "a floating-point type");
        using Bits = typename std::conditional<sizeof(T) <= 4, uint32_t, uint64_t>::type;
        return static_cast<T>(ConsumeIntegral<Bits>()) /
               static_cast<T>(std::numeric_limits<Bits>::max());
    }

    template <typename T> T ConsumeFloatingPointInRange(T low, T high) {
        if (high < low)
            std::abort();
        // A span too wide for T is taken in halves.
        const bool wide = high > 0 && low < 0 && high > low + std::numeric_limits<T>::max();
        const T span = wide ? high / 2 - low / 2 : high - low;
        const T start = wide && ConsumeBool() ? low + span : low;
        return start + span * ConsumeProbability<T>();
    }

    template <typename T> T ConsumeFloatingPoint() {
        return ConsumeFloatingPointInRange(std::numeric_limits<T>::lowest(),
                                           std::numeric_limits<T>::max());
    }

    template <typename T, size_t count> T PickValueInArray(const T (&values)[count]) {
        return values[Index(count)];
    }
    template <typename T, size_t count> T PickValueInArray(const std::array<T, count> &values) {
        return values[Index(count)];
    }
    template <typename T> T PickValueInArray(std::initializer_list<const T> values) {
        return values.begin()[Index(values.size())];
    }

  private:
    size_t Index(size_t count) {
        if (count == 0)
            std::abort();
        return ConsumeIntegralInRange<size_t>(0, count - 1);
    }

    // The block has exactly the size, so that a sanitizer sees a read past its end.
    template <typename T> std::vector<T> Take(size_t size, size_t spare) {
        static_assert(sizeof(T) == 1, "a type of one byte");
        size = std::min(size, remaining_bytes());
        std::vector<T> bytes(size + spare);
        ConsumeData(bytes.data(), size);
        return bytes;
    }

    const uint8_t *front_, *back_;
};

#endif
