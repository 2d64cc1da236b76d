#pragma once

#include <codicil/codicil.h>

#include <cstdlib>

namespace codicil {

/// CTest runs these programs three times: as they are, and with each value of CODICIL_TEST_TIER.
inline DomainOptions withChosenTier(DomainOptions options) {
    const char* variable = std::getenv("CODICIL_TEST_TIER");
    const std::string_view tier = variable ? variable : "";
    if (tier == "interpreted") options.tuning.compilesMethods = false;
    if (tier == "compiled") options.tuning.hotCalls = 0;
    return options;
}

} // namespace codicil
