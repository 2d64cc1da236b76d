#include "vm/interp/host_handlers.h"
#include "vm/interp/instructions.h"

namespace codicil::vm::interp {
namespace {

template <class I>
constexpr OpcodeInfo describe(const char* name) {
    return {name, &handler<Wired<I>>, FormatOf<I>::kOperands, FormatOf<I>::kSize, HasSlow<I>};
}

#define CODICIL_OPCODE(name, ...) describe<__VA_ARGS__>(#name),
constexpr OpcodeInfo kOpcodes[] = {CODICIL_OPCODES};
#undef CODICIL_OPCODE

} // namespace

const OpcodeInfo& infoOf(Opcode opcode) { return kOpcodes[static_cast<std::size_t>(opcode)]; }

Opcode opcodeAt(const std::byte* ip) {
    static const auto opcodes = [] {
        std::unordered_map<Handler, Opcode> map;
        for (std::size_t i = 0; i < kOpcodeCount; ++i) map.emplace(kOpcodes[i].handler, static_cast<Opcode>(i));
        for (const std::span<const Fusion> list : {fusedPairs(), fusedSequences()}) {
            for (const auto& [pattern, handler] : list) {
                FusionKey key = pattern.key;
                while (key >> kFusionKeyBits != 0) key >>= kFusionKeyBits;
                map.emplace(handler, static_cast<Opcode>(key - 1));
            }
        }
        return map;
    }();
    const auto found = opcodes.find(handlerAt(ip));
    return found != opcodes.end() ? found->second : hostOpcodeAt(ip);
}

} // namespace codicil::vm::interp
