#include "vm/heap/object.h"
#include "vm/translate/importer.h"
#include "vm/types/delegates.h"
#include "vm/types/layout.h"
#include "vm/types/names.h"
#include "vm/types/resolve.h"

namespace codicil::vm {

using ir::CallKind;
using ir::Inst;
using ir::Op;

namespace {

enum class AccessorKind : I32 { Constructor, Method, StaticMethod, Field, StaticField };

Type* withoutByRef(Type* type) { return type->kind == TypeKind::ByRef ? type->element : type; }

/// The method of `owner` itself that an [UnsafeAccessor] stands for, or null.
Method* findAccessed(Type* owner, std::string_view name, Method* accessor, AccessorKind kind) {
    const Signature& wanted = signatureOf(accessor);
    for (const std::uint32_t row : methodRows(owner)) {
        Method* method = typesOf(owner).method(owner, row);
        if (method->name != name || method->isStatic() != (kind == AccessorKind::StaticMethod)) continue;
        if (!method->arguments.empty() && method->arguments.size() != accessor->arguments.size()) continue;
        if (!method->arguments.empty()) method = typesOf(owner).instantiate(method, accessor->arguments);
        const Signature& signature = signatureOf(method);
        if (std::ranges::equal(signature.parameters,
                               wanted.parameters.subspan(kind == AccessorKind::Constructor ? 0 : 1)) &&
            (kind == AccessorKind::Constructor || signature.result == wanted.result))
            return method;
    }
    return nullptr;
}

} // namespace

void Importer::callEachDelegate(Method* invoke, std::span<const Value> arguments, Exits& exits) {
    const DelegateFields fields(invoke->owner);
    Inst* self = arguments[0].inst;
    Inst* list = emitter_.load(Storage::Ref, self, fields.invocationList->offset);
    Inst* count = emitter_.load(Storage::I64, self, fields.invocationCount->offset);
    Inst* position = graph_.addressOf(graph_.newLocal(sizeof(I64)));
    emitter_.store(Storage::I64, position, 0, graph_.int64(0));
    ir::Block* loop = emitter_.jump().from->successors[0] = graph_.newBlock();
    emitter_.start(loop);

    Inst* index = emitter_.load(Storage::I64, position);
    Inst* following = emitter_.offset(index, 1);
    emitter_.store(Storage::I64, position, 0, following);
    std::vector<Value> copies{
        emitter_.load(Storage::Ref, emitter_.elementOf(list, index, sizeof(void*), kArrayDataOffset))};
    for (const Value& value : arguments.subspan(1))
        copies.push_back(value.structType ? emitter_.loadValue(value.structType, value.inst) : value);
    Exits returns;
    callDelegate(invoke, copies, returns);
    const Edge result = emitter_.merge(returns);

    auto [again, done] = emitter_.branch(Condition::Lt, following, count);
    again->from->successors[again->successor] = loop;
    done->stack = result.stack;
    exits.push_back(std::move(*done));
}

void Importer::callStub(Method* stub, std::span<const Value> arguments, Exits& exits) {
    switch (stub->kind) {
    case MethodKind::Unboxing: return callOnObject(stub->target, arguments, exits);
    case MethodKind::Dispatching: return callVirtual(stub->target, arguments, exits);
    case MethodKind::Multicast: return callEachDelegate(stub->target, arguments, exits);
    case MethodKind::ObjectArray: return callWithObjectArray(stub->target, arguments, exits);
    case MethodKind::OpenDelegate: {
        Signature signature = signatureOf(stub);
        signature.hasThis = false;
        Inst* method = emitter_.load(Storage::I64, arguments[0].inst, DelegateFields(stub->owner).openMethod->offset);
        return exits.push_back(
            emitter_.jump(emitter_.call(CallKind::Indirect, stub, signature, arguments.subspan(1), method)));
    }
    default: emitter_.invalid("an array's constructor is called as a method");
    }
}

void Importer::callWithObjectArray(Method* invoke, std::span<const Value> arguments, Exits& exits) {
    TypeSystem& types = emitter_.types;
    const Signature& signature = signatureOf(invoke);
    Type* handlerTypes[] = {types.arrayOf(types.primitive(ElementType::Object)), types.primitive(ElementType::Object)};
    Inst* array = emitter_.allocateArray(handlerTypes[0], graph_.int32(std::ssize(signature.parameters)));
    const auto offsetOf = [](std::size_t index) { return static_cast<I64>(kArrayDataOffset + index * sizeof(void*)); };
    const auto unbox = [&](Type* type, Inst* object) {
        return type->isValueType() ? emitter_.loadValue(type, emitter_.unbox(type, object))
                                   : emitter_.emit(Op::Cast, ValueType::I64, {object}, type);
    };

    for (std::size_t i = 0; i < signature.parameters.size(); ++i) {
        Type* type = withoutByRef(signature.parameters[i]);
        const Value value =
            type == signature.parameters[i] ? arguments[i + 1] : emitter_.loadValue(type, arguments[i + 1].inst);
        emitter_.store(Storage::Ref, array, offsetOf(i), emitter_.box(type, value));
    }
    Exits returns;
    callDelegate(invokeMethodOf(types.instantiate(types.core("System.Func`2"), handlerTypes)),
                 std::array<Value, 2>{arguments[0], array}, returns);
    Inst* result = emitter_.merge(returns).stack[0].inst;
    for (std::size_t i = 0; i < signature.parameters.size(); ++i)
        if (Type* type = withoutByRef(signature.parameters[i]); type != signature.parameters[i])
            emitter_.storeValue(type, arguments[i + 1].inst, 0,
                                unbox(type, emitter_.load(Storage::Ref, array, offsetOf(i))));
    exits.push_back(
        emitter_.jump(storageOf(signature.result) == Storage::Void ? Value() : unbox(signature.result, result)));
}

/// Returns false if the method is no [UnsafeAccessor], or names its types only in text.
bool Importer::callAccessor(Method* accessor, std::span<const Value> arguments, Exits& exits) {

    const Image& image = *accessor->owner->module->image;
    std::optional<ByteReader> attribute =
        image.findAttribute({Table::MethodDef, accessor->row}, {kCompilerServices, "UnsafeAccessorAttribute"});
    if (!attribute || !accessor->isStatic()) return false;
    for (const std::uint32_t row : image.metadata().list(column::kMethodParams, accessor->row))
        if (image.findAttribute({Table::Param, row}, {kCompilerServices, "UnsafeAccessorTypeAttribute"})) return false;

    const auto kind = attribute->read<AccessorKind>();
    std::string_view name = kind == AccessorKind::Constructor ? ".ctor" : accessor->name;
    if (attribute->read<std::uint16_t>() != 0) {
        attribute->take(2);
        attribute->take(attribute->compressed()); // "Name".
        name = attribute->text(attribute->compressed());
    }
    const Signature& signature = signatureOf(accessor);
    if (kind != AccessorKind::Constructor && arguments.empty())
        emitter_.invalid("an accessor has no parameter for its target");
    Type* owner = withoutByRef(kind == AccessorKind::Constructor ? signature.result : signature.parameters[0]);
    Field* field = kind >= AccessorKind::Field ? findField(owner, name) : nullptr;
    Method* method = kind < AccessorKind::Field ? findAccessed(owner, name, accessor, kind) : nullptr;

    if (method && kind == AccessorKind::Method) {
        callVirtual(method, arguments, exits);
    } else if (method && kind == AccessorKind::StaticMethod) {
        callDirect(method, arguments.subspan(1), exits);
    } else if (method) {
        stack_.insert(stack_.end(), arguments.begin(), arguments.end());
        importNew(method);
        if (emitter_.block) exits.push_back(emitter_.jump(pop()));
    } else if (field && field->isStatic() == (kind == AccessorKind::StaticField) &&
               signature.result == emitter_.types.byRefTo(typeOf(field))) {
        push(arguments[0]);
        importField(Il::Ldflda, field);
        exits.push_back(emitter_.jump(pop()));
    } else {
        const std::span<char> text = emitter_.types.arena().array<char>(name.size() + 1);
        std::ranges::copy(name, text.begin());
        throwThroughHelper(Helper::ThrowMissing, {graph_.pointer(owner), graph_.pointer(text.data()),
                                                  graph_.int32(kind >= AccessorKind::Field)});
    }
    return true;
}

} // namespace codicil::vm
