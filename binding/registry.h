#pragma once

#include "binding/binding.h"
#include "binding/object_table.h"
#include "binding/signature_table.h"
#include "binding/trampoline_factory.h"

#include <codicil/api.h>

namespace codicil::binding {

/// The host functions that scripts can call, by canonical signature. Fill it on one thread; after that, any number of
/// threads may find and call its bindings.
class Registry {
public:
    static constexpr std::size_t kDefaultObjectCapacity = (1 << 20) - 1;

    /// `trampolines` may be null. If it is not, it must outlive the registry.
    explicit Registry(TrampolineFactory* trampolines, std::size_t objectCapacity = kDefaultObjectCapacity)
        : trampolines_(trampolines), objectCapacity_(objectCapacity) {}

    /// Binds all that `describe` declares. Each member takes the first route that can serve it. Fails with Misuse and
    /// a line for each mistake; the members that it does not name are bound.
    [[nodiscard]] Result<> add(const Describe& describe);

    /// Null if there is none. The binding lives as long as the registry.
    [[nodiscard]] const Binding* find(std::string_view canonicalSignature) const {
        const std::unique_ptr<Binding>* found = bindings_.find(canonicalSignature);
        return found ? found->get() : nullptr;
    }

    [[nodiscard]] const SignatureTable<std::unique_ptr<Binding>>& bindings() const { return bindings_; }
    [[nodiscard]] Catalog& catalog() { return catalog_; }
    [[nodiscard]] const Catalog& catalog() const { return catalog_; }
    /// Null until a class is declared.
    [[nodiscard]] ObjectTable* objects() const { return objects_.get(); }

private:
    void declareBuiltIns(TypeDeclaration& type);
    void declareInvoker(const TypeInfo& callback);
    void bindMember(TypeDeclaration& type, Member& member, Problems& problems);
    std::optional<Prototype> describe(const TypeDeclaration& type, const Member& member, std::size_t index,
                                      Problems& problems);
    void claimName(const TypeDeclaration& type, const Member& member, std::string key, Problems& problems);
    void bindFunction(const TypeDeclaration& type, const Member& member, std::size_t index, Problems& problems);
    bool chooseRoute(Binding& binding, Route first, SharedCall thunk);

    TrampolineFactory* trampolines_;
    std::size_t objectCapacity_;
    Catalog catalog_;
    std::unique_ptr<ObjectTable> objects_;
    SignatureTable<std::unique_ptr<Binding>> bindings_;
    std::unordered_map<const TypeDeclaration*, std::size_t> boundCounts_;
    std::unordered_map<std::string, bool> names_; ///< Of members and overloads; true if it can be overloaded.
};

/// The name of a member's function in C#, such as "get_Health".
std::string methodNameOf(const Member& member, std::size_t index);

} // namespace codicil::binding
