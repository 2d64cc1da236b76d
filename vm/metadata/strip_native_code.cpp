// IL and constant data keep their addresses, so the metadata that points at them is copied unchanged. Each run of pages
// that holds some becomes a section, and a last section takes the rest.
#include "vm/metadata/strip_native_code.h"

#include <algorithm>

namespace codicil::vm {
namespace {

using namespace column;

constexpr std::size_t kSectionAlignment = 4096, kFileAlignment = 512;
/// A smaller gap is padded, which keeps the sections few.
constexpr std::size_t kSmallestGap = 2 * kSectionAlignment;
constexpr std::size_t kMostSectionsWritten = 64;

// ECMA-335 II.25.
constexpr std::size_t kCoffHeader = 0x80, kOptionalHeader = kCoffHeader + 24, kOptionalHeaderSize = 224,
                      kSectionHeaders = kOptionalHeader + kOptionalHeaderSize, kCliHeaderSize = 72;

struct Piece {
    std::size_t address;
    Bytes bytes;
};

struct Section {
    std::size_t address;
    std::vector<std::byte> bytes = {};

    [[nodiscard]] std::size_t end() const { return address + bytes.size(); }
};

/// May run a few bytes over: it takes each exception clause for a fat one in a section of its own.
Piece bodyAt(const Image& image, std::uint32_t address) {
    constexpr std::size_t kLargestClause = 3 + 4 + 24;
    const Bytes rest = image.pe().at(address).rest();
    const MethodBody body = image.methodBody(address);
    const std::size_t size = body.code.data() - rest.data() + body.code.size() + body.clauses.size() * kLargestClause;
    return {address, rest.first(std::min(size, rest.size()))};
}

/// Compilers give constant data a primitive type, or a struct with an explicit size.
Piece constantDataOf(const Image& image, std::uint32_t row) {
    const Metadata& metadata = image.metadata();
    const std::uint32_t address = metadata.number(kFieldRvaAddress, row);
    const Bytes rest = image.pe().at(address).rest();
    ByteReader signature = metadata.blob(kFieldSignature, metadata.token(kFieldRvaField, row).row()).seek(1);
    const auto type = static_cast<ElementType>(signature.byte());
    std::size_t size = type <= ElementType::R8 ? sizeof(double) : rest.size();
    if (const Token token = type == ElementType::ValueType ? metadata.readTypeToken(signature) : Token();
        token.table() == Table::TypeDef)
        for (const std::uint32_t layout : metadata.find(kLayoutParent, token))
            if (const std::size_t stated = metadata.number(kLayoutSize, layout)) size = stated;
    return {address, rest.first(std::min(size, rest.size()))};
}

std::vector<Section> addressedSections(const Image& image) {
    const Metadata& metadata = image.metadata();
    std::vector<Piece> pieces;
    for (const std::uint32_t row : metadata.rows(Table::MethodDef))
        if (const std::uint32_t address = metadata.number(kMethodRva, row)) pieces.push_back(bodyAt(image, address));
    for (const std::uint32_t row : metadata.rows(Table::FieldRva)) pieces.push_back(constantDataOf(image, row));
    std::ranges::sort(pieces, {}, &Piece::address);

    std::vector<Section> sections;
    for (const auto& [address, bytes] : pieces) {
        if (sections.empty() ||
            (address >= sections.back().end() + kSmallestGap && sections.size() < kMostSectionsWritten))
            sections.push_back({address / kSectionAlignment * kSectionAlignment});
        Section& section = sections.back();
        const std::size_t offset = address - section.address;
        section.bytes.resize(std::max(section.bytes.size(), offset + bytes.size()));
        std::ranges::copy(bytes, section.bytes.data() + offset);
    }
    return sections;
}

template <class Field>
void put(std::vector<std::byte>& bytes, std::size_t offset, std::initializer_list<std::size_t> values) {
    for (const std::size_t value : values) {
        writeAs(&bytes[offset], static_cast<Field>(value));
        offset += sizeof(Field);
    }
}

/// Returns where `part` begins.
std::size_t append(std::vector<std::byte>& bytes, Bytes part, std::size_t alignment) {
    const std::size_t offset = alignUp(bytes.size(), alignment);
    bytes.resize(alignUp(offset + part.size(), alignment));
    std::ranges::copy(part, bytes.data() + offset);
    return offset;
}

Section cliSection(const PeFile& pe, std::size_t address) {
    constexpr std::size_t kRuntimeVersion = 0x0005'0002, kIlOnly = 1;
    std::vector<std::byte> bytes(kCliHeaderSize);
    const std::size_t metadata = address + append(bytes, pe.metadata(), 8);
    const std::size_t resources = pe.resources().empty() ? 0 : address + append(bytes, pe.resources(), 8);
    put<std::uint32_t>(bytes, 0,
                       {kCliHeaderSize, kRuntimeVersion, metadata, pe.metadata().size(), kIlOnly, pe.entryPoint().value,
                        resources, pe.resources().size()});
    return {address, std::move(bytes)};
}

/// The last section begins with the CLI header.
std::vector<std::byte> writePeFile(const std::vector<Section>& sections) {
    constexpr std::size_t kAnyCpu = 0x14C, kLargeAddressDll = 0x2022, kPe32 = 0x10B, kImageBase = 0x1000'0000,
                          kConsoleSubsystem = 3, kDirectoryCount = 16, kCliDirectory = 208, kReadOnlyData = 0x4000'0040;
    const std::size_t headerSize = alignUp(kSectionHeaders + sections.size() * kSectionHeaderSize, kFileAlignment);
    std::vector<std::byte> file(headerSize);
    put<char>(file, 0, {'M', 'Z'});
    put<std::uint32_t>(file, kPeOffsetPosition, {kCoffHeader});
    put<char>(file, kCoffHeader, {'P', 'E'});
    put<std::uint16_t>(file, kCoffHeader + 4, {kAnyCpu, sections.size()});
    put<std::uint16_t>(file, kCoffHeader + 20, {kOptionalHeaderSize, kLargeAddressDll, kPe32});
    put<std::uint32_t>(file, kOptionalHeader + 28, {kImageBase, kSectionAlignment, kFileAlignment});
    put<std::uint32_t>(file, kOptionalHeader + 56,
                       {alignUp(sections.back().end(), kSectionAlignment), headerSize, 0, kConsoleSubsystem});
    put<std::uint32_t>(file, kOptionalHeader + 92, {kDirectoryCount});
    put<std::uint32_t>(file, kOptionalHeader + kCliDirectory, {sections.back().address, kCliHeaderSize});

    for (std::size_t header = kSectionHeaders; const auto& [address, bytes] : sections) {
        const std::size_t offset = append(file, bytes, kFileAlignment);
        put<char>(file, header, {'.', 't', 'e', 'x', 't'});
        put<std::uint32_t>(file, header + 8,
                           {bytes.size(), address, file.size() - offset, offset, 0, 0, 0, kReadOnlyData});
        header += kSectionHeaderSize;
    }
    return file;
}

} // namespace

std::vector<std::byte> stripNativeCode(const Image& image) {
    std::vector<Section> sections = addressedSections(image);
    const std::size_t end = sections.empty() ? kSectionAlignment : alignUp(sections.back().end(), kSectionAlignment);
    sections.push_back(cliSection(image.pe(), end));
    return writePeFile(sections);
}

} // namespace codicil::vm
