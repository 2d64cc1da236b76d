// The calling convention between a script and its host.
#include "vm/translate/emitter.h"

namespace codicil::vm {

Value Emitter::callHost(const NativeTarget& target, Method* method, std::span<const Value> arguments) {
    return callNative(target, method, arguments);
}

} // namespace codicil::vm
