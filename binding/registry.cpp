#include "binding/registry.h"

#include "binding/reflective_call.h"
#include "binding/script_values.h"
#include "binding/type_names.h"
#include "binding/validation.h"

#include <fmt/core.h>

namespace codicil::binding {
namespace {

/// Stands for the root class in the catalog.
struct HostObject;

/// A hand-written call may set only `int8` or `int16`, and the VM reads all 32 bits.
template <class T>
void callByHand(Stack stack, int offset, const NativeCall& call) {
    reinterpret_cast<DirectCall>(call.address)(stack, offset);
    if constexpr (!std::is_void_v<T>) storeScalar(stack[offset], loadScalar<T>(stack[offset]));
}

bool isMethod(const Member& member) { return member.kind <= MemberKind::Constructor; }
bool constructsObject(const TypeDeclaration& type, const Member& member) {
    return member.kind == MemberKind::Constructor && type.isClass();
}

void nameParameters(const Member& member, Prototype& prototype, Problems& problems) {
    const std::span parameters = std::span(prototype.parameters).subspan(prototype.hasInstance ? 1 : 0);
    if (!isMethod(member)) {
        prototype.result.name = member.name;
        for (Parameter& parameter : parameters) parameter.name = member.name;
    }
    const std::vector<std::string>& names = member.parameterNames;
    if (names.empty()) return;
    if (names.size() != parameters.size())
        return problems.push_back(fmt::format("it has {} parameters, and {} names", parameters.size(), names.size()));
    std::set<std::string_view> seen;
    for (std::size_t i = 0; i < names.size(); ++i) {
        Parameter& parameter = parameters[i];
        const bool isOut = names[i].starts_with("out ");
        parameter.name = names[i].substr(isOut ? 4 : 0);
        parameter.isOut |= isOut;
        if (!isIdentifier(parameter.name) || !seen.insert(parameter.name).second)
            problems.push_back(fmt::format("'{}' cannot name a parameter", parameter.name));
    }
}

void checkAccessors(const Catalog& catalog, const Member& member, Problems& problems) {
    const Prototype& getter = member.prototypes[0];
    if (!getter.explicitParameters().empty() || getter.result.type->kind == Kind::Void)
        problems.push_back("a getter must take nothing and return a value");
    if (member.prototypes.size() == 1) return;
    const std::string type = canonicalNameOf(catalog, *getter.result.type);
    const Prototype& setter = member.prototypes[1];
    if (setter.result.type->kind != Kind::Void || canonicalParameters(catalog, setter) != '(' + type + ')')
        problems.push_back(fmt::format("its setter must take one {} and return nothing", type));
    else if (const TypeInfo& value = *setter.parameters.back().declared;
             value.kind == Kind::Pointer && !catalog.classBehind(value))
        problems.push_back(
            fmt::format("its setter could keep the {}, which is valid only during the call", cppNameOf(value)));
}

} // namespace

std::string methodNameOf(const Member& member, std::size_t index) {
    switch (member.kind) {
    case MemberKind::Constructor: return ".ctor";
    case MemberKind::Property:
    case MemberKind::Grid: return (index == 0 ? "get_" : "set_") + member.name;
    case MemberKind::Event: return (index == 0 ? "add_" : "remove_") + member.name;
    case MemberKind::View: return (index == 0 ? "CountOf_" : "ItemOf_") + member.name;
    default: return member.name;
    }
}

Result<> Registry::add(const Describe& describe) {
    catalog_.route = Route::Trampoline;
    Api api(catalog_);
    describe(api);

    Problems& problems = catalog_.problems;
    // Both loops run over what they add themselves.
    for (bool isGrowing = true; isGrowing;) {
        for (std::size_t i = 0; i < catalog_.types.size(); ++i) settleLayout(catalog_, catalog_.types[i]);
        for (std::size_t i = 0; i < catalog_.types.size(); ++i) {
            TypeDeclaration& type = catalog_.types[i];
            const auto [count, isNew] = boundCounts_.try_emplace(&type, 0);
            std::size_t& bound = count->second;
            if (isNew && type.isClass()) declareBuiltIns(type);
            for (; bound < type.members.size(); ++bound) {
                Member& member = type.members[bound];
                Problems own;
                bindMember(type, member, own);
                for (const std::string& problem : own)
                    problems.push_back(fmt::format("{}.{}: {}", type.name,
                                                   isMethod(member) ? methodNameOf(member, 0) : member.name, problem));
            }
        }
        isGrowing = !catalog_.callbacks.empty();
        for (const TypeInfo* callback : std::exchange(catalog_.callbacks, {})) declareInvoker(*callback);
    }
    if (problems.empty()) return {};
    return Error{ErrorKind::Misuse, "cannot bind:\n  " + join(std::exchange(problems, {}), "\n  ")};
}

void Registry::declareBuiltIns(TypeDeclaration& type) {
    const auto addMember = [](TypeDeclaration& owner, MemberKind kind, const char* name, const char* shape,
                              const char* doc, DirectCall call) {
        owner.members.push_back({.kind = kind,
                                 .name = name,
                                 .hasInstance = true,
                                 .doc = doc,
                                 .functions = {{}},
                                 .shape = shape,
                                 .directCall = call});
    };
    if (!objects_) {
        objects_ = std::make_unique<ObjectTable>(objectCapacity_);
        TypeDeclaration& root =
            catalog_.declare(Category::Borrowed, std::string(kHostObjectName), {&kType<HostObject*>});
        settleLayout(catalog_, root);
        root.doc = "An object of the game. Once the game has destroyed it, its members throw ObjectDisposedException.";
        addMember(root, MemberKind::Property, "IsAlive", "bool()", "Whether the object still exists.",
                  [](Stack stack, int offset) {
                      storeScalar(stack[offset], stack.context().values().isAlive(stack[offset].refValue));
                  });
    }
    if (type.isDisposable() && !(type.base && type.base->isDisposable()))
        addMember(type, MemberKind::Method, "Dispose", "void()",
                  "Lets go of the object now, and not when it is collected.",
                  [](Stack stack, int offset) { stack.context().values().dispose(stack[offset].refValue); });
}

/// A C++ callable reaches a script as a delegate to the Invoke of a hidden class, which owns the callable.
void Registry::declareInvoker(const TypeInfo& callback) {
    if (catalog_.find(callback)) return;
    // Named by content, so that it does not change with the rest of the API. Several C++ types may share one C# type.
    std::string name = fmt::format("Codicil.Callback_{:016x}", hashSignature(canonicalNameOf(catalog_, callback)));
    while (catalog_.find(name)) name += '_';
    const HostFunction invoke = callback.operations->invoker();
    catalog_.declare(Category::Invoker, std::move(name), {invoke.types[1]})
        .members.push_back({.kind = MemberKind::Method,
                            .name = "Invoke",
                            .hasInstance = true,
                            .route = catalog_.route,
                            .functions = {invoke}});
}

void Registry::bindMember(TypeDeclaration& type, Member& member, Problems& problems) {
    if (member.kind != MemberKind::Constructor && !isIdentifier(member.name))
        problems.push_back("that is not a C# name");
    if (type.name.substr(type.name.find_last_of(".+") + 1) == member.name)
        problems.push_back("a member cannot have the name of its type");
    if (member.kind == MemberKind::Overridable && type.category != Category::Base)
        problems.push_back("only a class that is declared with base<> can have overridable methods");
    if (constructsObject(type, member) && !type.isDisposable() && type.category != Category::Base)
        return problems.push_back(
            "only the host can make the objects of a handle<>; declare it with owned<> or shared<>");
    for (std::size_t i = 0; i < member.functions.size() && problems.empty(); ++i)
        if (std::optional<Prototype> prototype = describe(type, member, i, problems))
            member.prototypes.push_back(*std::move(prototype));
    if (problems.empty() && (member.kind == MemberKind::Property || member.kind == MemberKind::Grid))
        checkAccessors(catalog_, member, problems);
    if (problems.empty()) claimName(type, member, member.name, problems);
    for (std::size_t i = 0; i < member.prototypes.size() && problems.empty(); ++i)
        bindFunction(type, member, i, problems);
}

std::optional<Prototype> Registry::describe(const TypeDeclaration& type, const Member& member, std::size_t index,
                                            Problems& problems) {
    const HostFunction& function = member.functions[index];
    std::vector<const TypeInfo*> types(function.types.begin(), function.types.end());
    std::vector<std::size_t> outs;
    if (!function.address && !member.directCall && member.kind != MemberKind::Overridable)
        return problems.push_back("the function is null"), std::nullopt;
    if (types.empty()) {
        std::string problem;
        types = parseShape(catalog_, member.shape, outs, problem);
        if (types.empty())
            return problems.push_back(fmt::format("the shape '{}' is malformed: {}", member.shape, problem)),
                   std::nullopt;
        if (member.hasInstance) {
            const TypeInfo* self = type.isClass() ? type.facts.type->elementType : type.facts.type;
            types.insert(types.begin() + 1,
                         catalog_.keep({.kind = Kind::Reference, .size = sizeof(void*), .elementType = self}));
        }
    }
    if (constructsObject(type, member)) {
        types[0] = &kType<void>;
        types.insert(types.begin() + 1, type.facts.type);
    }

    Prototype prototype = prototypeOf(catalog_, types, member.hasInstance);
    for (const std::size_t out : outs) prototype.parameters[out + member.hasInstance].isOut = true;
    nameParameters(member, prototype, problems);
    std::vector<const TypeInfo*> callbacks;
    const auto check = [&](const Parameter& parameter, bool isResult) {
        const Surface surface{parameter.name, isResult, member.kind == MemberKind::Grid,
                              member.kind != MemberKind::Overridable};
        validate(catalog_, *parameter.declared, surface, problems, &callbacks);
        if (parameter.isOut && !parameter.isByRef)
            problems.push_back(
                fmt::format("{}: only a pointer or a reference that is not const can be out", parameter.name));
    };
    check(prototype.result, true);
    for (const Parameter& parameter : prototype.parameters) check(parameter, false);
    if (!problems.empty()) return std::nullopt;
    catalog_.callbacks.insert(catalog_.callbacks.end(), callbacks.begin(), callbacks.end());
    return prototype;
}

/// C# tells overloads apart by their parameters alone, and lets only methods share a name.
void Registry::claimName(const TypeDeclaration& type, const Member& member, std::string key, Problems& problems) {
    const bool canShare = isMethod(member) && key == member.name;
    const auto [claim, isNew] = names_.try_emplace(fmt::format("{}::{}", type.name, key), canShare);
    if (!isNew && !(canShare && claim->second)) problems.push_back(fmt::format("{} is already bound", key));
}

void Registry::bindFunction(const TypeDeclaration& type, const Member& member, std::size_t index, Problems& problems) {
    const HostFunction& function = member.functions[index];
    const Prototype& prototype = member.prototypes[index];
    const std::string name = methodNameOf(member, index);
    claimName(type, member, name + canonicalParameters(catalog_, prototype), problems);
    if (!problems.empty() || (!function.address && !member.directCall)) return;

    auto binding = std::make_unique<Binding>();
    binding->signature = canonicalSignature(catalog_, type.name, name, prototype);
    binding->prototype = prototype;
    binding->native = {function.address, function.state.get()};
    bool isRaw = prototype.result.passing == Passing::Raw, isRawButForHandles = isRaw;
    for (const Parameter& parameter : prototype.parameters) {
        binding->tags.push_back(parameter.tag());
        binding->classList.push_back(parameter.declaration);
        isRaw &= parameter.passing == Passing::Raw;
        isRawButForHandles &= parameter.passing <= Passing::Handle;
    }
    if (prototype.result.isStruct) binding->tags.push_back(ObjectType::ByRef);
    binding->classes = binding->classList.data();
    if (objects_) binding->records = objects_->records(), binding->indexMask = objects_->indexMask();

    if (member.directCall) {
        binding->native.address = reinterpret_cast<void*>(member.directCall);
        binding->entry = &callByHand<void>;
        visitScalar(prototype.result.type->code, [&]<class T>(T) { binding->entry = &callByHand<T>; });
    } else {
        if (constructsObject(type, member)) binding->constructed = function.types[0];
        binding->shape = shapeOf(binding->constructed ? prototypeOf(catalog_, function.types, false) : prototype,
                                 function.state != nullptr);
        if (!chooseRoute(*binding, member.route, function.thunk)) return problems.push_back("libffi cannot call it");
        binding->entry = isRaw ? binding->callNative : &callConverted;
        if (binding->route == Route::Trampoline && isRawButForHandles && !binding->constructed)
            binding->trampolines = trampolines_;
    }
    std::string signature = binding->signature;
    bindings_.add(std::move(signature), std::move(binding));
}

bool Registry::chooseRoute(Binding& binding, Route first, SharedCall thunk) {
    const auto take = [&](Route route, SharedCall call) {
        binding.route = route;
        binding.callNative = call;
        return call != nullptr;
    };
    if (first == Route::Trampoline && trampolines_ &&
        take(Route::Trampoline, trampolines_->trampolineFor(binding.shape)))
        return true;
    if (first != Route::Reflective && take(Route::Direct, thunk)) return true;
    binding.reflectiveCall = prepareReflectiveCall(binding.shape);
    return binding.reflectiveCall && take(Route::Reflective, &callReflectively);
}

} // namespace codicil::binding
