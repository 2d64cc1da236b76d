#pragma once

#include "vm/metadata/metadata.h"
#include "vm/metadata/pe_file.h"
#include "vm/platform/platform.h"

#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

namespace codicil::vm {

class Pdb;

struct TypeName {
    std::string_view space;
    std::string_view name;

    bool operator==(const TypeName&) const = default;
    /// Splits "Game.Ai.Planner" at its last dot.
    static TypeName parse(std::string_view fullName);
    [[nodiscard]] std::string full() const;
};

inline constexpr std::string_view kCompilerServices = "System.Runtime.CompilerServices";

struct ExceptionClause {
    enum class Kind : std::uint8_t { Catch = 0, Filter = 1, Finally = 2, Fault = 4 };

    Kind kind;
    std::uint32_t tryBegin, tryEnd, handlerBegin, handlerEnd;
    std::uint32_t filterBegin; ///< Equal to handlerBegin unless this is a filter.
    Token catchType;
};

struct MethodBody {
    Bytes code;
    Token locals;
    std::uint16_t maxStack = 8;
    bool zeroesLocals = false;
    std::vector<ExceptionClause> clauses; ///< Inner clauses come first.
};

/// One assembly file. It is immutable, so domains on any thread can share it. Malformed data fails with BadImage when
/// it is first read.
class Image {
public:
    static constexpr std::size_t kMaxNesting = 128, kMaxNameLength = 16384;

    /// `file` names the image in messages.
    Image(Mapping storage, std::string file);
    Image(const Image&) = delete;
    Image& operator=(const Image&) = delete;

    [[nodiscard]] const Metadata& metadata() const { return metadata_; }
    [[nodiscard]] const PeFile& pe() const { return pe_; }
    [[nodiscard]] std::string_view name() const { return metadata_.string(column::kAssemblyName, 1); }
    [[nodiscard]] std::size_t size() const { return storage_.size(); }

    /// Null if it has none.
    [[nodiscard]] const Pdb* pdb() const { return pdb_.get(); }
    /// Only before the image is shared.
    void setPdb(std::shared_ptr<const Pdb> pdb) { pdb_ = std::move(pdb); }

    /// A TypeDef, an ExportedType that forwards it, or nothing. `enclosing` is a TypeDef row, or 0 at the top level.
    [[nodiscard]] Token findType(TypeName name, std::uint32_t enclosing = 0) const;
    /// The name in a TypeDef, TypeRef or ExportedType row; empty for any other token.
    [[nodiscard]] TypeName typeName(Token type) const;
    /// The TypeDef row in which a type is nested, or 0.
    [[nodiscard]] std::uint32_t enclosingType(std::uint32_t row) const;

    /// Of a CustomAttribute row.
    [[nodiscard]] TypeName attributeType(std::uint32_t row) const;
    /// The arguments of the attribute of that name on `parent`, after their prolog.
    [[nodiscard]] std::optional<ByteReader> findAttribute(Token parent, TypeName attribute) const;
    [[nodiscard]] std::optional<Bytes> findResource(std::string_view name) const;
    [[nodiscard]] MethodBody methodBody(std::uint32_t address) const;
    [[nodiscard]] bool isReferenceAssembly() const;
    /// Fails with BadImage unless names and nesting are within the limits, on which all loops over them rely.
    void checkLimits() const;

private:
    struct IndexEntry {
        Token type;
        std::uint32_t enclosing = 0;
    };

    void buildTypeIndex() const;
    [[nodiscard]] IndexEntry& indexEntry(TypeName name, std::uint32_t enclosing) const;

    Mapping storage_;
    std::string file_;
    PeFile pe_;
    Metadata metadata_;
    std::shared_ptr<const Pdb> pdb_;
    mutable std::mutex typeIndexMutex_;
    mutable std::vector<IndexEntry> typeIndex_; ///< Open addressing, built on first use.
};

} // namespace codicil::vm
