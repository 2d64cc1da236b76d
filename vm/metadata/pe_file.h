#pragma once

#include "vm/metadata/byte_reader.h"
#include "vm/metadata/tables.h"

#include <vector>

namespace codicil::vm {

inline constexpr std::size_t kPeOffsetPosition = 0x3C, kSectionHeaderSize = 40;

/// The PE container of an assembly: its sections and its CLI header (ECMA-335 II.25). It borrows its arguments.
class PeFile {
public:
    /// Fails with BadImage if `bytes` is not a whole .NET assembly.
    PeFile(Bytes bytes, std::string_view file);

    /// The bytes from a relative virtual address to the end of its section.
    [[nodiscard]] ByteReader at(std::uint32_t address) const;

    [[nodiscard]] Bytes metadata() const { return metadata_; }
    [[nodiscard]] Bytes resources() const { return resources_; }
    [[nodiscard]] Token entryPoint() const { return entryPoint_; }
    /// The debug directory. It is found only now, so that a damaged one does not keep the code from running.
    [[nodiscard]] Bytes debugEntries() const {
        ByteReader directory = debugDirectory_;
        return readDirectory(directory);
    }

private:
    struct Section {
        std::uint32_t address;
        Bytes data;
    };

    Bytes readDirectory(ByteReader& reader) const;

    std::string_view file_;
    std::vector<Section> sections_;
    Bytes metadata_;
    Bytes resources_;
    ByteReader debugDirectory_;
    Token entryPoint_;
};

} // namespace codicil::vm
