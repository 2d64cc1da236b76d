// The calls that a debugger or a profiler has planted in code. With neither attached, nothing here emits anything.
#include "vm/translate/importer.h"
#include "vm/types/layout.h"

#include <utility>

namespace codicil::vm {

std::vector<std::uint32_t> variableOffsets(const Signature& signature, TypeList locals) {
    std::vector<std::uint32_t> offsets = argumentOffsets(signature);
    for (Type* local : locals) offsets.push_back(offsets.back() + alignUp(valueSizeOf(local), ir::kSlotSize));
    return offsets;
}

void forgetCode(TypeSystem& types, Environment& environment) {
    for (Method* method : std::exchange(environment.translated, {})) method->code = types.unresolved()->code;
}

void Emitter::callProbe(const Probe& probe, const void* argument) {
    if (!probe.function) return;
    ir::Inst* const slots[] = {graph.pointer(probe.context), graph.pointer(argument)};
    appendNative({ir::CallKind::Native, probe.function}, nullptr, slots, ValueType::Void);
}

std::span<const SequencePoint> Importer::probedStatementsOf(const Method* method, const Environment& environment) {
    if (!environment.probes.statement.function || method->kind != MethodKind::Declared) return {};
    const Pdb* pdb = method->owner->module->image->pdb();
    return pdb ? pdb->method(method->row).statements : std::span<const SequencePoint>();
}

void Importer::probeStatement() {
    const auto found = std::ranges::lower_bound(statements_, next_, {}, &SequencePoint::ilOffset);
    if (found != statements_.end() && found->ilOffset == next_)
        emitter_.callProbe(emitter_.environment.probes.statement, &*found);
}

} // namespace codicil::vm
