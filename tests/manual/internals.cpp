// Samples that are compiled and not run: those for contributors, and the one that needs a game's Lua.
#include "tests/manual/game.h"
#include "vm/corelib/seam_table.h"
#include "vm/interp/machine.h"

#include <codicil/lua.h>

#include <cmath>

namespace codicil::vm::interp {
#include "opcode.inc"
} // namespace codicil::vm::interp

namespace codicil::vm::corelib {
void addSampleSeam(SeamTable& table) {
#include "seam.inc"
}
} // namespace codicil::vm::corelib

void useLua(lua_State* lua, Layer& layer, const codicil::Describe& describe, const codicil::lua::Options& options) {
    const auto& push = options.pushObject;
    const auto& find = options.toObject;
#include "lua_adapter.inc"
}
