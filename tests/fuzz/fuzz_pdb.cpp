// Reads any bytes as the PDB of one assembly; or, if they are an assembly, the PDB that is embedded in it.
#include "vm/metadata/failure.h"
#include "vm/metadata/pdb.h"
#include "vm/runtime/class_library.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) try {
    using namespace codicil::vm;
    static const std::shared_ptr<const Image> mod = loadImage(Mapping::file(ASSEMBLY).bytes(), "Mod.dll");
    const Bytes bytes = std::as_bytes(std::span(data, size));
    if (size > 0 && data[0] == 'M') Pdb::embeddedIn(*loadImage(bytes, "input"));
    else std::ignore = Pdb(bytes, "input", *mod).method(1).statementAt(0);
    return 0;
} catch (const codicil::vm::Failure&) {
    return 0;
}
