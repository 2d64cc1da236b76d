#pragma once

#include "vm/ir/builder.h"
#include "vm/translate/translate.h"
#include "vm/types/type_system.h"

namespace codicil::vm {

/// An entry of the evaluation stack: a scalar, or the address of a struct in a temporary that nothing else refers to.
struct Value {
    ir::Inst* inst = nullptr; ///< Null for the result of a void method.
    Type* structType = nullptr;

    Value() = default;
    Value(ir::Inst* scalar, Type* structType = nullptr) : inst(scalar), structType(structType) {}
    bool operator==(const Value&) const = default;
};

/// A successor of a finished block that has yet to be filled in, with what flows along it.
struct Edge {
    ir::Block* from;
    std::size_t successor;
    std::vector<Value> stack;
    std::vector<ir::Inst*> variables; ///< The values that variables are known to hold; may be empty.
};

/// The numbers that a conversion can produce.
// clang-format off
enum class Numeric : std::uint8_t { I8, U8, I16, U16, I32, U32, I64, U64, F32, F64 };
// clang-format on

/// Builds IR in terms of .NET types. One emitter serves a method and all that is inlined into it.
class Emitter : public ir::Builder {
public:
    Emitter(ir::Graph& graph, Environment& environment, const TranslationRequest& request);

    Environment& environment;
    TypeSystem& types;
    const TranslationRequest& request;
    std::vector<ir::Block*>* layout; ///< Where started blocks are listed.
    ir::Region* region = nullptr;

    float weight = 1; ///< Of the blocks that are started.

    [[noreturn]] void invalid(std::string_view problem) const;
    [[nodiscard]] bool isInUntrustedCode() const;

    // Control flow.
    void start(ir::Block* next);
    /// Ends the block with a jump to nowhere yet.
    Edge jump(Value carried = {});
    /// Ends the block. The first edge is taken if the condition holds; either is empty if it never is.
    std::pair<std::optional<Edge>, std::optional<Edge>> branch(Condition condition, ir::Inst* a, ir::Inst* b);
    /// Continues where all of `edges` meet, and returns the stack and the variables there.
    Edge merge(std::span<Edge> edges);
    void resume(Edge edge) { merge({&edge, 1}); }
    void finishWithFailure(const Failure& failure);

    // Values.
    Value temporary(Type* type);
    /// A temporary that can hold any value of the same kind.
    ir::Inst* spillSlotFor(const Value& value);
    void spill(ir::Inst* slot, const Value& value, const Value& like);
    Value reload(ir::Inst* slot, const Value& like);
    ir::Inst* scalar(const Value& value) const;
    /// Applies the implicit conversions of CIL.
    ir::Inst* coerce(const Value& value, ValueType type, bool isUnsigned = false);
    ir::Inst* convert(ir::Inst* value, Numeric to, bool isSourceUnsigned);
    ir::Inst* convertChecked(ir::Inst* value, Numeric to, bool isSourceUnsigned);
    Value loadValue(Type* type, ir::Inst* address, I64 distance = 0, ir::Alias alias = nullptr);
    void storeValue(Type* type, ir::Inst* address, I64 distance, const Value& value, ir::Alias alias = nullptr);
    /// Where a struct can be read, for the last time, before anything else is written.
    ir::Inst* consume(const Value& value, Type* type);

    // Objects.
    ir::Inst* allocate(Type* type);
    ir::Inst* allocateArray(Type* type, ir::Inst* length);
    ir::Inst* box(Type* type, const Value& value);
    ir::Inst* unbox(Type* type, ir::Inst* object);
    ir::Inst* typeObject(ir::Inst* typeRecord);
    ir::Inst* lengthOf(ir::Inst* array);
    Value makeSpan(Type* type, ir::Inst* data, ir::Inst* length);
    /// Checks the array and the index.
    ir::Inst* elementOf(ir::Inst* array, const Value& index, std::uint32_t size, std::uint32_t dataOffset);
    void moveBytes(ir::Inst* to, ir::Inst* from, ir::Inst* size, bool mayHoldReferences);
    void initialize(Type* type);

    // Calls. `arguments` start with `this`.
    Value call(ir::CallKind kind, Method* method, const Signature& signature, std::span<const Value> arguments,
               ir::Inst* indirect = nullptr);
    void finishWithTailCall(ir::CallKind kind, Method* method, const Signature& signature,
                            std::span<const Value> arguments, ir::Inst* indirect);
    Value callNative(const NativeTarget& target, Method* method, std::span<const Value> arguments,
                     ir::Inst* shortcutResult = nullptr);
    Value callHost(const NativeTarget& target, Method* method, std::span<const Value> arguments);
    ir::Inst* callHelper(Helper helper, ValueType result, std::initializer_list<ir::Inst*> arguments);
    /// Does nothing if no tool wants it.
    void callProbe(const Probe& probe, const void* argument = nullptr);
    void finishWithReturn(Type* type, const Value& value);

private:
    struct Pieces;
    void addPieces(Pieces& pieces, Type* type, const Value& value, std::uint32_t offset);
    ir::Inst* makeCall(ir::Op op, Pieces& pieces, ir::CallInfo info, ValueType type);
    ir::Inst* makeScriptCall(ir::Op op, ir::CallKind kind, Method* method, const Signature& signature,
                             std::span<const Value> arguments, ir::Inst* indirect);
    ir::Inst* appendNative(const NativeTarget& target, Method* method, std::span<ir::Inst* const> slots,
                           ValueType type);
    ir::Local* resultBuffer(Type* type);
};

/// Marks a freshly made value with what its declared type tells.
ir::Inst* declareAs(ir::Inst* value, Type* type);

} // namespace codicil::vm
