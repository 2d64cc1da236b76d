#pragma once

#include "vm/corelib/pump.h"
#include "vm/runtime/domain.h"

#include <map>

namespace codicil::vm::corelib {

/// What the seams keep for one domain.
class CoreLibrary final : public Seams {
public:
    /// Gives the domain its seams, and the statics that the library expects its runtime to have set. Fails with
    /// ClassLibrary if a layout that the VM relies on differs.
    static void install(Domain& domain);

    explicit CoreLibrary(Domain& domain) : pump(domain) {}
    NativeTarget find(Method* method) override;
    void offerToFinalize() override { pump.offerToFinalize(); }

    struct NativeBlock {
        std::unique_ptr<std::byte[]> memory;
        std::size_t size;
    };

    Pump pump;
    int lastError = 0;
    U64 randomBytesDrawn = 0;
    bool isNumberFormatCustomized = false; ///< Some NumberFormatInfo may differ from the invariant one.
    bool isConsoleCustomized = false;      ///< Console.Out may no longer be a plain UTF-8 writer to the host.
    std::map<std::u16string, std::u16string, std::less<>> environment; ///< The script's own: it starts empty.
    std::unordered_map<void*, NativeBlock> nativeBlocks;
};

inline CoreLibrary& libraryOf(Domain& domain) { return static_cast<CoreLibrary&>(*domain.seams); }

} // namespace codicil::vm::corelib
