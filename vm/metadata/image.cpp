#include "vm/metadata/image.h"

#include "vm/metadata/failure.h"

#include <xxhash.h>

#include <bit>

namespace codicil::vm {
namespace {

using namespace column;

constexpr std::size_t kMaxRowsOfOneOwner = 65535, kMaxProbes = 1024;

constexpr std::uint32_t kTinyBody = 2, kFatBody = 3, kBodyFormatMask = 3, kBodyHasSections = 8, kBodyZeroesLocals = 16;
constexpr std::uint32_t kSectionHasClauses = 1, kSectionIsFat = 0x40, kSectionHasMore = 0x80;

ExceptionClause readClause(const Metadata& metadata, ByteReader& reader, bool isFat, std::size_t codeSize) {
    const auto wide = [&]() -> std::uint64_t {
        return isFat ? reader.read<std::uint32_t>() : reader.read<std::uint16_t>();
    };
    const auto narrow = [&]() -> std::uint64_t { return isFat ? reader.read<std::uint32_t>() : reader.byte(); };
    const std::uint64_t kind = wide();
    const std::uint64_t tryBegin = wide(), tryEnd = tryBegin + narrow();
    const std::uint64_t handlerBegin = wide(), handlerEnd = handlerBegin + narrow();
    const auto extra = reader.read<std::uint32_t>();
    const bool isFilter = kind == static_cast<std::uint64_t>(ExceptionClause::Kind::Filter);
    if (kind > 4 || kind == 3 || tryBegin >= tryEnd || tryEnd > codeSize || handlerBegin >= handlerEnd ||
        handlerEnd > codeSize || (isFilter && extra >= handlerBegin))
        metadata.malformed("an exception clause is invalid");
    return {static_cast<ExceptionClause::Kind>(kind),
            static_cast<std::uint32_t>(tryBegin),
            static_cast<std::uint32_t>(tryEnd),
            static_cast<std::uint32_t>(handlerBegin),
            static_cast<std::uint32_t>(handlerEnd),
            isFilter ? extra : static_cast<std::uint32_t>(handlerBegin),
            Token(extra)};
}

} // namespace

TypeName TypeName::parse(std::string_view fullName) {
    const std::size_t dot = fullName.rfind('.');
    if (dot == std::string_view::npos) return {{}, fullName};
    return {fullName.substr(0, dot), fullName.substr(dot + 1)};
}

std::string TypeName::full() const { return space.empty() ? std::string(name) : fmt::format("{}.{}", space, name); }

Image::Image(Mapping storage, std::string file)
    : storage_(std::move(storage)), file_(std::move(file)), pe_(storage_.bytes(), file_),
      metadata_(pe_.metadata(), file_) {
    if (metadata_.rowCount(Table::Assembly) != 1)
        fail(FailureKind::BadImage, "{} is not a .NET assembly: it is a module with no manifest", file_);
}

TypeName Image::typeName(Token type) const {
    const auto read = [&](Column space, Column name) {
        return TypeName{metadata_.string(space, type.row()), metadata_.string(name, type.row())};
    };
    if (!type) return {};
    switch (type.table()) {
    case Table::TypeDef: return read(kTypeNamespace, kTypeName);
    case Table::TypeRef: return read(kTypeRefNamespace, kTypeRefName);
    case Table::ExportedType: return read(kExportedNamespace, kExportedName);
    default: return {};
    }
}

std::uint32_t Image::enclosingType(std::uint32_t row) const {
    for (const std::uint32_t nesting : metadata_.find(kNestedType, {Table::TypeDef, row}))
        return metadata_.token(kNestedEnclosing, nesting).row();
    return 0;
}

Image::IndexEntry& Image::indexEntry(TypeName name, std::uint32_t enclosing) const {
    const std::uint64_t seed = XXH3_64bits_withSeed(name.space.data(), name.space.size(), enclosing);
    const std::uint64_t hash = XXH3_64bits_withSeed(name.name.data(), name.name.size(), seed);
    for (std::size_t probe = 0; probe < kMaxProbes; ++probe) {
        IndexEntry& entry = typeIndex_[(hash + probe) & (typeIndex_.size() - 1)];
        if (!entry.type || (entry.enclosing == enclosing && typeName(entry.type) == name)) return entry;
    }
    metadata_.malformed("the names of its types have been chosen to collide");
}

void Image::buildTypeIndex() const {
    const std::size_t count = metadata_.rowCount(Table::TypeDef) + metadata_.rowCount(Table::ExportedType);
    std::vector<std::uint32_t> enclosing(metadata_.rowCount(Table::TypeDef) + 1);
    for (const std::uint32_t row : metadata_.rows(Table::NestedClass))
        enclosing[metadata_.token(kNestedType, row).row()] = metadata_.token(kNestedEnclosing, row).row();

    typeIndex_.resize(std::bit_ceil(2 * count + 1));
    const auto add = [&](Token type, std::uint32_t outer) { indexEntry(typeName(type), outer) = {type, outer}; };
    try {
        for (const std::uint32_t row : metadata_.rows(Table::ExportedType))
            if (metadata_.token(kExportedImplementation, row).table() == Table::AssemblyRef)
                add({Table::ExportedType, row}, 0);
        for (const std::uint32_t row : metadata_.rows(Table::TypeDef)) add({Table::TypeDef, row}, enclosing[row]);
    } catch (...) {
        typeIndex_.clear(); // Half an index would report a damaged type as a missing one.
        throw;
    }
}

Token Image::findType(TypeName name, std::uint32_t enclosing) const {
    const std::lock_guard lock(typeIndexMutex_);
    if (typeIndex_.empty()) buildTypeIndex();
    return indexEntry(name, enclosing).type;
}

TypeName Image::attributeType(std::uint32_t row) const {
    const Token constructor = metadata_.token(kAttributeConstructor, row);
    return typeName(constructor.table() == Table::MemberRef
                        ? metadata_.token(kMemberRefParent, constructor.row())
                        : Token(Table::TypeDef, metadata_.ownerOf(kTypeMethods, constructor.row())));
}

std::optional<ByteReader> Image::findAttribute(Token parent, TypeName attribute) const {
    for (const std::uint32_t row : metadata_.find(kAttributeParent, parent))
        if (attributeType(row) == attribute) return metadata_.blob(kAttributeValue, row).seek(2);
    return std::nullopt;
}

void Image::checkLimits() const {
    if (metadata_.longestString() > kMaxNameLength)
        metadata_.malformed(fmt::format("a name has over {} bytes", kMaxNameLength));
    const auto checkNesting = [&](Table table, const auto& outerOf) {
        for (std::uint32_t row : metadata_.rows(table))
            for (std::size_t depth = 0; (row = outerOf(row)) != 0;)
                if (++depth > kMaxNesting)
                    metadata_.malformed(fmt::format("types are nested over {} deep, or in a circle", kMaxNesting));
    };
    metadata_.checkSorted(kNestedType, 1);
    metadata_.checkSorted(kAttributeParent, kMaxRowsOfOneOwner);
    for (const Column key : {kInterfaceImplClass, kGenericParamOwner, kConstraintOwner, kSemanticsAssociation})
        metadata_.checkSorted(key, kMaxRowsOfOneOwner);
    for (const Column key : {kConstantParent, kLayoutParent, kFieldLayoutField, kFieldRvaField, kImplMapMember})
        metadata_.checkSorted(key, 1);
    checkNesting(Table::TypeDef, [&](std::uint32_t row) { return enclosingType(row); });
    checkNesting(Table::TypeRef, [&](std::uint32_t row) {
        const Token scope = metadata_.token(kTypeRefScope, row);
        return scope.table() == Table::TypeRef ? scope.row() : 0;
    });
}

std::optional<Bytes> Image::findResource(std::string_view name) const {
    for (const std::uint32_t row : metadata_.rows(Table::ManifestResource)) {
        if (!metadata_.hasString(kResourceName, row, name) || metadata_.token(kResourceImplementation, row)) continue;
        ByteReader reader(pe_.resources(), file_);
        return reader.take(reader.seek(metadata_.number(kResourceOffset, row)).read<std::uint32_t>());
    }
    return std::nullopt;
}

bool Image::isReferenceAssembly() const {
    return findAttribute({Table::Assembly, 1}, {"System.Runtime.CompilerServices", "ReferenceAssemblyAttribute"})
        .has_value();
}

MethodBody Image::methodBody(std::uint32_t address) const {
    ByteReader reader = pe_.at(address);
    MethodBody body;
    const std::uint32_t format = reader.peek() & kBodyFormatMask;
    if (format == kTinyBody) {
        body.code = reader.take(reader.byte() >> 2);
        return body;
    }
    if (format != kFatBody) metadata_.malformed("a method body has no header");

    const std::uint32_t flags = reader.read<std::uint16_t>();
    body.maxStack = reader.read<std::uint16_t>();
    const auto codeSize = reader.read<std::uint32_t>();
    body.locals = Token(reader.read<std::uint32_t>());
    body.zeroesLocals = (flags & kBodyZeroesLocals) != 0;
    body.code = reader.seek(std::size_t{flags >> 12} * 4).take(codeSize);

    for (bool more = (flags & kBodyHasSections) != 0; more;) {
        const auto header = reader.seek(alignUp(reader.position(), 4)).read<std::uint32_t>();
        const bool isFat = (header & kSectionIsFat) != 0;
        const std::uint32_t size = isFat ? header >> 8 : header >> 8 & 0xFF;
        if ((header & kSectionHasClauses) == 0) metadata_.malformed("a method body has a section of an unknown kind");
        for (std::uint32_t count = size / (isFat ? 24 : 12); count > 0; --count)
            body.clauses.push_back(readClause(metadata_, reader, isFat, codeSize));
        more = (header & kSectionHasMore) != 0;
    }
    return body;
}

} // namespace codicil::vm
