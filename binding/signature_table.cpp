#include "binding/signature_table.h"

#include <xxhash.h>

namespace codicil::binding {

std::uint64_t hashSignature(std::string_view signature) { return XXH3_64bits(signature.data(), signature.size()); }

} // namespace codicil::binding
