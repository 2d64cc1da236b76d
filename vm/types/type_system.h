// Loads a domain's modules, and interns its types and methods. Nothing here runs script code.
#pragma once

#include "vm/metadata/failure.h"
#include "vm/metadata/image.h"
#include "vm/types/arena.h"
#include "vm/types/type.h"

#include <memory>
#include <unordered_map>
#include <utility>
#include <vector>

namespace codicil::vm {

class TypeSystem;

/// An image as one domain sees it.
struct Module {
    /// A MemberRef that has been matched: `row` of the class `steps` above the one that it names.
    struct Member {
        std::uint32_t steps;
        std::uint32_t row;
    };

    TypeSystem& types;
    std::shared_ptr<const Image> image;
    const Metadata& metadata;
    bool isFramework;
    bool isTrusted;               ///< It is not verified. The framework is, and what the host says is.
    std::span<Type*> definitions; ///< By row, like the next two.
    std::span<Type*> typeRefs;
    std::span<Member> memberRefs;
    Object* moduleObject = nullptr; ///< Its RuntimeModule, once reflection has asked for it.
};

enum class Origin : std::uint8_t { Untrusted, Trusted, Framework };

/// Supplies the assemblies that others refer to.
class AssemblySource {
public:
    struct Found {
        std::shared_ptr<const Image> image; ///< Null when there is no such assembly.
        Origin origin = Origin::Untrusted;
    };
    virtual Found findAssembly(std::string_view name) = 0;
    virtual bool isInFramework(std::string_view name) = 0;

protected:
    ~AssemblySource() = default;
};

/// Hears of the work that loading, verifying and translating take, and may end it with a Failure.
class Meter {
public:
    /// A unit is some tens of nanoseconds.
    virtual void chargeForWork(std::size_t units) = 0;

protected:
    ~Meter() = default;
};

/// Judges the types of untrusted assemblies as they load. Each function may fail with Refused.
class TypeGuard {
public:
    /// Its base is known, but it is not laid out.
    virtual void checkDefinition(Type* definition) = 0;
    /// In `type`, a call of `declared` is to reach `body`.
    virtual void checkOverride(Type* type, Method* declared, Method* body) = 0;

protected:
    ~TypeGuard() = default;
};

class TypeSystem {
public:
    static constexpr std::string_view kCoreLibraryName = "System.Private.CoreLib";
    static constexpr std::uint16_t kMaxTypeNesting = 128;
    static constexpr std::uint32_t kMaxArrayRank = 32;

    /// Every method starts with `untranslated` as its code.
    TypeSystem(Arena& arena, AssemblySource& source, Meter& meter, TypeGuard& guard, const Code* untranslated);

    /// Fails with BadImage if an assembly of that name is loaded already, or if it has the name of one of the
    /// framework's.
    Module& add(std::shared_ptr<const Image> image, Origin origin);
    /// Loads it if need be. Null when there is no such assembly.
    Module* findAssembly(std::string_view name);
    /// Follows forwarders. Null when there is no such type.
    Type* findType(Module& module, TypeName name, const Type* enclosing = nullptr);
    /// Takes a name such as "Game.Outer+Inner".
    Type* findType(Module& module, std::string_view fullName);
    /// Fails with ClassLibrary if the core library has no such type.
    Type* core(std::string_view fullName);
    Type* primitive(ElementType type) {
        const auto index = static_cast<std::size_t>(type);
        return index < primitives_.size() && primitives_[index] ? primitives_[index] : loadPrimitive(type);
    }

    Type* definition(Module& module, std::uint32_t row);
    Type* resolveTypeRef(Module& module, std::uint32_t row);
    Type* instantiate(Type* definition, TypeList arguments);
    Type* arrayOf(Type* element) { return derive(TypeKind::SzArray, element, 1); }
    Type* arrayOf(Type* element, std::uint32_t rank);
    Type* pointerTo(Type* element) { return derive(TypeKind::Pointer, element, 0); }
    Type* byRefTo(Type* element) { return derive(TypeKind::ByRef, element, 0); }
    Type* functionPointer(TypeList resultThenParameters);

    /// The method that `row` declares, as a member of `owner`.
    Method* method(Type* owner, std::uint32_t row);
    Method* instantiate(Method* definition, TypeList arguments);
    /// A method of the VM's own that wraps `target`.
    Method* stub(MethodKind kind, Method* target);
    Method* arrayMethod(Type* array, MethodKind kind, std::uint32_t parameterCount);
    /// Stands in a virtual slot that has not been called yet.
    Method* unresolved() { return &unresolved_; }

    Arena& arena() { return arena_; }
    TypeGuard& guard() { return guard_; }
    void charge(std::size_t units) {
        constexpr std::size_t kBatch = 4096;
        if ((uncharged_ += units) >= kBatch) meter_.chargeForWork(std::exchange(uncharged_, 0));
    }
    [[nodiscard]] const std::vector<std::unique_ptr<Module>>& modules() const { return modules_; }
    Module& coreLibrary() { return *modules_.front(); }

private:
    struct Key {
        const void* head;
        std::uint32_t variant;
        TypeList arguments;
        bool operator==(const Key& other) const;
    };
    struct KeyHash {
        std::size_t operator()(const Key& key) const;
    };

    template <class Record, class Initialize>
    Record* intern(Key key, const Initialize& initialize);
    Type* loadPrimitive(ElementType type);
    Module& requireAssembly(const Module& from, std::uint32_t assemblyRef);
    Type* derive(TypeKind kind, Type* element, std::uint32_t rank);
    TypeList genericParameters(Module& module, Token owner);

    Arena& arena_;
    AssemblySource& source_;
    Meter& meter_;
    TypeGuard& guard_;
    std::size_t uncharged_ = 0;
    Method unresolved_{};
    std::vector<std::unique_ptr<Module>> modules_;
    std::unordered_map<Key, void*, KeyHash> interned_;
    std::unordered_map<std::string_view, Type*> coreTypes_;
    std::array<Type*, static_cast<std::size_t>(ElementType::Object) + 1> primitives_{};
};

inline TypeSystem& typesOf(const Type* type) { return type->module->types; }

} // namespace codicil::vm
