#include "vm/metadata/pe_file.h"

#include "vm/metadata/failure.h"

namespace codicil::vm {
namespace {

constexpr std::uint16_t kDosMagic = 0x5A4D;
constexpr std::uint32_t kPeMagic = 0x4550;
constexpr std::uint16_t kPe32PlusMagic = 0x20B;
constexpr std::size_t kCoffHeaderSize = 24;
constexpr std::size_t kDirectorySize = 8;
constexpr std::size_t kDebugDirectoryIndex = 6;
constexpr std::size_t kCliDirectoryIndex = 14;
constexpr std::size_t kMaxSections = 96;

} // namespace

void failMalformed(std::string_view file, std::string_view problem) {
    fail(FailureKind::BadImage, "{} is malformed: {}", file, problem);
}

PeFile::PeFile(Bytes bytes, std::string_view file) : file_(file) {
    const auto failNotAssembly = [&](std::string_view reason) {
        fail(FailureKind::BadImage, "{} is not a .NET assembly: {}", file, reason);
    };
    const auto range = [&](std::size_t offset, std::size_t size) {
        if (offset + size > bytes.size())
            fail(FailureKind::BadImage, "{} is truncated: it has {} bytes, and its headers call for at least {}", file,
                 bytes.size(), offset + size);
        return ByteReader(bytes.subspan(offset, size), file);
    };

    if (bytes.empty()) failNotAssembly("it is empty");
    if (bytes.size() < 2 || readAs<std::uint16_t>(bytes.data()) != kDosMagic) failNotAssembly("it has no PE header");
    const std::size_t coffOffset = range(kPeOffsetPosition, 4).read<std::uint32_t>();
    ByteReader coff = range(coffOffset, kCoffHeaderSize);
    if (coff.read<std::uint32_t>() != kPeMagic) failNotAssembly("it has no PE header");
    const std::size_t sectionCount = coff.seek(6).read<std::uint16_t>();
    if (sectionCount > kMaxSections) failMalformed(file, fmt::format("it has over {} sections", kMaxSections));
    const std::size_t optionalSize = coff.seek(20).read<std::uint16_t>();

    ByteReader optional = range(coffOffset + kCoffHeaderSize, optionalSize);
    const std::size_t directories = optional.read<std::uint16_t>() == kPe32PlusMagic ? 112 : 96;
    ByteReader headers = range(coffOffset + kCoffHeaderSize + optionalSize, sectionCount * kSectionHeaderSize);
    for (std::size_t i = 0; i < sectionCount; ++i) {
        const auto address = headers.seek(i * kSectionHeaderSize + 12).read<std::uint32_t>();
        const auto size = headers.read<std::uint32_t>();
        sections_.push_back({address, range(headers.read<std::uint32_t>(), size).rest()});
    }

    debugDirectory_ = optional.seek(directories + kDebugDirectoryIndex * kDirectorySize);
    ByteReader cli(readDirectory(optional.seek(directories + kCliDirectoryIndex * kDirectorySize)), file);
    if (cli.remaining() == 0) failNotAssembly("it holds only native code");
    metadata_ = readDirectory(cli.seek(8));
    entryPoint_ = Token(cli.seek(20).read<std::uint32_t>());
    resources_ = readDirectory(cli);
}

Bytes PeFile::readDirectory(ByteReader& reader) const {
    const auto address = reader.read<std::uint32_t>();
    const auto size = reader.read<std::uint32_t>();
    return size == 0 ? Bytes{} : at(address).take(size);
}

ByteReader PeFile::at(std::uint32_t address) const {
    for (const Section& section : sections_)
        if (address >= section.address && address - section.address < section.data.size())
            return {section.data.subspan(address - section.address), file_};
    failMalformed(file_, "an address lies in no section");
}

} // namespace codicil::vm
