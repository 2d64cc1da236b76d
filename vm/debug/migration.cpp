#include "vm/debug/migration.h"

#include "vm/corelib/core_library.h"
#include "vm/corelib/managed.h"
#include "vm/debug/enums.h"
#include "vm/debug/generated_code.h"
#include "vm/runtime/stack_trace.h"

namespace codicil::vm {
namespace {

constexpr std::string_view kHoldsAddress = "it holds a native address or handle";

/// Their objects keep tokens, addresses or accessors that are right only for the old code.
constexpr std::string_view kBoundToOldCode[] = {
    "System.Reflection.MemberInfo",
    "System.Reflection.Module",
    "System.Reflection.Assembly",
    "System.Reflection.ParameterInfo",
    "System.Reflection.CustomAttributeData",
    "System.Reflection.MethodBody",
    "System.RuntimeType+RuntimeTypeCache",
    "System.Diagnostics.StackFrameHelper",
    "System.Text.Json.JsonSerializerOptions",
    "System.Text.Json.Serialization.Metadata.JsonTypeInfo",
};

bool derivesFromAny(Type* type, std::span<const std::string_view> names) {
    for (; type; type = parentOf(type))
        if (type->module->isFramework && std::ranges::count(names, definitionNameOf(type)) != 0) return true;
    return false;
}

/// The nearest base that relies on its constructor having run, and that the class has no say in.
Type* guardedBaseOf(Type* type) {
    Type* base = type;
    while (!base->module->isFramework && (type->module->isTrusted || !base->module->isTrusted)) base = parentOf(base);
    return base;
}

bool isZero(const std::byte* bytes, std::size_t size) {
    return std::all_of(bytes, bytes + size, [](std::byte byte) { return byte == std::byte{0}; });
}

} // namespace

Migration::Migration(Domain& from, Domain& to) : counterparts(to.types), from_(from), to_(to), planner_(counterparts) {
    constexpr std::size_t kTypicalObjectSize = 48;
    copies_.reserve(from.heap.objectBytes() / kTypicalObjectSize);
    // It may have to be made, and nothing else here allocates in the old domain.
    corelib::libraryOf(from).pump.currentThread();
    indexStatics();
}

Migration::~Migration() {
    for (Handle* keeper : keepers_) to_.heap.freeHandle(keeper);
}

Migration::Recipe Migration::makeRecipe(Type* type) {
    using Kind = Recipe::Kind;
    TypeSystem& types = from_.types;
    Recipe recipe{.type = counterparts.of(type)};
    const bool isClass = type->kind == TypeKind::Class;
    if (type->elementType == ElementType::String) recipe.kind = Kind::String;
    else if (type->isArray()) recipe.kind = Kind::Array;
    else if (isClass && isDelegate(type)) recipe.kind = Kind::Delegate;
    else if (type == types.core("System.RuntimeType")) recipe.kind = Kind::Type;
    else if (type == types.core("System.Threading.Thread")) recipe.kind = Kind::Thread;
    else if (isClass && isAssignable(type, types.core("System.Exception"))) recipe.kind = Kind::Exception;
    else if (isStateMachine(type)) recipe.kind = Kind::Machine;
    else if (type->module->isFramework && simpleNameOf(type).ends_with("StateMachineBox`1"))
        recipe.kind = Kind::TaskBox;

    const auto refuse = [&](std::string_view reason) { return recipe.refusal = reason, recipe; };
    if (!recipe.type) return refuse("the type no longer exists in that form");
    complete(recipe.type);
    if (isClass && (recipe.type->flags & flag::kTypeAbstract) != 0) return refuse("the class is now abstract");
    if (isClass && counterparts.of(guardedBaseOf(type)) != guardedBaseOf(recipe.type))
        return refuse("the class now has another base in the class library or in trusted code");
    if (recipe.kind == Kind::String || recipe.kind == Kind::Delegate || recipe.kind == Kind::Type) return recipe;
    if (isClass && derivesFromAny(type, kBoundToOldCode)) return refuse("it describes the old code");

    recipe.table = isClass ? hashTableIn(type, planner_) : HashTable();
    if (recipe.table.kind == HashTable::Kind::Sealed && !recipe.table.hasStableKeys)
        return refuse("its keys may have new hashes, and it cannot be rehashed");
    recipe.plan = planner_.forObject(type);
    for (const Field* field : recipe.plan.added) {
        if (!isGenerated(field->owner)) newFields.insert(nameOf(field));
        else if (!isHoistedLocal(field->name)) return refuse("it now captures a variable that it did not");
    }
    return recipe;
}

const Migration::Recipe& Migration::recipeFor(Type* type) {
    const auto found = recipes_.find(type);
    return found != recipes_.end() ? found->second : recipes_.emplace(type, makeRecipe(type)).first->second;
}

Object* Migration::keep(Object* object) {
    constexpr std::size_t kKeeperLength = 1000;
    if (freeKeeperSlots_.empty()) {
        Object* keeper = corelib::newVector(to_, to_.types.primitive(ElementType::Object), kKeeperLength);
        keepers_.push_back(to_.heap.newHandle(Handle::Kind::Strong, keeper));
        freeKeeperSlots_ = elementsOf<Object*>(keeper);
    }
    to_.heap.store(freeKeeperSlots_.data(), object);
    freeKeeperSlots_ = freeKeeperSlots_.subspan(1);
    return object;
}

Object* Migration::copyOf(Object* old) const {
    const auto found = copies_.find(old);
    return found == copies_.end() ? nullptr : found->second;
}

Object* Migration::carry(Object* old) {
    if (!old) return nullptr;
    const auto [entry, isNew] = copies_.try_emplace(old);
    Object*& copy = entry->second;
    if (isNew) copy = keep(makeCopy(old));
    return copy;
}

Object* Migration::makeCopy(Object* old) {
    using Kind = Recipe::Kind;
    const Recipe& recipe = recipeFor(old->type);
    if (recipe.kind == Kind::String) {
        Object* string = newString(to_, textOf(old));
        return from_.environment->findInterned(textOf(old)) == old ? to_.environment->intern(string) : string;
    }
    if (recipe.kind == Kind::Type) {
        Type* type = corelib::typeIn(old);
        if (!counterparts.of(type)) losses.add(type, "a Type object refers to it, and it no longer exists");
        return corelib::objectOf(to_, counterparts.of(type));
    }
    if (recipe.kind == Kind::Thread && old == corelib::libraryOf(from_).pump.currentThread())
        return corelib::libraryOf(to_).pump.currentThread();
    if (Object* singleton = adoptSingleton(old)) return singleton;
    if (recipe.kind == Kind::Machine) return copyStateMachine(old, recipe);
    if (recipe.kind == Kind::TaskBox) return copyTaskBox(old, recipe);
    if (recipe.kind == Kind::Delegate && recipe.refusal.empty()) return copyDelegate(old, recipe.type);
    return allocateCopy(old, recipe);
}

Object* Migration::allocateCopy(Object* old, const Recipe& recipe) {
    const bool holdsAddress = std::ranges::any_of(
        recipe.plan.nativeFields, [&](std::uint32_t offset) { return readAs<void*>(old->bytes() + offset); });
    if (holdsAddress || !recipe.refusal.empty()) {
        losses.add(old->type, holdsAddress ? kHoldsAddress : recipe.refusal);
        return nullptr;
    }
    Object* copy = recipe.kind == Recipe::Kind::Array ? to_.heap.allocateArray(recipe.type, lengthOf(old))
                                                      : to_.heap.allocate(recipe.type);
    if (recipe.type->hasFinalizer() && old->type->hasFinalizer() && !from_.heap.willFinalize(old))
        to_.heap.suppressFinalizer(copy);
    unfilled_.push_back({old, copy, &recipe});
    if (recipe.table.kind != HashTable::Kind::None && recipe.table.kind != HashTable::Kind::Sealed)
        tables_.push_back(unfilled_.back());
    return copy;
}

void Migration::fill(const Copy& copy) {
    const auto [from, to, recipe] = copy;
    const std::vector<CopyStep>& steps = recipe->plan.steps;
    if (recipe->kind != Recipe::Kind::Array) {
        run(recipe->plan, from->bytes(), to->bytes(), from->type);
        if (recipe->kind != Recipe::Kind::Exception || traceOf(from).empty()) return;
        Object** earlier = reinterpret_cast<Object**>(
            to->bytes() + requireField(to_.types.core("System.Exception"), "_remoteStackTraceString")->offset);
        return to_.heap.store(earlier, stringFromUtf8(to_, utf8Of(*earlier) + formatTrace(traceOf(from)) + '\n'));
    }
    const std::size_t start = to->type->baseSize, oldSize = from->type->elementSize, newSize = to->type->elementSize;
    std::memcpy(boundsOf(to), boundsOf(from), start - kArrayDataOffset);
    if (steps.size() == 1 && steps[0].kind == CopyStep::Kind::Bytes && steps[0].size == oldSize && oldSize == newSize)
        return void(std::memcpy(to->bytes() + start, from->bytes() + start, lengthOf(from) * oldSize));
    for (std::size_t i = 0; i < lengthOf(from); ++i)
        run(recipe->plan, from->bytes() + start + i * oldSize, to->bytes() + start + i * newSize, from->type);
}

void Migration::lose(const CopyStep& step, Type* holder, std::string_view reason) {
    if (step.field) losses.add(step.field, reason);
    else losses.add(holder, reason);
}

Object* Migration::carryInto(const CopyStep& step, Object* old, Type* holder) {
    Object* copy = carry(old);
    // A field of the script's may be null. A list of callbacks, or the class library, does not expect that.
    if (!copy && isDelegate(old->type) && (!step.field || step.field->owner->module->isFramework))
        copy = inertDelegate(old->type);
    if (!copy) return nullptr;
    const bool fits = copy->type == step.type || isInstanceOf(to_, copy, step.type);
    // The library casts some of what it keeps as an object or an interface without a check.
    const bool isVague = step.type->elementType == ElementType::Object || step.type->isInterface();
    const bool isTrustedBlindly = step.isLibrarys && isVague && copy->type == counterparts.of(old->type);
    if (fits && (!isTrustedBlindly || counterparts.keepsSupertypes(old->type))) return copy;
    lose(step, holder, "its value no longer fits its type");
    return nullptr;
}

bool Migration::run(const CopyPlan& plan, const std::byte* from, std::byte* to, Type* holder) {
    using Kind = CopyStep::Kind;
    bool isWhole = true;
    for (std::size_t next = 0; next < plan.steps.size();) {
        const CopyStep& step = plan.steps[next++];
        const std::byte* source = from + step.from;
        switch (step.kind) {
        case Kind::Bytes: std::memcpy(to + step.to, source, step.size); break;
        case Kind::Reference:
            if (auto* old = readAs<Object*>(source)) {
                Object* copy = carryInto(step, old, holder);
                to_.heap.store(to + step.to, copy);
                isWhole &= copy != nullptr;
            }
            break;
        case Kind::Enum: {
            const std::uint64_t bits = readEnum(step.change->type, source);
            const std::optional<std::uint64_t> renumbered = step.change->apply(bits);
            const std::uint64_t kept = renumbered.value_or(bits);
            std::memcpy(to + step.to, &kept, std::min<std::size_t>(step.size, sizeof(kept)));
            if (!renumbered || readEnum(step.type, to + step.to) != kept)
                losses.add(step.change->type,
                           "a value is no longer one of its members, and keeps its number if it can");
            break;
        }
        case Kind::WeakHandle: {
            // The lowest bit says whether it tracks resurrection.
            auto bits = readAs<std::uintptr_t>(source);
            if (const auto* old = reinterpret_cast<const Handle*>(bits & ~std::uintptr_t{1})) {
                weakHandles_.emplace_back(old->target, to_.heap.newHandle(old->kind, nullptr));
                bits = reinterpret_cast<std::uintptr_t>(weakHandles_.back().second) | (bits & 1);
            }
            writeAs(to + step.to, bits);
            break;
        }
        case Kind::Native:
        case Kind::Removed:
        case Kind::Retyped:
            if (isZero(source, step.size)) break;
            lose(step, holder,
                 step.kind == Kind::Native    ? kHoldsAddress
                 : step.kind == Kind::Removed ? "the field no longer exists"
                                              : "the field has another type");
            isWhole = false;
            next = std::max(next, step.end);
            break;
        }
    }
    return isWhole;
}

void Migration::copyAll() {
    carryLibraryState();
    for (Type* owner : staticOwners_)
        if (!owner->module->isFramework) stageStatics(owner);
    while (!unfilled_.empty() || !unadopted_.empty()) {
        for (const Copy& copy : std::exchange(unfilled_, {})) fill(copy);
        for (Type* owner : std::exchange(unadopted_, {})) adoptLibraryStatics(owner);
    }
    for (const auto& [target, handle] : weakHandles_)
        if (copyOf(target) && counterparts.keepsSupertypes(target->type)) handle->target = copyOf(target);
}

void Migration::finish() {
    // Ample for an honest GetHashCode of each object, on top of what one call may take.
    constexpr std::uint64_t kFuelPerObject = 1000;
    Budget::Limits limits = to_.options.budget;
    if (limits.fuel) *limits.fuel += std::min(kFuelPerObject * objectCount(), ~*limits.fuel);
    if (limits.nanoseconds)
        *limits.nanoseconds += std::min<std::int64_t>(5'000'000'000, INT64_MAX - *limits.nanoseconds);
    to_.countdown = to_.budget.start(limits);

    installStatics();
    // A key may hash a table of its own, which was found after the one that the key is in.
    for (auto table = tables_.rbegin(); table != tables_.rend(); ++table)
        rehash(to_, table->to, counterparts.of(table->recipe->table.type), table->recipe->table);
}

} // namespace codicil::vm
