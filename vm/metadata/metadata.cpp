#include "vm/metadata/metadata.h"
#include "vm/metadata/failure.h"

#include <algorithm>
#include <bit>
#include <initializer_list>
#include <utility>

namespace codicil::vm {
namespace {

constexpr std::uint32_t kMetadataMagic = 0x424A5342;
constexpr std::uint32_t kMaxRows = 0xFFFFFF;

/// What a column holds. An index names the tables that it can point into; a plain one names just one.
struct Cell {
    enum Kind : std::uint8_t { None, Short, Long, String, Guid, Blob, Index } kind = None;
    std::uint8_t tableCount = 0;
    std::array<Table, 27> tables{};

    constexpr Cell() = default;
    constexpr Cell(Kind fixed) : kind(fixed) {}
    constexpr Cell(Table table) : kind(Index), tableCount(1), tables{table} {}
    constexpr Cell(std::initializer_list<Table> choices) : kind(Index) {
        for (const Table table : choices) tables[tableCount++] = table;
    }
    [[nodiscard]] constexpr unsigned tagBits() const { return std::bit_width(tableCount - 1U); }
};

using enum Table;
constexpr Cell kShort = Cell::Short, kLong = Cell::Long, kString = Cell::String, kGuid = Cell::Guid, kBlob = Cell::Blob;
constexpr Table kUnusedTag = FieldPtr; // Always empty: uncompressed metadata is refused.

// clang-format off
constexpr Cell kTypeDefOrRef{TypeDef, TypeRef, TypeSpec};
constexpr Cell kMethodDefOrRef{MethodDef, MemberRef};
constexpr Cell kImplementation{File, AssemblyRef, ExportedType};
constexpr Cell kHasAttribute{MethodDef, Field, TypeRef, TypeDef, Param, InterfaceImpl, MemberRef, Module, DeclSecurity,
    Property, Event, StandAloneSig, ModuleRef, TypeSpec, Assembly, AssemblyRef, File, ExportedType, ManifestResource,
    GenericParam, GenericParamConstraint, MethodSpec};
constexpr Cell kHasDebugInformation{MethodDef, Field, TypeRef, TypeDef, Param, InterfaceImpl, MemberRef, Module,
    DeclSecurity, Property, Event, StandAloneSig, ModuleRef, TypeSpec, Assembly, AssemblyRef, File, ExportedType,
    ManifestResource, GenericParam, GenericParamConstraint, MethodSpec, Document, LocalScope, LocalVariable,
    LocalConstant, ImportScope};

constexpr Cell kSchema[kTableCountWithPdb][9] = {
    /* Module */ {kShort, kString, kGuid, kGuid, kGuid},
    /* TypeRef */ {{Module, ModuleRef, AssemblyRef, TypeRef}, kString, kString},
    /* TypeDef */ {kLong, kString, kString, kTypeDefOrRef, Field, MethodDef},
    /* FieldPtr */ {Field},
    /* Field */ {kShort, kString, kBlob},
    /* MethodPtr */ {MethodDef},
    /* MethodDef */ {kLong, kShort, kShort, kString, kBlob, Param},
    /* ParamPtr */ {Param},
    /* Param */ {kShort, kShort, kString},
    /* InterfaceImpl */ {TypeDef, kTypeDefOrRef},
    /* MemberRef */ {{TypeDef, TypeRef, ModuleRef, MethodDef, TypeSpec}, kString, kBlob},
    /* Constant */ {kShort, {Field, Param, Property}, kBlob},
    /* CustomAttribute */ {kHasAttribute, {kUnusedTag, kUnusedTag, MethodDef, MemberRef, kUnusedTag}, kBlob},
    /* FieldMarshal */ {{Field, Param}, kBlob},
    /* DeclSecurity */ {kShort, {TypeDef, MethodDef, Assembly}, kBlob},
    /* ClassLayout */ {kShort, kLong, TypeDef},
    /* FieldLayout */ {kLong, Field},
    /* StandAloneSig */ {kBlob},
    /* EventMap */ {TypeDef, Event},
    /* EventPtr */ {Event},
    /* Event */ {kShort, kString, kTypeDefOrRef},
    /* PropertyMap */ {TypeDef, Property},
    /* PropertyPtr */ {Property},
    /* Property */ {kShort, kString, kBlob},
    /* MethodSemantics */ {kShort, MethodDef, {Event, Property}},
    /* MethodImpl */ {TypeDef, kMethodDefOrRef, kMethodDefOrRef},
    /* ModuleRef */ {kString},
    /* TypeSpec */ {kBlob},
    /* ImplMap */ {kShort, {Field, MethodDef}, kString, ModuleRef},
    /* FieldRva */ {kLong, Field},
    /* EncLog */ {kLong, kLong},
    /* EncMap */ {kLong},
    /* Assembly */ {kLong, kShort, kShort, kShort, kShort, kLong, kBlob, kString, kString},
    /* AssemblyProcessor */ {kLong},
    /* AssemblyOs */ {kLong, kLong, kLong},
    /* AssemblyRef */ {kShort, kShort, kShort, kShort, kLong, kBlob, kString, kString, kBlob},
    /* AssemblyRefProcessor */ {kLong, AssemblyRef},
    /* AssemblyRefOs */ {kLong, kLong, kLong, AssemblyRef},
    /* File */ {kLong, kString, kBlob},
    /* ExportedType */ {kLong, kLong, kString, kString, kImplementation},
    /* ManifestResource */ {kLong, kLong, kString, kImplementation},
    /* NestedClass */ {TypeDef, TypeDef},
    /* GenericParam */ {kShort, kShort, {TypeDef, MethodDef}, kString},
    /* MethodSpec */ {kMethodDefOrRef, kBlob},
    /* GenericParamConstraint */ {GenericParam, kTypeDefOrRef},
    /* unassigned */ {}, {}, {},
    /* Document */ {kBlob, kGuid, kBlob, kGuid},
    /* MethodDebugInformation */ {Document, kBlob},
    /* LocalScope */ {MethodDef, ImportScope, LocalVariable, LocalConstant, kLong, kLong},
    /* LocalVariable */ {kShort, kShort, kString},
    /* LocalConstant */ {kString, kBlob},
    /* ImportScope */ {ImportScope, kBlob},
    /* StateMachineMethod */ {MethodDef, MethodDef},
    /* CustomDebugInformation */ {kHasDebugInformation, kGuid, kBlob},
};
// clang-format on

const Cell& cellOf(Column column) { return kSchema[static_cast<std::size_t>(column.table)][column.index]; }

Token decode(const Metadata& metadata, const Cell& cell, std::uint32_t value) {
    const std::uint32_t tag = value & ((1U << cell.tagBits()) - 1);
    const std::uint32_t row = value >> cell.tagBits();
    if (tag >= cell.tableCount || row > metadata.rowCount(cell.tables[tag]))
        metadata.malformed("an index refers to a row that does not exist");
    return {cell.tables[tag], row};
}

std::uint8_t widthOf(const Metadata& metadata, const Cell& cell, std::uint8_t wideHeaps) {
    switch (cell.kind) {
    case Cell::None: return 0;
    case Cell::Short: return 2;
    case Cell::Long: return 4;
    case Cell::String:
    case Cell::Guid:
    case Cell::Blob: return (wideHeaps >> (cell.kind - Cell::String) & 1) != 0 ? 4 : 2;
    case Cell::Index: break;
    }
    for (std::size_t i = 0; i < cell.tableCount; ++i)
        if (metadata.rowCount(cell.tables[i]) >= 0x10000U >> cell.tagBits()) return 4;
    return 2;
}

} // namespace

Metadata::Metadata(Bytes bytes, std::string_view file, Kind kind) : file_(file) {
    ByteReader root(bytes, file);
    if (root.read<std::uint32_t>() != kMetadataMagic) malformed("its metadata has no signature");
    root.take(root.seek(12).read<std::uint32_t>() + std::size_t{2}); // The version text and the flags.

    Bytes tables;
    for (auto count = root.read<std::uint16_t>(); count > 0; --count) {
        const auto offset = root.read<std::uint32_t>();
        const Bytes stream = ByteReader(bytes, file).seek(offset).take(root.read<std::uint32_t>());
        std::size_t length = 0;
        for (ByteReader probe = root; probe.byte() != 0;) ++length;
        const std::string_view name = root.text(alignUp(length + 1, 4)).substr(0, length);
        if (name == "#~") tables = stream;
        if (name == "#Strings") strings_ = stream;
        if (name == "#US") userStrings_ = stream;
        if (name == "#Blob") blobs_ = stream;
        if (name == "#GUID") guids_ = stream;
        if (name == "#Pdb") pdbStream_ = stream;
    }
    if (tables.empty()) malformed("it has no compressed metadata tables");
    // With a zero at the end of the heap, every string in it is terminated.
    if (strings_.empty() || strings_.back() != std::byte{0}) malformed("its string heap is not terminated");
    readTables({tables, file}, kind);
}

void Metadata::readTables(ByteReader stream, Kind kind) {
    const std::uint8_t wideHeaps = stream.seek(6).byte();
    const auto present = stream.seek(8).read<std::uint64_t>();
    const auto readRowCounts = [&](ByteReader& counts, std::uint64_t tables, std::size_t begin, std::size_t end) {
        if (tables >> end != 0 || tables >> begin << begin != tables)
            malformed("it has a metadata table of an unknown kind");
        for (std::size_t i = begin; i < end; ++i) {
            if ((tables >> i & 1) != 0) tables_[i].rowCount = counts.read<std::uint32_t>();
            if (tables_[i].rowCount >= kMaxRows) malformed("a metadata table has too many rows");
        }
    };
    const std::size_t first = kind == Kind::Pdb ? static_cast<std::size_t>(Document) : 0;
    const std::size_t last = kind == Kind::Pdb ? kTableCountWithPdb : kTableCount;
    readRowCounts(stream.seek(24), present, first, last);
    if (kind == Kind::Pdb) {
        ByteReader header(pdbStream_, file_);
        const auto referenced = header.seek(24).read<std::uint64_t>();
        readRowCounts(header, referenced, 0, kTableCount);
    }
    for (const Table indirection : {FieldPtr, MethodPtr, ParamPtr, EventPtr, PropertyPtr})
        if (rowCount(indirection) != 0) malformed("it has edit-and-continue tables");

    for (std::size_t i = first; i < last; ++i) {
        TableLayout& table = tables_[i];
        for (std::size_t index = 0; index < kMaxColumns; ++index) {
            table.rowSize += widthOf(*this, kSchema[i][index], wideHeaps);
            table.offsets[index + 1] = table.rowSize;
        }
        table.data = stream.take(std::size_t{table.rowCount} * table.rowSize).data();
    }
}

std::string_view Metadata::string(Column column, std::uint32_t row) const {
    const std::uint32_t offset = number(column, row);
    if (offset >= strings_.size()) malformed("a name lies outside the string heap");
    return reinterpret_cast<const char*>(&strings_[offset]);
}

Bytes Metadata::sizedEntry(Bytes heap, std::uint32_t offset) const {
    ByteReader reader(heap, file_);
    return reader.take(reader.seek(offset).compressed());
}

ByteReader Metadata::blob(Column column, std::uint32_t row) const {
    return {sizedEntry(blobs_, number(column, row)), file_};
}

Bytes Metadata::userString(std::uint32_t offset) const {
    const Bytes entry = sizedEntry(userStrings_, offset);
    return entry.first(entry.size() & ~std::size_t{1}); // An odd byte of flags follows the text.
}

Token Metadata::token(Column column, std::uint32_t row) const {
    return decode(*this, cellOf(column), number(column, row));
}

Token Metadata::readTypeToken(ByteReader& signature) const {
    return decode(*this, kTypeDefOrRef, signature.compressed());
}

RowRange Metadata::list(Column column, std::uint32_t row) const {
    const std::uint32_t end = rowCount(cellOf(column).tables[0]) + 1;
    const RowRange range{number(column, row), row == rowCount(column.table) ? end : number(column, row + 1)};
    if (range.first == 0 || range.first > range.last || range.last > end) malformed("a member list is out of order");
    return range;
}

std::uint32_t Metadata::firstRowAtLeast(Column column, std::uint32_t value) const {
    RowRange range = rows(column.table);
    while (range.size() > 0) {
        const std::uint32_t middle = range.first + range.size() / 2;
        if (number(column, middle) < value) range.first = middle + 1;
        else range.last = middle;
    }
    return range.first;
}

std::uint32_t Metadata::ownerOf(Column list, std::uint32_t member) const {
    const std::uint32_t owner = firstRowAtLeast(list, member + 1) - 1;
    if (!this->list(list, owner).contains(member)) malformed("a member belongs to no type");
    return owner;
}

void Metadata::checkSorted(Column column, std::size_t limit) const {
    std::size_t run = 0;
    std::uint32_t last = 0;
    for (const std::uint32_t row : rows(column.table)) {
        const std::uint32_t key = number(column, row);
        if (key < last) malformed("a table is out of order");
        run = std::exchange(last, key) == key ? run + 1 : 1;
        if (run > limit) malformed(fmt::format("a table has more than {} rows for one owner", limit));
    }
}

std::size_t Metadata::longestString() const {
    std::size_t longest = 0;
    for (std::size_t at = 0; at < strings_.size();) {
        const std::size_t length = std::strlen(reinterpret_cast<const char*>(&strings_[at]));
        longest = std::max(longest, length);
        at += length + 1;
    }
    return longest;
}

RowRange Metadata::find(Column column, Token key) const {
    const Cell& cell = cellOf(column);
    const auto tag = static_cast<std::uint32_t>(
        std::find(cell.tables.begin(), cell.tables.begin() + cell.tableCount, key.table()) - cell.tables.begin());
    if (tag == cell.tableCount) return {};
    const std::uint32_t value = key.row() << cell.tagBits() | tag;
    RowRange range;
    range.first = range.last = firstRowAtLeast(column, value);
    while (range.last <= rowCount(column.table) && number(column, range.last) == value) ++range.last;
    return range;
}

} // namespace codicil::vm
