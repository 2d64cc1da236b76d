#include "embed/api_check.h"

#include "binding/type_names.h"
#include "vm/runtime/host_calls.h"
#include "vm/types/dispatch.h"
#include "vm/types/layout.h"
#include "vm/types/names.h"
#include "vm/types/resolve.h"

#include <cmath>

namespace codicil::embed {
namespace {

using binding::Category;
using binding::TypeDeclaration;
using vm::Module;
using vm::Table;
using namespace vm::column;

class ApiCheck {
public:
    explicit ApiCheck(Bridge& bridge) : bridge_(bridge), types_(bridge.domain.types) {}

    void run(Module& module) {
        visit(module);
        if (!mismatches_.empty())
            vm::fail(vm::FailureKind::Missing, "{} was built for another version of the API:\n  {}",
                     module.image->name(), binding::join(mismatches_, "\n  "));
        bridge_.checkedModules.merge(visited_);
    }

private:
    void report(std::string mismatch) {
        if (std::ranges::find(mismatches_, mismatch) == mismatches_.end()) mismatches_.push_back(std::move(mismatch));
    }

    template <class Check>
    void attempt(const Check& check) {
        try {
            check();
        } catch (const vm::Failure& failure) {
            if (failure.kind != vm::FailureKind::Missing) throw;
            report(failure.message);
        }
    }

    void visit(Module& module) {
        if (module.isFramework || bridge_.checkedModules.contains(&module) || !visited_.insert(&module).second) return;
        vm::checkNativeStack();
        std::vector<bool> isApi(module.metadata.rowCount(Table::AssemblyRef) + 1);
        for (const std::uint32_t row : module.metadata.rows(Table::AssemblyRef)) {
            // One that is not there yet may still be loaded before it is needed.
            const std::string_view name = module.metadata.string(kAssemblyRefName, row);
            Module* other = name.starts_with("System.") ? nullptr : types_.findAssembly(name);
            if (!other || other->isFramework) continue;
            visit(*other);
            isApi[row] = std::ranges::any_of(bridge_.catalog.types,
                                             [&](const TypeDeclaration& type) { return definitionIn(*other, type); });
        }
        checkExterns(module);
        checkReferences(module, isApi);
        for (const TypeDeclaration& declaration : bridge_.catalog.types) {
            vm::Type* type = definitionIn(module, declaration);
            if (type && declaration.category != Category::Statics) attempt([&] { bridge_.types.of(declaration); });
            if (type) attempt([&] { checkConstants(type, declaration); });
        }
        if (std::ranges::count(isApi, true) != 0) checkOverrides(module);
    }

    vm::Type* definitionIn(Module& module, const TypeDeclaration& declaration) {
        vm::Type* type = types_.findType(module, declaration.name);
        return type && type->module == &module ? type : nullptr;
    }

    void checkExterns(Module& module) {
        for (const std::uint32_t row : module.metadata.rows(Table::MethodDef)) {
            if ((module.metadata.number(kMethodImplFlags, row) & vm::flag::kImplInternalCall) == 0) continue;
            attempt([&] {
                vm::Method* method = resolveMethod(module, {Table::MethodDef, row}, {});
                if (!findHostFunction(bridge_.domain, method).exists())
                    report("the host does not bind " + canonicalSignature(method));
            });
        }
    }

    void checkReferences(Module& module, const std::vector<bool>& isApi) {
        const auto isInApi = [&](vm::Token type) {
            const vm::Token scope =
                type.table() == Table::TypeRef ? module.metadata.token(kTypeRefScope, type.row()) : vm::Token();
            return scope.table() == Table::AssemblyRef && scope.row() < isApi.size() && isApi[scope.row()];
        };
        for (const std::uint32_t row : module.metadata.rows(Table::TypeRef))
            if (isInApi({Table::TypeRef, row})) attempt([&] { types_.resolveTypeRef(module, row); });
        for (const std::uint32_t row : module.metadata.rows(Table::MemberRef)) {
            if (!isInApi(module.metadata.token(kMemberRefParent, row))) continue;
            const auto convention = module.metadata.blob(kMemberRefSignature, row).read<std::uint8_t>();
            if (convention == vm::flag::kCallField) attempt([&] { resolveField(module, {Table::MemberRef, row}, {}); });
            else if ((convention & vm::flag::kCallGeneric) == 0)
                attempt([&] { resolveMethod(module, {Table::MemberRef, row}, {}); });
        }
    }

    void checkConstants(vm::Type* type, const TypeDeclaration& declaration) {
        const vm::Metadata& metadata = type->module->metadata;
        for (const vm::Field& field : layOut(type)->fields) {
            const vm::RowRange rows = metadata.find(kConstantParent, {Table::Field, field.row});
            const auto member = std::ranges::find(declaration.members, field.name, &binding::Member::name);
            if (rows.size() == 0 || (member == declaration.members.end() && !declaration.isEnum())) continue;
            vm::ByteReader blob = metadata.blob(kConstantValue, rows.first);
            const vm::Bytes bytes = blob.take(blob.remaining());
            if (member == declaration.members.end() || member->kind != binding::MemberKind::Constant ||
                !hasValue(*member, bytes))
                report(fmt::format("the host has another value for {}.{}, or none", declaration.name, field.name));
        }
    }

    static bool hasValue(const binding::Member& constant, vm::Bytes bytes) {
        const std::string_view actual(reinterpret_cast<const char*>(bytes.data()), bytes.size());
        if (constant.type->kind == binding::Kind::StringView) {
            std::u16string text(actual.size() / sizeof(char16_t), 0);
            actual.copy(reinterpret_cast<char*>(text.data()), text.size() * sizeof(char16_t));
            return binding::toUtf8(text) == constant.constant;
        }
        // C# has its own bits for NaN.
        bool isNan = false;
        visitScalar(constant.type->code, [&]<class T>(T) {
            if constexpr (std::is_floating_point_v<T>)
                isNan = bytes.size() == sizeof(T) && std::isnan(vm::readAs<T>(bytes.data())) &&
                        std::isnan(vm::readAs<T>(constant.constant.data()));
        });
        return isNan || actual == constant.constant;
    }

    /// An override whose base method has gone would silently never run.
    void checkOverrides(Module& module) {
        constexpr std::uint32_t kMask = vm::flag::kMethodVirtual | vm::flag::kMethodNewSlot;
        for (const std::uint32_t row : module.metadata.rows(Table::MethodDef)) {
            if ((module.metadata.number(kMethodFlags, row) & kMask) != vm::flag::kMethodVirtual) continue;
            try {
                vm::Method* method = resolveMethod(module, {Table::MethodDef, row}, {});
                vm::Type* base = method->isStatic() ? nullptr : parentOf(method->owner);
                if (base && !base->module->isFramework && slotOf(method) >= virtualSlotsOf(base).size())
                    report(canonicalSignature(method) + " overrides nothing");
            } catch (const vm::Failure& failure) {
                // What is missing from the API has been listed, and any other assembly may yet be loaded.
                if (failure.kind != vm::FailureKind::Missing) throw;
            }
        }
    }

    Bridge& bridge_;
    vm::TypeSystem& types_;
    std::unordered_set<const Module*> visited_;
    std::vector<std::string> mismatches_;
};

} // namespace

void checkAgainstBindings(Bridge& bridge, Module& module) {
    if (!bridge.catalog.types.empty()) ApiCheck(bridge).run(module);
}

} // namespace codicil::embed
