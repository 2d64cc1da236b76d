// Loads any bytes as an assembly, reads its types, signatures and method bodies, and verifies it. It runs no code.
#include "vm/runtime/class_library.h"
#include "vm/types/casts.h"
#include "vm/types/layout.h"
#include "vm/types/names.h"
#include "vm/types/resolve.h"
#include "vm/verify/sandbox.h"
#include "vm/verify/verify.h"

namespace codicil::vm {
namespace {

struct FrameworkOnly final : AssemblySource {
    ClassLibrary library{CODICIL_FRAMEWORK_DIR};
    Found findAssembly(std::string_view name) override { return {library.find(name), Origin::Framework}; }
    bool isInFramework(std::string_view name) override { return library.has(name); }
};

/// Stands for a domain's deadline. Work that is never charged shows as a hang.
struct WorkLimit final : Meter {
    std::size_t spent = 0;
    void chargeForWork(std::size_t units) override {
        constexpr std::size_t kLimit = 2'000'000;
        if ((spent += units) > kLimit) fail(FailureKind::Timeout, "too much work");
    }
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
    WorkLimit limit;
    TypeSystem types(arena, source, limit, sandbox, nullptr);
    Module& module = types.add(loadImage(std::as_bytes(std::span(data, size)), "input"), Origin::Untrusted);
    findRefusals(module);
    readAll(module);
    return 0;
} catch (const codicil::vm::Failure&) {
    return 0;
}
