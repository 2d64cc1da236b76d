// Loads any bytes as an assembly, and reads its types, signatures and method bodies. It runs no code.
#include "vm/runtime/class_library.h"
#include "vm/types/casts.h"
#include "vm/types/layout.h"
#include "vm/types/names.h"
#include "vm/types/resolve.h"
#include "vm/verify/il.h"
#include "vm/verify/sandbox.h"

namespace codicil::vm {
namespace {

struct FrameworkOnly final : AssemblySource, Meter {
    ClassLibrary library{CODICIL_FRAMEWORK_DIR};
    Found findAssembly(std::string_view name) override { return {library.find(name), Origin::Framework}; }
    bool isInFramework(std::string_view name) override { return library.has(name); }
    void chargeForWork(std::size_t) override {}
};

/// One bad row must not hide the rest.
template <class Read>
void forEachRow(const Module& module, Table table, const Read& read) {
    for (const std::uint32_t row : module.metadata.rows(table)) {
        try {
            read(Token(table, row));
        } catch (const Failure& failure) {
            if (!failure.isPermanent()) throw;
        }
    }
}

void readAll(Module& module) {
    for (const Table table : {Table::TypeDef, Table::TypeRef, Table::TypeSpec})
        forEachRow(module, table, [&](Token token) { interfacesOf(complete(resolveType(module, token, {}))); });
    forEachRow(module, Table::Field, [&](Token token) { typeOf(resolveField(module, token, {})); });
    forEachRow(module, Table::MemberRef, [&](Token token) { resolveMethod(module, token, {}); });
    forEachRow(module, Table::MethodDef, [&](Token token) {
        Method* method = resolveMethod(module, token, {});
        traceNameOf(method);
        if (const std::uint32_t address = module.metadata.number(column::kMethodRva, token.row()))
            readLocals(module, scanBody(module, address)->locals, contextOf(method));
    });
}

} // namespace
} // namespace codicil::vm

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) try {
    using namespace codicil::vm;
    static FrameworkOnly source;
    Arena arena(std::size_t{64} << 20);
    Sandbox sandbox("", false);
    TypeSystem types(arena, source, source, sandbox, nullptr);
    readAll(types.add(loadImage(std::as_bytes(std::span(data, size)), "input"), Origin::Untrusted));
    return 0;
} catch (const codicil::vm::Failure&) {
    return 0;
}
