#include "vm/debug/copy_plans.h"

#include "vm/debug/enums.h"
#include "vm/debug/generated_code.h"
#include "vm/types/layout.h"
#include "vm/types/names.h"
#include "vm/types/resolve.h"

namespace codicil::vm {
namespace {

using Kind = CopyStep::Kind;

/// These start as zero, and nothing is lost by that: a trace is carried as text, and the rest serve only other threads.
constexpr std::pair<std::string_view, std::string_view> kLeftBehind[] = {
    {"System.Exception", "_stackTrace"},
    {"System.Exception", "_exceptionMethod"},
    {"System.Exception", "_ipForWatsonBuckets"},
    {"System.Exception+DispatchState", "StackTrace"},
    {"System.Exception+DispatchState", "IpForWatsonBuckets"},
    {"System.Threading.LowLevelLock", "_monitor"},
    {"System.Threading.TimerQueue", "s_timerEvent"},
};

bool isLeftBehind(const Field* field) {
    return field->owner->module->isFramework && std::ranges::any_of(kLeftBehind, [&](const auto& known) {
               return known.second == field->name && known.first == definitionNameOf(field->owner);
           });
}

bool isWeakHandle(const Field* field) {
    return field->name == "_taggedHandle" && field->owner->module->isFramework &&
           definitionNameOf(field->owner).starts_with("System.WeakReference");
}

/// Whether the class library has chosen the field's type, rather than left it to a generic argument.
bool isTypedByLibrary(Field* field) {
    return field->owner->module->isFramework &&
           !typeOf(&layOut(field->owner->definition)->fields[field - field->owner->fields.data()])->isParameter();
}

std::vector<Field*> instanceFieldsOf(Type* type) {
    std::vector<Field*> fields;
    for (; type; type = parentOf(type))
        for (Field& field : layOut(type)->fields)
            if (!field.isStatic()) fields.push_back(&field);
    return fields;
}

} // namespace

bool holdsNativeAddress(Field* field) {
    const Type* type = typeOf(field);
    const bool isAddress =
        !type->hasMethodTable() || (type->kind == TypeKind::Primitive &&
                                    (type->elementType == ElementType::I || type->elementType == ElementType::U));
    return isAddress && isTypedByLibrary(field) && !isWeakHandle(field) && !isLeftBehind(field);
}

std::optional<std::uint64_t> EnumChange::apply(std::uint64_t bits) const {
    if (const auto named = members.find(bits); named != members.end()) return named->second;
    std::uint64_t flags = 0;
    for (std::uint64_t left = bits; left != 0; left &= left - 1) {
        const auto flag = members.find(left & (0 - left));
        if (flag == members.end()) return bits;
        if (!flag->second) return std::nullopt;
        flags |= *flag->second;
    }
    return flags;
}

const EnumChange* CopyPlanner::changeOf(Type* type) {
    if (type->module->isFramework) return nullptr;
    const auto [entry, isNew] = enums_.try_emplace(type);
    if (isNew) {
        Type* now = counterparts_.of(type);
        std::unordered_map<std::string_view, std::uint64_t> numbers;
        for (const auto& [name, bits] : membersOfEnum(now)) numbers[name] = bits;
        EnumChange change{type, {}};
        bool differs = layOut(type)->elementType != now->elementType;
        for (const auto& [name, bits] : membersOfEnum(type)) {
            std::optional<std::uint64_t>& number = change.members[bits];
            if (const auto found = numbers.find(name); !number && found != numbers.end()) number = found->second;
            differs |= number != bits;
        }
        if (differs) entry->second = std::move(change);
    }
    return entry->second ? &*entry->second : nullptr;
}

CopyPlan CopyPlanner::forObject(Type* type) {
    CopyPlan plan;
    if (type->isArray()) addValue(plan, type->element, {Kind::Bytes, 0, 0});
    else if (type->isValueType()) addValue(plan, type, {Kind::Bytes, kObjectHeaderSize, kObjectHeaderSize});
    else addFields(plan, type, 0, 0);
    for (Field* field : type->kind == TypeKind::Class ? instanceFieldsOf(type) : std::vector<Field*>())
        if (holdsNativeAddress(field)) plan.nativeFields.push_back(field->offset);
    return plan;
}

CopyPlan CopyPlanner::forStatic(Field* from, Field* to) {
    CopyPlan plan;
    addField(plan, from, to, 0, 0);
    return plan;
}

void CopyPlanner::addFields(CopyPlan& plan, Type* type, std::uint32_t from, std::uint32_t to) {
    std::vector<Field*> unmatched = instanceFieldsOf(counterparts_.of(type));
    const auto take = [&](Field* old, const auto& isOwner) -> Field* {
        typesOf(type).charge(unmatched.size() / 8);
        const auto found = std::ranges::find_if(
            unmatched, [&](const Field* field) { return field && field->name == old->name && isOwner(field->owner); });
        return found == unmatched.end() ? nullptr : std::exchange(*found, nullptr);
    };
    std::vector<std::pair<Field*, Field*>> pairs;
    for (Field* old : instanceFieldsOf(type))
        pairs.emplace_back(old, take(old, [&](Type* owner) { return owner == counterparts_.of(old->owner); }));
    for (auto& pair : pairs) {
        // It may have moved to a base or a subclass, but not into or out of the keeping of trusted code.
        const Module& module = *pair.first->owner->module;
        const auto isPeer = [&](Type* owner) {
            return !owner->module->isFramework && owner->module->isTrusted == module.isTrusted;
        };
        if (!pair.second && !module.isFramework) pair.second = take(pair.first, isPeer);
        addField(plan, pair.first, pair.second, from + pair.first->offset, pair.second ? to + pair.second->offset : 0);
    }
    std::ranges::copy_if(unmatched, std::back_inserter(plan.added), [](const Field* field) { return field; });
}

void CopyPlanner::addField(CopyPlan& plan, Field* old, Field* now, std::uint32_t from, std::uint32_t to) {
    Type* type = typeOf(old);
    CopyStep step{Kind::Removed, from, to, valueSizeOf(type), old};
    if (isLeftBehind(old) || holdsNativeAddress(old) || (!now && isGenerated(old->owner))) return;
    if (!now) return plan.steps.push_back(step);
    step.isLibrarys = isTypedByLibrary(old);
    if (isWeakHandle(old)) {
        step.kind = Kind::WeakHandle;
    } else if (type->isReference() && typeOf(now)->isReference()) {
        // Whether it fits depends on the object, whatever has become of the field's type.
        step.kind = Kind::Reference;
        step.type = typeOf(now);
    } else if (counterparts_.of(type) == typeOf(now)) {
        return addValue(plan, type, step);
    } else {
        step.kind = Kind::Retyped;
    }
    plan.steps.push_back(step);
}

void CopyPlanner::addValue(CopyPlan& plan, Type* type, CopyStep place) {
    checkNativeStack();
    typesOf(type).charge(1);
    if (type->kind == TypeKind::Struct) return addStruct(plan, type, place);
    place.type = counterparts_.of(type);
    place.size = valueSizeOf(place.type);
    place.change = type->kind == TypeKind::Enum ? changeOf(type) : nullptr;
    place.end = plan.steps.size() + 1;
    place.kind = type->isReference()    ? Kind::Reference
                 : !type->isValueType() ? Kind::Native
                 : place.change         ? Kind::Enum
                                        : Kind::Bytes;
    plan.steps.push_back(place);
}

void CopyPlanner::addStruct(CopyPlan& plan, Type* type, const CopyStep& place) {
    Type* now = layOut(counterparts_.of(type));
    // Only a finished async method gets this far with changed code.
    if (isStateMachine(type) && !counterparts_.isUnchanged(type)) return;
    const std::size_t first = plan.steps.size(), addedBefore = plan.added.size();
    const std::vector<Field*> fields = instanceFieldsOf(type);
    for (Field* field : fields)
        if (holdsNativeAddress(field))
            plan.steps.push_back({Kind::Native, place.from + field->offset, 0, sizeof(void*), place.field});
    const std::size_t guardsEnd = plan.steps.size();

    const std::uint32_t oldLength = std::max(inlineArrayLengthOf(type), 1U);
    const std::uint32_t newLength = std::max(inlineArrayLengthOf(now), 1U);
    const std::uint32_t oldStride = layOut(type)->dataSize / oldLength, newStride = now->dataSize / newLength;
    const auto isUnmoved = [&](const CopyStep& step) {
        return step.kind == Kind::Bytes && step.from - place.from == step.to - place.to;
    };
    addFields(plan, type, place.from, place.to);
    // One copy also takes what lies beyond the fields, as in a fixed buffer.
    if (type->dataSize == now->dataSize && oldLength == newLength && plan.added.size() == addedBefore &&
        now->referenceOffsets.empty() && plan.steps.size() - first >= fields.size() &&
        std::all_of(plan.steps.begin() + static_cast<std::ptrdiff_t>(first), plan.steps.end(), isUnmoved)) {
        plan.steps.erase(plan.steps.begin() + static_cast<std::ptrdiff_t>(first), plan.steps.end());
        return plan.steps.push_back({Kind::Bytes, place.from, place.to, now->dataSize});
    }
    for (std::uint32_t i = 1; i < std::min(oldLength, newLength); ++i)
        addFields(plan, type, place.from + i * oldStride, place.to + i * newStride);
    if (oldLength > newLength)
        plan.steps.push_back(
            {Kind::Retyped, place.from + newLength * oldStride, 0, (oldLength - newLength) * oldStride, place.field});
    for (std::size_t i = first; i < guardsEnd; ++i) plan.steps[i].end = plan.steps.size();
}

} // namespace codicil::vm
