#include "vm/debug/counterparts.h"

#include "vm/debug/generated_code.h"
#include "vm/types/casts.h"
#include "vm/types/layout.h"
#include "vm/types/names.h"
#include "vm/types/resolve.h"
#include "vm/verify/sandbox.h"

namespace codicil::vm {
namespace {

/// What cannot be loaded has no counterpart.
template <class Record, class Find>
Record* remember(std::unordered_map<const void*, void*>& known, const Record* key, const Find& find) {
    if (const auto found = known.find(key); found != known.end()) return static_cast<Record*>(found->second);
    checkNativeStack();
    Record* result = nullptr;
    try {
        result = find();
    } catch (const Failure& failure) {
        if (!failure.isPermanent()) throw;
    }
    known[key] = result;
    return result;
}

std::vector<Type*> typesWithStem(Module& module, std::uint32_t enclosing, const std::string& stem) {
    std::vector<Type*> types;
    module.types.charge(module.metadata.rowCount(Table::TypeDef));
    for (const std::uint32_t row : module.metadata.rows(Table::TypeDef)) {
        if (!isGenerated(module.metadata.string(column::kTypeName, row)) ||
            module.image->enclosingType(row) != enclosing)
            continue;
        if (Type* type = module.types.definition(module, row); stemOf(type) == stem) types.push_back(type);
    }
    return types;
}

std::vector<Method*> methodsLike(Type* owner, const Method* model) {
    std::vector<Method*> methods;
    typesOf(owner).charge(methodRows(owner).size());
    for (const std::uint32_t row : methodRows(owner)) {
        Method* method = typesOf(owner).method(owner, row);
        if (isGenerated(model->name) ? stemOf(method) == stemOf(model) : method->name == model->name)
            methods.push_back(method);
    }
    return methods;
}

} // namespace

Module* Counterparts::of(const Module& module) {
    if (module.isFramework) return to_.findAssembly(module.image->name());
    for (const auto& candidate : to_.modules())
        if (!candidate->isFramework && candidate->image->name() == module.image->name()) return candidate.get();
    return nullptr;
}

Type* Counterparts::of(Type* type) {
    return remember(found_, type, [&] { return findType(type); });
}

Method* Counterparts::of(Method* method) {
    return remember(found_, method, [&] { return findMethod(method); });
}

template <class Record>
std::uint64_t Counterparts::fingerprint(Record* record) {
    const auto found = fingerprints_.find(record);
    return found != fingerprints_.end() ? found->second : fingerprints_[record] = fingerprintOf(record);
}

/// Goes by the code if that is unchanged, and else by place, if the method has as many of them as it had.
template <class Record>
Record* Counterparts::pickRenumbered(Record* old, const std::vector<Record*>& olds, const std::vector<Record*>& news) {
    const auto twinsOf = [&](Record* record, std::vector<Record*> among) {
        std::erase_if(among, [&](Record* other) { return fingerprint(other) != fingerprint(record); });
        return among;
    };
    const auto atSamePlace = [&](const std::vector<Record*>& before, const std::vector<Record*>& after) {
        const auto place = std::ranges::find(before, old);
        return before.size() == after.size() && place != before.end() ? after[place - before.begin()] : nullptr;
    };
    if (const std::vector<Record*> twins = twinsOf(old, news); !twins.empty()) {
        Record* twin = atSamePlace(twinsOf(old, olds), twins);
        return twin ? twin : twins.front();
    }
    Record* placed = atSamePlace(olds, news);
    return placed && twinsOf(placed, olds).empty() ? placed : nullptr;
}

bool Counterparts::findAll(TypeList types, std::vector<Type*>& found) {
    return std::ranges::all_of(types, [&](Type* type) { return found.emplace_back(of(type)) != nullptr; });
}

Type* Counterparts::findType(Type* type) {
    if (type->isParameter()) return nullptr;
    std::vector<Type*> arguments;
    if (type->kind == TypeKind::FunctionPointer)
        return findAll(type->arguments, arguments) ? to_.functionPointer(arguments) : nullptr;
    if (!type->isDeclared()) {
        Type* element = of(type->element);
        return !element                          ? nullptr
               : type->kind == TypeKind::SzArray ? to_.arrayOf(element)
               : type->kind == TypeKind::MdArray ? to_.arrayOf(element, type->rank)
               : type->kind == TypeKind::Pointer ? to_.pointerTo(element)
                                                 : to_.byRefTo(element);
    }
    if (type == type->definition) {
        Type* found = findDefinition(type);
        if (!found || type->module->isFramework) return found;
        if (found->kind != type->kind || found->arguments.size() != type->arguments.size()) return nullptr;
        if (!type->isValueType()) return found;
        // A fixed buffer has one field however long it is.
        const bool isResized = layOut(found)->dataSize != layOut(type)->dataSize;
        const bool isOtherBuffer = isResized && simpleNameOf(type).ends_with("e__FixedBuffer");
        return found->isByRefLike == type->isByRefLike && !isOtherBuffer ? found : nullptr;
    }
    Type* definition = of(type->definition);
    if (!definition || !findAll(type->arguments, arguments)) return nullptr;
    Type* found = to_.instantiate(definition, arguments);
    Sandbox::checkInstantiation(found);
    return found;
}

Type* Counterparts::findDefinition(Type* definition) {
    Module& from = *definition->module;
    Module* module = of(from);
    if (module && module->image == from.image) return to_.definition(*module, definition->row);

    const std::uint32_t oldEnclosing = from.image->enclosingType(definition->row);
    Type* enclosing = oldEnclosing == 0 ? nullptr : of(from.types.definition(from, oldEnclosing));
    if (oldEnclosing != 0 && !enclosing) return nullptr;
    if (enclosing) module = enclosing->module;
    if (isGenerated(definition)) {
        if (!module) return nullptr;
        const std::string stem = stemOf(definition);
        return pickRenumbered(definition, typesWithStem(from, oldEnclosing, stem),
                              typesWithStem(*module, enclosing ? enclosing->row : 0, stem));
    }

    const TypeName name = from.image->typeName({Table::TypeDef, definition->row});
    const auto findIn = [&](Module& candidate) -> Type* {
        // Not through a forwarder, which could lead to the private fields of a trusted type.
        const Token token = candidate.image->findType(name, enclosing ? enclosing->row : 0);
        return token && token.table() == Table::TypeDef ? to_.definition(candidate, token.row()) : nullptr;
    };
    Type* found = module ? findIn(*module) : nullptr;
    // It may have moved to another assembly.
    for (std::size_t i = 0; !found && !enclosing && i < to_.modules().size(); ++i)
        if (Module& other = *to_.modules()[i]; !other.isFramework && other.isTrusted == from.isTrusted)
            found = findIn(other);
    return found;
}

Method* Counterparts::findMethod(Method* method) {
    if (method->kind != MethodKind::Declared) {
        Method* target = method->target ? of(method->target) : nullptr;
        return target ? to_.stub(method->kind, target) : nullptr;
    }
    Type* owner = of(method->owner);
    if (!owner) return nullptr;
    if (owner->module->image == method->owner->module->image)
        return instantiateLike(method, to_.method(owner, method->row));
    const std::vector<Method*> candidates = methodsLike(owner, method);
    if (isGenerated(method->name)) {
        Method* picked = pickRenumbered(method->definition, methodsLike(method->owner, method), candidates);
        return picked ? instantiateLike(method, picked) : nullptr;
    }
    for (Method* candidate : candidates)
        if (Method* found = instantiateLike(method, candidate)) return found;
    return nullptr;
}

Method* Counterparts::instantiateLike(Method* old, Method* candidate) {
    std::vector<Type*> arguments;
    if (candidate->arguments.size() != old->arguments.size() || !findAll(old->arguments, arguments)) return nullptr;
    candidate = to_.instantiate(candidate, arguments);
    const Signature &before = signatureOf(old), &after = signatureOf(candidate);
    if (before.hasThis != after.hasThis || of(before.result) != after.result ||
        !std::ranges::equal(before.parameters, after.parameters, {}, [&](Type* type) { return of(type); }))
        return nullptr;
    Sandbox::checkInstantiation(candidate);
    return candidate;
}

bool Counterparts::keepsSupertypes(Type* type) {
    if (const auto known = keepsSupertypes_.find(type); known != keepsSupertypes_.end()) return known->second;
    Type* now = of(type);
    const auto isKept = [&](Type* super) { return !of(super) || isAssignable(now, of(super)); };
    // Variance makes a type's supertypes depend on those of its arguments.
    const auto keeps = [&](Type* part) { return keepsSupertypes(part); };
    bool result = now && (type->element ? keeps(type->element) : std::ranges::all_of(type->arguments, keeps));
    if (result && type->isDeclared()) {
        result = std::ranges::all_of(interfacesOf(type), isKept);
        for (Type* base = parentOf(type); result && base; base = parentOf(base)) result = isKept(base);
        // An array of an enum is also one of its underlying type.
        if (type->kind == TypeKind::Enum) result &= valueSizeOf(type) == valueSizeOf(now);
    }
    return keepsSupertypes_[type] = result;
}

bool Counterparts::isUnchanged(Type* type) {
    Type* now = of(type);
    return now && fingerprint(type->definition) == fingerprint(now->definition);
}

} // namespace codicil::vm
