// The statics of scripts are all carried. Those of the class library start afresh, as most are caches, except where the
// carried objects rely on them: the timers and queued work, the seeds of hashes, and each class that has a carried
// object in a static, since the library compares many such objects by identity.
#include "vm/debug/migration.h"

#include "vm/corelib/core_library.h"
#include "vm/corelib/managed.h"
#include "vm/debug/generated_code.h"

namespace codicil::vm {
namespace {

constexpr std::string_view kSeeds[] = {"System.Marvin", "System.HashCode"};

constexpr std::string_view kAlwaysCarried[] = {
    "System.AppContext",
    "System.Environment",
    "System.Globalization.CultureInfo",
    "System.Threading.Tasks.Task",
    "System.Threading.ThreadPool",
    "System.Threading.ThreadPoolWorkQueue",
    "System.Threading.ThreadPoolWorkQueue+WorkStealingQueueList",
    "System.Threading.ThreadPoolWorkQueueThreadLocals",
    "System.Threading.TimerQueue",
};

/// Their one object depends on what the type argument implements, or is a cache.
constexpr std::string_view kMadeAfresh[] = {"System.Collections.Generic.EqualityComparer`1",
                                            "System.Collections.Generic.Comparer`1", "System.Buffers.ArrayPool`1"};

bool isAmong(std::span<const std::string_view> names, const Type* type) {
    return type->module->isFramework && std::ranges::count(names, definitionNameOf(type)) != 0;
}

bool hasBeenInitialized(Type* type) { return type->initState == InitState::Done || !findMethod(type, ".cctor"); }

Field* staticNamed(Type* owner, std::string_view name) {
    for (Field& field : owner ? layOut(owner)->fields : std::span<Field>())
        if (field.name == name && field.isStatic() && (field.flags & (flag::kFieldLiteral | flag::kFieldHasRva)) == 0)
            return &field;
    return nullptr;
}

/// Its value is whatever the static constructor says, so an edit there should show.
bool isInEffectConstant(Field* field) {
    return (field->flags & flag::kFieldInitOnly) != 0 &&
           (typeOf(field)->elementType == ElementType::String || !holdsReferences(typeOf(field)));
}

} // namespace

void Migration::indexStatics() {
    const auto fieldsOf = [&](Type* owner) -> std::vector<Field*>& {
        if (!staticsByOwner_.contains(owner)) staticOwners_.push_back(owner);
        return staticsByOwner_[owner];
    };
    for (Field* field : from_.environment->statics) {
        if (!hasBeenInitialized(field->owner)) continue;
        fieldsOf(field->owner).push_back(field);
        if (field->owner->module->isFramework && typeOf(field)->isReference())
            singletons_.emplace(readAs<Object*>(field->staticAddress), field);
    }
    // A static constructor may have run for its effects alone.
    for (const auto& module : from_.types.modules())
        for (Type* type : module->isFramework ? std::span<Type*>() : module->definitions)
            if (type && type->initState == InitState::Done) fieldsOf(type);
    // Before any code can run in the new domain.
    for (Type* owner : staticOwners_)
        if (isAmong(kSeeds, owner)) adoptLibraryStatics(owner);
}

Object* Migration::adoptSingleton(Object* old) {
    const auto found = singletons_.find(old);
    if (found == singletons_.end()) return nullptr;
    const Field* field = found->second;
    Type* owner = counterparts.of(field->owner);
    if (owner && isAmong(kMadeAfresh, owner)) {
        initializeType(to_, owner);
        return readAs<Object*>(to_.environment->staticAddress(requireField(owner, field->name)));
    }
    unadopted_.push_back(field->owner);
    return nullptr;
}

void Migration::adoptLibraryStatics(Type* owner) {
    const std::vector<Field*>& fields = staticsByOwner_[owner];
    Type* now = counterparts.of(owner);
    const auto holdsAddress = [](Field* field) {
        return holdsNativeAddress(field) && readAs<void*>(field->staticAddress);
    };
    if (!adopted_.insert(owner).second || !now || std::ranges::any_of(fields, holdsAddress)) return;
    for (Field* old : fields) {
        Field* field = requireField(now, old->name);
        run(planner_.forStatic(old, field), old->staticAddress, to_.environment->staticAddress(field), owner);
    }
    now->initState = InitState::Done;
}

void Migration::carryLibraryState() {
    corelib::CoreLibrary &old = corelib::libraryOf(from_), &now = corelib::libraryOf(to_);
    for (Type* owner : staticOwners_)
        if (isAmong(kAlwaysCarried, owner)) adoptLibraryStatics(owner);
    now.pump.takeOver(old.pump, carry(old.pump.timerQueue()));
    for (const std::string_view context : {"_executionContext", "_synchronizationContext"}) {
        Field* field = requireField(old.pump.currentThread()->type, context);
        Field* copy = requireField(now.pump.currentThread()->type, context);
        run(planner_.forStatic(field, copy), old.pump.currentThread()->bytes() + field->offset,
            now.pump.currentThread()->bytes() + copy->offset, field->owner);
    }
    now.randomBytesDrawn += old.randomBytesDrawn;
    now.isNumberFormatCustomized = old.isNumberFormatCustomized;
    now.environment = old.environment;
    if (old.isConsoleCustomized) losses.add("System.Console", "its writers and encodings are the defaults again");
    to_.exitCode = from_.exitCode;
    if (from_.entryModule) to_.entryModule = counterparts.of(*from_.entryModule);
}

void Migration::stageStatics(Type* owner) {
    Type* now = counterparts.of(owner);
    const bool isEdited = now && fingerprintOf(findMethod(owner, ".cctor")) != fingerprintOf(findMethod(now, ".cctor"));
    StagedClass staged{now, isEdited, {}};
    for (Field* old : staticsByOwner_[owner]) {
        // The compiler's own statics are caches, but for the object that lambdas without captures have as their target.
        if (isGenerated(owner) && (old->name != "<>9" || !now)) continue;
        Field* field = staticNamed(now, old->name);
        if (field && isEdited && isInEffectConstant(field)) continue;
        Object* value = field ? keep(corelib::newVector(to_, typeOf(field), 1)) : nullptr;
        const CopyPlan plan = planner_.forStatic(old, field);
        for (const Field* added : plan.added) newFields.insert(nameOf(added));
        const bool isWhole = run(plan, old->staticAddress, value ? value->bytes() + kArrayDataOffset : nullptr, owner);
        // What is lost outright is best replaced by what the new code would start with.
        const bool isLost = plan.steps.size() == 1 && (!isWhole || plan.steps[0].kind == CopyStep::Kind::Retyped);
        if (field && !isLost) staged.statics.push_back({field, value});
        staged.needsConstructor |= field && isLost;
    }
    if (now) staged_.push_back(std::move(staged));
}

/// Constructors run as in a fresh domain, and what they do to other statics is then overwritten. So a class that adds
/// itself to a registry is not there twice.
void Migration::installStatics() {
    for (const StagedClass& staged : staged_)
        if (staged.needsConstructor) initializeType(to_, staged.type);
    for (const StagedClass& staged : staged_) {
        for (const auto& [field, value] : staged.statics)
            to_.heap.copyValue(to_.environment->staticAddress(field), value->bytes() + kArrayDataOffset,
                               layOut(typeOf(field)));
        staged.type->initState = InitState::Done;
    }
    // Code may have folded the values that have just been replaced.
    forgetCode(to_.types, *to_.environment);
}

} // namespace codicil::vm
