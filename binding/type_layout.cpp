// Works out what a declaration leaves open: the scalars of a struct, and the ancestors of a class.
#include "binding/catalog.h"
#include "binding/type_names.h"

#include <fmt/core.h>

#include <algorithm>

namespace codicil::binding {
namespace {

struct NumericsType {
    std::string_view name;
    TypeCode code;
    std::uint32_t count;
};

constexpr NumericsType kNumericsTypes[] = {
    {"System.Numerics.Vector2", TypeCode::Single, 2},    {"System.Numerics.Vector3", TypeCode::Single, 3},
    {"System.Numerics.Vector4", TypeCode::Single, 4},    {"System.Numerics.Quaternion", TypeCode::Single, 4},
    {"System.Numerics.Plane", TypeCode::Single, 4},      {"System.Numerics.Matrix3x2", TypeCode::Single, 6},
    {"System.Numerics.Matrix4x4", TypeCode::Single, 16}, {"System.Numerics.Complex", TypeCode::Double, 2}};

std::size_t roundUp(std::size_t size, std::size_t alignment) { return (size + alignment - 1) / alignment * alignment; }

std::string layOutAlias(TypeDeclaration& type) {
    const auto* known = std::ranges::find(kNumericsTypes, type.name, &NumericsType::name);
    if (known == std::end(kNumericsTypes))
        return "only a vector, matrix, Quaternion, Plane or Complex can have an alias";
    const std::uint32_t width = widthOf(known->code);
    if (type.facts.size != std::size_t{width} * known->count || type.facts.alignment != width)
        return fmt::format("it is {} of {}, but {} has {} bytes, aligned to {}", known->count, keywordOf(known->code),
                           cppNameOf(*type.facts.type), type.facts.size, type.facts.alignment);
    for (std::uint32_t i = 0; i < known->count; ++i) type.leaves.push_back({i * width, known->code});
    return {};
}

/// The fields must lie just where C# would put them. A field that is left out could hold anything, and would also
/// change the registers in which the struct is passed.
std::string layOutStruct(Catalog& catalog, TypeDeclaration& type) {
    std::vector<const Member*> fields;
    for (const Member& member : type.members)
        if (member.kind == MemberKind::Field) fields.push_back(&member);
    std::ranges::stable_sort(fields, {}, &Member::offset);

    std::size_t end = 0, widest = 1, used = 0;
    for (const Member* field : fields) {
        TypeDeclaration* inner = field->type->kind == Kind::Named ? catalog.find(*field->type) : nullptr;
        if (!field->type->isPlain() || (field->type->kind == Kind::Named && !(inner && inner->isStruct())))
            return fmt::format("the field {} must be a scalar, an enum or a declared value struct", field->name);
        const std::size_t alignment = inner ? inner->facts.alignment : field->type->size;
        const auto offset = static_cast<std::uint32_t>(roundUp(end, alignment));
        if (field->offset != offset)
            return fmt::format("the field {} lies at byte {}, not {}; declare each field once, and do not pack them",
                               field->name, field->offset, offset);
        if (inner) {
            settleLayout(catalog, *inner);
            for (const Leaf& leaf : inner->leaves) type.leaves.push_back({offset + leaf.offset, leaf.code});
        } else {
            type.leaves.push_back({offset, field->type->code});
        }
        end = offset + field->type->size;
        widest = std::max(widest, alignment);
        used += field->type->size;
    }
    if (fields.empty() || roundUp(end, widest) != type.facts.size || widest != type.facts.alignment ||
        (used != type.facts.size && type.facts.initializerCount > fields.size()))
        return fmt::format("its fields cover {} of the {} bytes of {}; declare them all", used, type.facts.size,
                           cppNameOf(*type.facts.type));
    return {};
}

std::string linkClass(Catalog& catalog, TypeDeclaration& type) {
    type.ancestors[0] = &type;
    if (!type.baseType) return {};
    TypeDeclaration* base = catalog.find(*type.baseType);
    if (!base || !base->isClass() || base == &type)
        return fmt::format("its base {} is not declared as a class", cppNameOf(*type.baseType));
    settleLayout(catalog, *base);
    if (base->ancestors[Lineage::kMaxDepth - 1]) return fmt::format("it has over {} bases", Lineage::kMaxDepth - 1);
    static_cast<Lineage&>(type) = *base;
    type.depthBytes += sizeof(void*);
    type.ancestors[type.depthBytes / sizeof(void*)] = &type;
    type.fromRoot -= type.baseOffset;
    type.base = base;
    base->derived.push_back(&type);
    return {};
}

} // namespace

void settleLayout(Catalog& catalog, TypeDeclaration& type) {
    if (std::exchange(type.isSettled, true)) return;
    const std::string problem = type.isClass()                     ? linkClass(catalog, type)
                                : type.category == Category::Alias ? layOutAlias(type)
                                : type.category == Category::Value ? layOutStruct(catalog, type)
                                                                   : std::string();
    if (problem.empty()) return;
    type.leaves.clear();
    catalog.problems.push_back(fmt::format("{}: {}", type.name, problem));
}

} // namespace codicil::binding
