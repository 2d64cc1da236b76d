#pragma once

#include "vm/runtime/class_library.h"
#include "vm/verify/policy.h"

#include <filesystem>

namespace codicil::embed {

/// A set of the class library's assemblies that is closed under their references. It follows each type through its
/// forwarders, since a facade such as netstandard refers to nearly every assembly there is.
class ReachableAssemblies {
public:
    explicit ReachableAssemblies(vm::ClassLibrary& library);

    /// Fails with Missing.
    void addByName(std::string_view name);
    /// What these and the assemblies beside them refer to. Fails with BadImage or Missing.
    void addForScripts(std::span<const std::filesystem::path> files);
    /// Those of `candidates` that define or forward something which the rules allow, and every mere facade.
    void addAllowed(std::span<const std::string> candidates, const vm::Policy& hostRules);

    [[nodiscard]] const std::map<std::string_view, const vm::Image*>& images() const { return images_; }

private:
    void add(const vm::Image& image);
    void addReferencedTypes(const vm::Image& image);
    /// The facades that forward `type`, from `first` on, and then the assembly that defines it. Empty if none does.
    std::vector<const vm::Image*> routeTo(vm::TypeName type, std::string_view first);

    vm::ClassLibrary& library_;
    std::map<std::string_view, const vm::Image*> images_;
};

} // namespace codicil::embed
