// Follows "Portable PDB v1.0: Format Specification", and the "PE/COFF Specification Addendum" for the debug directory.
#include "vm/metadata/pdb.h"

#include "vm/metadata/failure.h"

#include <zlib.h>

#include <algorithm>

namespace codicil::vm {
namespace {

// clang-format off
constexpr Column
    kDocumentName{Table::Document, 0},
    kMethodDocument{Table::MethodDebugInformation, 0}, kMethodPoints{Table::MethodDebugInformation, 1},
    kScopeMethod{Table::LocalScope, 0}, kScopeVariables{Table::LocalScope, 2}, kScopeBegin{Table::LocalScope, 4},
    kScopeLength{Table::LocalScope, 5},
    kVariableFlags{Table::LocalVariable, 0}, kVariableIndex{Table::LocalVariable, 1},
    kVariableName{Table::LocalVariable, 2},
    kMoveNext{Table::StateMachineMethod, 0}, kKickoff{Table::StateMachineMethod, 1},
    kCustomParent{Table::CustomDebugInformation, 0}, kCustomKind{Table::CustomDebugInformation, 1},
    kCustomValue{Table::CustomDebugInformation, 2};
// clang-format on

constexpr std::uint32_t kVariableIsHidden = 1, kPositionLimit = 0x20000000;
constexpr std::uint8_t kHoistedScopesKind[16] = {0x1E, 0xA6, 0xA9, 0x6D, 0xC7, 0xF8, 0x74, 0x48,
                                                 0xBE, 0x62, 0x68, 0xBC, 0x56, 0x30, 0xDF, 0x71};
constexpr std::uint32_t kCodeViewEntry = 2, kEmbeddedEntry = 17, kEmbeddedMagic = 0x4244504D;
constexpr std::size_t kMaxEmbeddedSize = std::size_t{64} << 20;

struct DebugEntry {
    std::uint32_t stamp;
    ByteReader data;
};

std::optional<DebugEntry> findDebugEntry(const Image& image, std::uint32_t type) {
    constexpr std::size_t kEntrySize = 28;
    const std::string_view file = image.metadata().file();
    for (ByteReader entries(image.pe().debugEntries(), file); entries.remaining() != 0;) {
        ByteReader entry(entries.take(kEntrySize), file);
        const auto stamp = entry.seek(4).read<std::uint32_t>();
        if (entry.seek(12).read<std::uint32_t>() != type) continue;
        const auto size = entry.read<std::uint32_t>();
        return DebugEntry{stamp, {image.pe().at(entry.read<std::uint32_t>()).take(size), file}};
    }
    return std::nullopt;
}

bool isBuiltWith(const Image& image, Bytes pdbId) {
    std::optional<DebugEntry> entry = findDebugEntry(image, kCodeViewEntry);
    return entry && std::ranges::equal(entry->data.seek(4).take(16), pdbId.first(16)) &&
           entry->stamp == readAs<std::uint32_t>(&pdbId[16]);
}

/// ECMA-335 II.23.2: the sign is rotated into the lowest bit.
std::int32_t readSigned(ByteReader& reader) {
    const unsigned bits = reader.peek() < 0x80 ? 6 : reader.peek() < 0xC0 ? 13 : 28;
    const auto rotated = static_cast<std::int32_t>(reader.compressed());
    return (rotated >> 1) - ((rotated & 1) << bits);
}

/// Returns whether the raw deflate stream has filled `to` exactly.
bool inflateInto(Bytes from, std::span<std::byte> to) {
    z_stream stream{};
    stream.next_in = reinterpret_cast<Bytef*>(const_cast<std::byte*>(from.data()));
    stream.avail_in = static_cast<uInt>(from.size());
    stream.next_out = reinterpret_cast<Bytef*>(to.data());
    stream.avail_out = static_cast<uInt>(to.size());
    if (inflateInit2(&stream, -MAX_WBITS) != Z_OK) return false;
    const bool isWhole = inflate(&stream, Z_FINISH) == Z_STREAM_END && stream.avail_out == 0;
    inflateEnd(&stream);
    return isWhole;
}

} // namespace

class Pdb::Reader {
public:
    Reader(Pdb& pdb, const Metadata& tables, const Image& image)
        : pdb_(pdb), tables_(tables), allowance_(32 * image.size() + (std::size_t{1} << 20)) {}

    void readAll() {
        for (const std::uint32_t row : tables_.rows(Table::Document)) readDocument(row);
        for (const std::uint32_t row : tables_.rows(Table::MethodDebugInformation)) readStatements(row);
        for (const std::uint32_t row : tables_.rows(Table::LocalScope)) readScope(row);
        for (const std::uint32_t row : tables_.rows(Table::StateMachineMethod))
            methodAt(tables_.number(kMoveNext, row)).kickoff = checkedMethodRow(tables_.number(kKickoff, row));
        for (const std::uint32_t row : tables_.rows(Table::CustomDebugInformation)) readCustom(row);
    }

private:
    /// Rows can share their data, so a small file could otherwise ask for any amount of time and memory.
    void spend(std::size_t bytes) {
        if (bytes > allowance_) tables_.malformed("it says far more than its assembly could need");
        allowance_ -= bytes;
    }

