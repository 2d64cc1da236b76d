#pragma once

#include "vm/metadata/byte_reader.h"
#include "vm/metadata/tables.h"

#include <array>

namespace codicil::vm {

/// Consecutive rows of one table.
struct RowRange {
    std::uint32_t first = 1;
    std::uint32_t last = 1; ///< One past the final row.

    struct Iterator {
        std::uint32_t row;
        std::uint32_t operator*() const { return row; }
        void operator++() { ++row; }
        bool operator==(const Iterator&) const = default;
    };
    [[nodiscard]] Iterator begin() const { return {first}; }
    [[nodiscard]] Iterator end() const { return {last}; }
    [[nodiscard]] std::uint32_t size() const { return last - first; }
    [[nodiscard]] bool contains(std::uint32_t row) const { return row >= first && row < last; }
};

/// The tables and heaps of one module (ECMA-335 II.22, II.24), read in place. Opening it reads only the headers. Every
/// access is bounds-checked, and fails with BadImage. It borrows its arguments.
class Metadata {
public:
    enum class Kind : std::uint8_t { Module, Pdb };

    /// A PDB knows how many rows its module's tables have, but only its own can be read.
    Metadata(Bytes bytes, std::string_view file, Kind kind = Kind::Module);

    [[nodiscard]] std::uint32_t rowCount(Table table) const { return layout(table).rowCount; }
    [[nodiscard]] RowRange rows(Table table) const { return {1, rowCount(table) + 1}; }

    [[nodiscard]] std::uint32_t number(Column column, std::uint32_t row) const {
        const TableLayout& table = layout(column.table);
        if (row - 1 >= table.rowCount) malformed("a token refers to a row that does not exist");
        const std::byte* cell = table.data + std::size_t{row - 1} * table.rowSize + table.offsets[column.index];
        const bool isWide = table.offsets[column.index + 1] - table.offsets[column.index] == 4;
        return isWide ? readAs<std::uint32_t>(cell) : readAs<std::uint16_t>(cell);
    }
    /// The text is followed by a zero byte.
    [[nodiscard]] std::string_view string(Column column, std::uint32_t row) const;
    /// Quicker than comparing what string() returns.
    [[nodiscard]] bool hasString(Column column, std::uint32_t row, std::string_view text) const {
        const std::size_t offset = number(column, row);
        return offset + text.size() < strings_.size() && strings_[offset + text.size()] == std::byte{0} &&
               std::memcmp(&strings_[offset], text.data(), text.size()) == 0;
    }
    [[nodiscard]] ByteReader blob(Column column, std::uint32_t row) const;
    [[nodiscard]] Bytes blobAt(std::uint32_t offset) const { return sizedEntry(blobs_, offset); }
    /// 16 bytes.
    [[nodiscard]] Bytes guid(Column column, std::uint32_t row) const {
        return ByteReader(guids_, file_).seek(16 * (number(column, row) - std::size_t{1})).take(16);
    }
    /// Reads a plain or a coded index.
    [[nodiscard]] Token token(Column column, std::uint32_t row) const;
    /// The run of rows that `row` owns through a list column, such as the methods of a type.
    [[nodiscard]] RowRange list(Column column, std::uint32_t row) const;
    /// The row whose list holds `member`.
    [[nodiscard]] std::uint32_t ownerOf(Column list, std::uint32_t member) const;
    /// The rows that hold `key` in the column by which their table is sorted.
    [[nodiscard]] RowRange find(Column column, Token key) const;
    /// Fails unless the table is sorted by that column, with at most `limit` rows for any key.
    void checkSorted(Column column, std::size_t limit) const;
    [[nodiscard]] std::size_t longestString() const;
    /// The identity of this build of the module: 16 bytes.
    [[nodiscard]] Bytes versionId() const { return guid(column::kModuleVersionId, 1); }
    /// The identity of a portable PDB: 20 bytes.
    [[nodiscard]] Bytes pdbId() const { return ByteReader(pdbStream_, file_).take(20); }
    /// UTF-16, at any alignment.
    [[nodiscard]] Bytes userString(std::uint32_t offset) const;

    /// Reads a TypeDefOrRefOrSpec from a signature.
    [[nodiscard]] Token readTypeToken(ByteReader& signature) const;

    [[nodiscard]] std::string_view file() const { return file_; }
    [[noreturn]] void malformed(std::string_view problem) const { failMalformed(file_, problem); }

private:
    static constexpr std::size_t kMaxColumns = 9;

    struct TableLayout {
        const std::byte* data = nullptr;
        std::uint32_t rowCount = 0;
        std::uint8_t rowSize = 0;
        std::array<std::uint8_t, kMaxColumns + 1> offsets{};
    };

    [[nodiscard]] const TableLayout& layout(Table table) const { return tables_[static_cast<std::size_t>(table)]; }
    [[nodiscard]] std::uint32_t firstRowAtLeast(Column column, std::uint32_t value) const;
    [[nodiscard]] Bytes sizedEntry(Bytes heap, std::uint32_t offset) const;
    void readTables(ByteReader stream, Kind kind);

    std::string_view file_;
    Bytes strings_;
    Bytes userStrings_;
    Bytes blobs_;
    Bytes guids_;
    Bytes pdbStream_;
    std::array<TableLayout, kTableCountWithPdb> tables_;
};

} // namespace codicil::vm
