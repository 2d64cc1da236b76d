#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>

namespace codicil::vm {

using Bytes = std::span<const std::byte>;

/// Reads or writes a value at any alignment, whatever was last stored there.
template <class T>
[[gnu::always_inline]] inline T readAs(const void* address) {
    T value;
    std::memcpy(&value, address, sizeof(T)); // NOLINT(bugprone-sizeof-expression): T may be a pointer
    return value;
}

template <class T>
[[gnu::always_inline]] inline void writeAs(void* address, T value) {
    std::memcpy(address, &value, sizeof(T)); // NOLINT(bugprone-sizeof-expression): T may be a pointer
}

template <class T>
constexpr T alignUp(T value, std::size_t alignment) {
    return static_cast<T>((value + alignment - 1) / alignment * alignment);
}

/// Fails with BadImage: "FILE is malformed: PROBLEM".
[[noreturn]] void failMalformed(std::string_view file, std::string_view problem);

/// A cursor over untrusted little-endian bytes. Reading past the end fails with BadImage, naming `file`.
class ByteReader {
public:
    ByteReader() = default;
    ByteReader(Bytes bytes, std::string_view file) : bytes_(bytes), file_(file) {}

    template <class T>
    T read() {
        return readAs<T>(take(sizeof(T)).data());
    }
    std::uint8_t byte() { return read<std::uint8_t>(); }
    [[nodiscard]] std::uint8_t peek() const { return ByteReader(*this).byte(); }

    /// An unsigned integer of one, two or four bytes (ECMA-335 II.23.2).
    std::uint32_t compressed() {
        const std::uint32_t first = byte();
        if (first < 0x80) return first;
        const std::uint32_t second = byte();
        if (first < 0xC0) return (first & 0x3F) << 8 | second;
        const std::uint32_t third = byte();
        return (first & 0x1F) << 24 | second << 16 | third << 8 | byte();
    }

    Bytes take(std::size_t count) {
        if (count > remaining()) failMalformed(file_, "a structure runs past the end of its data");
        position_ += count;
        return bytes_.subspan(position_ - count, count);
    }

    std::string_view text(std::size_t count) { return {reinterpret_cast<const char*>(take(count).data()), count}; }

    ByteReader& seek(std::size_t position) {
        position_ = 0;
        take(position);
        return *this;
    }

    [[nodiscard]] std::size_t position() const { return position_; }
    [[nodiscard]] std::size_t remaining() const { return bytes_.size() - position_; }
    [[nodiscard]] Bytes rest() const { return bytes_.subspan(position_); }

private:
    Bytes bytes_;
    std::size_t position_ = 0;
    std::string_view file_;
};

} // namespace codicil::vm