    [[nodiscard]] std::uint32_t checkedMethodRow(std::uint32_t row) const {
        if (row == 0 || row >= pdb_.methods_.size()) tables_.malformed("it describes a method that does not exist");
        return row;
    }
    MethodSymbols& methodAt(std::uint32_t row) { return pdb_.methods_[checkedMethodRow(row)]; }

    void readDocument(std::uint32_t row) {
        spend(sizeof(std::string));
        ByteReader parts = tables_.blob(kDocumentName, row);
        const auto separator = static_cast<char>(parts.byte());
        std::string& name = pdb_.documents_.emplace_back();
        for (bool isFirst = true; parts.remaining() != 0; isFirst = false) {
            const Bytes part = tables_.blobAt(parts.compressed());
            spend(part.size() + 1);
            if (!isFirst && separator != 0) name += separator;
            name.append(reinterpret_cast<const char*>(part.data()), part.size());
        }
        if (name.size() > Image::kMaxNameLength) tables_.malformed("the path of a source is too long");
    }

    void readStatements(std::uint32_t row) {
        ByteReader records = tables_.blob(kMethodPoints, row);
        if (records.remaining() == 0) return;
        std::vector<SequencePoint>& statements = methodAt(row).statements;
        records.compressed(); // The signature of the locals.
        std::uint32_t document = tables_.number(kMethodDocument, row);
        if (document == 0) document = records.compressed();
        std::uint32_t offset = 0, line = 0, column = 0;
        for (bool isFirst = true; records.remaining() != 0; isFirst = false) {
            spend(sizeof(SequencePoint));
            const std::uint32_t advance = records.compressed();
            if (advance == 0 && !isFirst) {
                document = records.compressed();
                continue;
            }
            offset += advance;
            const std::uint32_t lines = records.compressed();
            const std::uint32_t columns = lines == 0 ? records.compressed() : readSigned(records);
            const bool isHidden = lines == 0 && columns == 0;
            if (!isHidden) {
                line += statements.empty() ? records.compressed() : readSigned(records);
                column += statements.empty() ? records.compressed() : readSigned(records);
                statements.push_back({offset, document - 1, line, column, line + lines, column + columns});
            }
            if (std::max({offset, line, column}) >= kPositionLimit || document - 1 >= pdb_.documents_.size())
                tables_.malformed("a sequence point is out of range");
        }
    }

    void readScope(std::uint32_t row) {
        MethodSymbols& method = methodAt(tables_.number(kScopeMethod, row));
        const IlRange scope{tables_.number(kScopeBegin, row), tables_.number(kScopeLength, row)};
        for (const std::uint32_t variable : tables_.list(kScopeVariables, row)) {
            const std::string_view name = tables_.string(kVariableName, variable);
            spend(sizeof(LocalName) + name.size());
            if ((tables_.number(kVariableFlags, variable) & kVariableIsHidden) == 0)
                method.locals.push_back({std::string(name), tables_.number(kVariableIndex, variable), scope});
        }
    }

    void readCustom(std::uint32_t row) {
        const Token parent = tables_.token(kCustomParent, row);
        if (parent.table() != Table::MethodDef ||
            !std::ranges::equal(tables_.guid(kCustomKind, row), std::as_bytes(std::span(kHoistedScopesKind))))
            return;
        for (ByteReader scopes = tables_.blob(kCustomValue, row); scopes.remaining() != 0;) {
            spend(sizeof(IlRange));
            methodAt(parent.row()).hoistedScopes.push_back(scopes.read<IlRange>());
        }
    }

    Pdb& pdb_;
    const Metadata& tables_;
    std::size_t allowance_;
};

const SequencePoint* MethodSymbols::statementAt(std::uint32_t ilOffset) const {
    const auto following = std::ranges::upper_bound(statements, ilOffset, {}, &SequencePoint::ilOffset);
    return following == statements.begin() ? nullptr : &following[-1];
}

Pdb::Pdb(Bytes bytes, std::string_view file, const Image& image)
    : methods_(image.metadata().rowCount(Table::MethodDef) + 1) {
    if (ByteReader(bytes, file).text(bytes.size()).starts_with("Microsoft C/C++"))
        fail(FailureKind::BadImage, "{} is a Windows PDB, and only portable ones are supported", file);
    const Metadata tables(bytes, file, Metadata::Kind::Pdb);
    if (!isBuiltWith(image, tables.pdbId()))
        fail(FailureKind::BadImage, "{} is stale: it is not from the same build as {}", file, image.metadata().file());
    Reader(*this, tables, image).readAll();
}

std::shared_ptr<const Pdb> Pdb::embeddedIn(const Image& image) {
    std::optional<DebugEntry> entry = findDebugEntry(image, kEmbeddedEntry);
    if (!entry) return nullptr;
    const std::string file = fmt::format("the PDB in {}", image.metadata().file());
    if (entry->data.read<std::uint32_t>() != kEmbeddedMagic) failMalformed(file, "it has no signature");
    const auto size = entry->data.read<std::uint32_t>();
    if (size > kMaxEmbeddedSize) failMalformed(file, fmt::format("it has over {} bytes", kMaxEmbeddedSize));
    std::vector<std::byte> bytes(size);
    if (!inflateInto(entry->data.rest(), bytes)) failMalformed(file, "it cannot be decompressed");
    return std::make_shared<const Pdb>(bytes, file, image);
}

} // namespace codicil::vm
