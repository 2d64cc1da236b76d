#include "binding/validation.h"

#include "binding/type_names.h"
#include "binding/type_walk.h"

#include <fmt/core.h>

namespace codicil::binding {
namespace {

using Role = Position::Role;

bool isBorrowedLeaf(const TypeInfo& type) {
    return type.kind == Kind::StringView || type.kind == Kind::CString || type.kind == Kind::Span ||
           type.kind == Kind::Object;
}

/// Each function returns what is wrong with one node, or nothing.
class Rules {
public:
    Rules(const Catalog& catalog, const Surface& surface) : catalog_(catalog), surface_(surface) {}

    [[nodiscard]] std::string check(const Position& at) const {
        const TypeInfo& type = at.type;
        if (type.kind == Kind::Unsupported) return fmt::format("{} cannot cross to a script", cppNameOf(type));
        if (type.kind == Kind::Named) return checkNamed(at);
        if (type.isIndirect()) return checkIndirect(at);
        if (at.parent && (at.parent->type.isContainer() || at.parent->type.kind == Kind::Optional))
            if (std::string problem = checkHeld(at); !problem.empty()) return problem;
        if (type.isContainer() && !surface_.allowsContainers) return "a hook cannot take or return a container";
        if (type.operations && !type.operations->construct && type.kind != Kind::Result)
            return "it has no default constructor";
        return checkWrapper(at);
    }

private:
    [[nodiscard]] std::string checkNamed(const Position& at) const {
        const TypeDeclaration* declaration = catalog_.find(at.type);
        if (!declaration) return fmt::format("{} is not declared", cppNameOf(at.type));
        if (declaration->isStruct() && declaration->leaves.empty())
            return fmt::format("the layout of {} was refused", declaration->name);
        if (declaration->isClass() && !(at.parent && catalog_.classBehind(at.parent->type)))
            return fmt::format("{} is a host object, which crosses only by pointer or reference", declaration->name);
        return checkKey(at);
    }

    [[nodiscard]] std::string checkIndirect(const Position& at) const {
        const TypeInfo& target = *at.type.elementType;
        // What is wrong with the target has been said.
        if (target.kind == Kind::Unsupported || (target.kind == Kind::Named && !catalog_.find(target))) return {};
        if (catalog_.classBehind(at.type)) {
            if (at.parent && at.parent->type.kind == Kind::Optional) return "a pointer is optional already";
            return at.isWhole() || at.type.kind == Kind::Pointer ? checkKey(at) : "a container cannot hold a reference";
        }
        if (at.isWhole()) {
            const bool isCallbackPart = at.parent && at.parent->type.kind == Kind::Callback;
            if (at.type.isConst || (surface_.isResult && !isCallbackPart)) return {};
            if (isCallbackPart) return "an Action or a Func cannot have a ref parameter";
            return isBorrowedLeaf(target) ? fmt::format("{} cannot be written back", cppNameOf(target)) : "";
        }
        if (at.parent->type.isIndirect())
            return target.isContainer() ? "a pointer to a pointer to a container cannot be bound"
                                        : "a pointer to a pointer cannot be bound";
        if (!target.isContainer()) return fmt::format("{} does not point at a host object", cppNameOf(at.type));
        if (surface_.allowsRows && isRow(at)) return {};
        return "a container cannot hold a pointer to a container, except as a row of a field that is bound with grid<>";
    }

    /// Rows are vectors, and so is all that leads to them.
    static bool isRow(const Position& at) {
        if (at.type.kind != Kind::Pointer || at.type.elementType->kind != Kind::Vector) return false;
        const Position& holder = *at.parent;
        return holder.type.kind == Kind::Vector && (!holder.parent || holder.parent->type.isIndirect());
    }

    static std::string checkHeld(const Position& at) {
        const TypeInfo& type = at.type;
        if (type.isPlain() || type.isContainer() || type.kind == Kind::String) return checkKey(at);
        if (isBorrowedLeaf(type))
            return fmt::format("{} does not own its value, so nothing can hold it", cppNameOf(type));
        return fmt::format("{} cannot be inside a container or an optional", cppNameOf(type));
    }

    static std::string checkKey(const Position& at) {
        const Kind kind = at.type.kind;
        if (at.role == Role::Key && kind != Kind::Scalar && kind != Kind::Enum && kind != Kind::String &&
            kind != Kind::Pair)
            return "a key must be a scalar, an enum, a string or a pair of leaves";
        if (at.role == Role::Member && at.parent->role == Role::Key && at.parent->type.kind == Kind::Pair &&
            at.type.isContainer())
            return "a pair that is a key cannot hold a container";
        return {};
    }

    [[nodiscard]] std::string checkWrapper(const Position& at) const {
        constexpr std::size_t kMostDelegateParameters = 16;
        const TypeInfo& type = at.type;
        const bool isOwnResult = surface_.isResult && (!at.parent || at.parent->type.kind == Kind::Result);
        const TypeDeclaration* declaration = catalog_.classBehind(type);
        switch (type.kind) {
        case Kind::Span:
            if (surface_.isResult && !(at.parent && at.parent->type.kind == Kind::Callback))
                return "a span cannot be returned, because a script could keep it; return a vector";
            return type.elementType->isPlain() ? "" : "a span can hold only scalars, enums and value structs";
        case Kind::Callback:
            return type.tupleTypes.size() > kMostDelegateParameters + 1 ? "a delegate has at most 16 parameters" : "";
        case Kind::Result: return surface_.isResult && !at.parent ? "" : "only a function's result can be a Result";
        case Kind::Unique:
            if (!isOwnResult) return "a script cannot give up an object, so a std::unique_ptr can only be returned";
            [[fallthrough]];
        case Kind::Shared:
            if (!catalog_.find(*type.elementType)) return {};
            if (declaration && (declaration->isDisposable() || declaration->category == Category::Base)) return {};
            return fmt::format("{} must be declared with shared<>, owned<> or base<>", cppNameOf(*type.elementType));
        default: return {};
        }
    }

    const Catalog& catalog_;
    const Surface& surface_;
};

} // namespace

void validate(const Catalog& catalog, const TypeInfo& type, const Surface& surface, Problems& problems,
              std::vector<const TypeInfo*>* callbacks) {
    const Rules rules(catalog, surface);
    walkType(type, [&](const Position& at, std::span<const std::string>) {
        if (const std::string problem = rules.check(at); !problem.empty())
            problems.push_back(fmt::format("{}{}: {}", surface.name, at.path(), problem));
        if (callbacks && at.type.kind == Kind::Callback) callbacks->push_back(&at.type);
        return std::string();
    });
}

} // namespace codicil::binding
