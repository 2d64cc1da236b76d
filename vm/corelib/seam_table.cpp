#include "vm/corelib/seam_table.h"

#include "vm/types/layout.h"
#include "vm/types/names.h"
#include "vm/types/resolve.h"

#include <cassert>

namespace codicil::vm::corelib {
namespace {

std::size_t hashOf(std::string_view simpleTypeName, std::string_view methodName) {
    return binding::hashSignature(simpleTypeName) * 31 + binding::hashSignature(methodName);
}

std::size_t slotCountOf(Method* method, bool isShortcut) {
    const Signature& signature = signatureOf(method);
    const bool takesBuffer =
        isShortcut || (storageOf(signature.result) == Storage::Struct && !wrapsScalar(signature.result));
    return signature.parameters.size() + (signature.hasThis ? 1 : 0) + (takesBuffer ? 1 : 0);
}

} // namespace

const SeamTable& SeamTable::instance() {
    static const SeamTable instance = [] {
        SeamTable table;
        for (const auto addArea :
             {addArraySeams,       addAssemblySeams,  addAttributeSeams, addConsoleSeams, addDelegateSeams,
              addEnvironmentSeams, addExceptionSeams, addFieldSeams,     addMathSeams,    addMemorySeams,
              addMetadataSeams,    addMethodSeams,    addNumberSeams,    addObjectSeams,  addResourceSeams,
              addTextSeams,        addThreadSeams,    addTypeSeams,      addValueSeams,   addVectorSeams,
              addInteropSeams,     addMethodBodySeams})
            addArea(table);
        return table;
    }();
    return instance;
}

SeamTable& SeamTable::insert(std::string_view method, const Seam& seam) {
    std::string key(method);
    if (!owner_.empty()) {
        const std::size_t name = method.find(' ') + 1;
        names_.insert(hashOf(std::string_view(owner_).substr(owner_.find_last_of(".+") + 1),
                             method.substr(name, method.find('(') - name)));
        key.insert(name, "::").insert(name, owner_);
    }
    [[maybe_unused]] const bool isNew = seams_.add(std::move(key), seam);
    assert(isNew);
    return *this;
}

NativeTarget SeamTable::find(Method* method) const {
    const Seam* seam = nullptr;
    if ((method->flags & flag::kMethodPInvoke) != 0) {
        const Metadata& metadata = method->owner->module->metadata;
        for (const std::uint32_t row : metadata.find(column::kImplMapMember, {Table::MethodDef, method->row}))
            seam = seams_.find(metadata.string(column::kImplMapName, row));
    } else if (names_.contains(hashOf(simpleNameOf(method->owner), method->name))) {
        std::string key = canonicalSignature(method);
        if (method->definition != method) key += " for " + canonicalNamesOf(method->arguments);
        seam = seams_.find(key);
    }
    if (!seam) return {};
    if (seam->target.function && seam->slotCount != slotCountOf(method, seam->target.isShortcut))
        fail(FailureKind::ClassLibrary, "wrong class library: {} has other parameters than Codicil expects",
             canonicalSignature(method));
    return seam->target;
}

} // namespace codicil::vm::corelib
