#include "vm/debug/generated_code.h"

#include "vm/types/layout.h"
#include "vm/types/names.h"
#include "vm/types/resolve.h"
#include "vm/verify/il.h"

#include <xxhash.h>

namespace codicil::vm {
namespace {

/// Drops the digits between a closing angle bracket and the end of that name.
std::string withoutOrdinals(std::string_view text) {
    std::string result;
    bool isInSuffix = false;
    for (const char letter : text) {
        if (letter == '>') isInSuffix = true;
        else if (std::string_view("<`.+,[(: ").find(letter) != std::string_view::npos) isInSuffix = false;
        if (!isInSuffix || letter < '0' || letter > '9') result += letter;
    }
    return result;
}

bool takesToken(Il op) {
    using enum Il;
    return isBetween(op, Jmp, Calli) || isBetween(op, Callvirt, Isinst) || op == Unbox || isBetween(op, Ldfld, Stobj) ||
           op == Box || op == Newarr || op == Ldelema || isBetween(op, Ldelem, UnboxAny) || op == Refanyval ||
           op == Mkrefany || op == Ldtoken || op == Ldftn || op == Ldvirtftn || op == Initobj || op == Constrained ||
           op == Sizeof;
}

std::string describe(Field* field) {
    // The number of a hoisted local tells it from others of its name.
    const bool isHoisted = isHoistedLocal(field->name) && !field->isStatic();
    return fmt::format("{} {} {}", withoutOrdinals(nameOf(typeOf(field))), withoutOrdinals(nameOf(field->owner)),
                       isHoisted ? std::string(field->name) : withoutOrdinals(field->name));
}

std::string describe(Method* user, Token token) try {
    Module& module = *user->owner->module;
    const GenericContext context = contextOf(user);
    if (token.table() == Table::UserString) {
        const Bytes text = module.metadata.userString(token.row());
        return {reinterpret_cast<const char*>(text.data()), text.size()};
    }
    if (token.table() == Table::StandAloneSig) return {};
    if (namesField(module, token)) return describe(resolveField(module, token, context));
    if (token.table() != Table::MethodDef && token.table() != Table::MemberRef && token.table() != Table::MethodSpec)
        return withoutOrdinals(nameOf(resolveType(module, token, context)));
    Method* method = resolveMethod(module, token, context);
    return withoutOrdinals(fmt::format("{} {}", canonicalSignature(method), canonicalNamesOf(method->arguments)));
} catch (const Failure& failure) {
    if (!failure.isPermanent()) throw;
    return failure.message;
}

struct Hash {
    std::uint64_t value = 1;

    void add(std::string_view text) { value = XXH3_64bits_withSeed(text.data(), text.size(), value); }
    void add(std::int64_t number) { value = XXH3_64bits_withSeed(&number, sizeof(number), value); }
};

} // namespace

bool isGenerated(const Type* type) {
    return type->isDeclared() && !type->module->isFramework && isGenerated(simpleNameOf(type));
}

bool isStateMachine(Type* type) { return isGenerated(type) && findField(type, kStateField); }

bool isIterator(Type* type) { return isStateMachine(type) && !findField(type, "<>t__builder"); }

bool isHoistedLocal(std::string_view field) {
    return field.find(">5__") != std::string_view::npos || field.starts_with("<>7__") || field.starts_with("<>8__") ||
           field.starts_with("<>s__") || field.starts_with("<>u__");
}

std::string_view writtenNameOf(std::string_view field) {
    if (field == "<>4__this") return "this";
    if (field.starts_with("CS$<")) return {};
    return isGenerated(field) ? field.substr(1, field.rfind('>') - 1) : field;
}

std::string stemOf(const Method* method) { return withoutOrdinals(method->name); }

std::string stemOf(const Type* definition) {
    std::string stem = withoutOrdinals(simpleNameOf(definition));
    if (!stem.starts_with("<>c__")) return stem;
    // Only its lambdas say which method a closure belongs to.
    for (const std::uint32_t row : methodRows(definition))
        if (const std::string_view name = definition->module->metadata.string(column::kMethodName, row);
            isGenerated(name))
            return stem.append(name.substr(0, name.rfind('>')));
    return stem;
}

std::uint64_t fingerprintOf(Method* method) {
    if (!method) return 0;
    method = typesOf(method->owner).method(method->owner->definition, method->row);
    Hash hash;
    hash.add(withoutOrdinals(canonicalNamesOf(signatureOf(method).parameters)));
    const std::uint32_t address = ilAddressOf(method);
    if (address == 0) return hash.value;
    const IlBody& body = *scanBody(*method->owner->module, address);
    for (std::uint32_t offset = 0; offset < body.code.size();) {
        const IlInstruction instruction = body.decode(offset);
        typesOf(method->owner).charge(1);
        hash.add(static_cast<std::int64_t>(instruction.op));
        if (takesToken(instruction.op)) hash.add(describe(method, instruction.token()));
        else hash.add(instruction.operand);
        for (std::int64_t i = 0; instruction.op == Il::Switch && i < instruction.operand; ++i)
            hash.add(body.switchTarget(instruction, i));
        offset = instruction.next;
    }
    return hash.value;
}

std::uint64_t fingerprintOf(Type* definition) {
    Hash hash{fingerprintOf(findMethod(definition, "MoveNext"))};
    for (Field& field : layOut(definition)->fields)
        if (!field.isStatic()) hash.add(describe(&field));
    return hash.value;
}

} // namespace codicil::vm
