// Turns the IL of one method into IR, by running it on an abstract stack. A callee is inlined by a further importer
// that starts from the caller's own values, so that its tests on types and constants fold before their dead branches
// load anything.
//
// Variables are frame memory, which the optimiser promotes later. Along a path on which a variable's value is known,
// it is used directly.
#pragma once

#include "vm/metadata/pdb.h"
#include "vm/translate/emitter.h"
#include "vm/translate/method_facts.h"

#include <map>
#include <set>

namespace codicil::vm {

class Importer {
public:
    /// The paths by which a call returns; each carries the result, if there is one.
    using Exits = std::vector<Edge>;

    /// `caller` is null for the method that is being translated.
    Importer(Emitter& emitter, Method* method, const Importer* caller);

    void importMethod();

private:
    /// Each finally is imported twice, so that its ordinary path never meets its exceptional one. `copies` has a bit
    /// for each enclosing finally that is the exceptional copy.
    struct Position {
        std::uint32_t offset;
        std::uint32_t copies;
        auto operator<=>(const Position&) const = default;
    };

    struct IlBlock {
        std::vector<Edge> edges;
        std::vector<ir::Block*> layout;
        bool isStarted = false;
        // Set if it was started while edges could still arrive:
        ir::Block* header = nullptr;
        std::vector<Value> stackShape;
        std::vector<ir::Inst*> stackSlots;
    };

    struct Variable {
        Type* type;
        ir::Inst* address = nullptr;
        ir::Inst* bound = nullptr; ///< Instead of an address: the value of an argument that never changes.
        bool isTracked = false;    ///< Only starg and stloc change it.
    };

    /// One copy of a finally or a fault, and where control goes after it.
    struct Cleanup {
        ir::Inst* selector;
        ir::Block* dispatch;
        std::vector<ir::Block*> continuations;
    };

    // importer.cpp: variables and control flow.
    void declareArguments();
    void declareLocals();
    void bindArguments(std::span<const Value> arguments);
    void importInlined(std::span<const Value> arguments, Exits& exits);
    void importBody(std::uint32_t entryOffset);
    void importBlock(Position position, IlBlock& block);
    void startBlock(IlBlock& block);
    [[noreturn]] void failUnverified() const;
    void connect(const Edge& edge, const IlBlock& block);
    void flowTo(Edge edge, Position target);
    /// Adds the current stack and variables to an edge that leaves the current block.
    void branchTo(std::optional<Edge> edge, std::int64_t offset);
    void importBranch(const IlInstruction& instruction);
    void importSwitch(const IlInstruction& instruction);
    void importReturn();
    std::size_t variableIndex(const IlInstruction& instruction) const;
    ir::Inst* addressOf(std::size_t variable);
    Value loadVariable(std::size_t index);
    void storeVariable(std::size_t index, const Value& value);
    void push(const Value& value) { stack_.push_back(value); }
    Value pop();
    ir::Inst* popWord() { return emitter_.coerce(pop(), ValueType::I64); }
    std::vector<Value> popArguments(std::size_t count);
    /// The next instruction, if it is in the same block; else a Nop.
    [[nodiscard]] IlInstruction peek() const;

    // import_tiers.cpp: what cold code counts, and what hot code makes of it.
    void prepareCounts();
    void count(std::uint32_t offset);
    [[nodiscard]] float weightAt(std::uint32_t offset) const;
    [[nodiscard]] bool hasNeverReached(std::uint32_t offset) const;
    bool importLoopHeader();
    void transferTo(Tier tier);
    [[nodiscard]] bool isLoopTest(std::uint32_t offset) const;

    // probes.cpp: what a debugger needs.
    static std::span<const SequencePoint> probedStatementsOf(const Method* method, const Environment& environment);
    void probeStatement();

    // import_regions.cpp: exception handling.
    template <class Test>
    const ExceptionClause* findClause(const Test& test) const;
    [[nodiscard]] const ExceptionClause* filterAt(std::uint32_t offset) const;
    [[nodiscard]] bool isInHandler(std::uint32_t offset) const;
    [[nodiscard]] std::uint32_t finallyDepth(std::uint32_t offset) const;
    ir::Region* regionAt(Position position);
    ir::Region* regionOf(const ExceptionClause& clause, std::uint32_t copies);
    ir::Block* importHandlerEntry(const ExceptionClause& clause, ir::Region& region, Position target);
    void enterCleanup(const ExceptionClause& clause, std::uint32_t copies);
    void importLeave(std::int64_t target);
    void importEndFinally();
    void importRethrow();
    void finishCleanups();

    // import_instructions.cpp: numbers and memory.
    void importInstruction(const IlInstruction& instruction);
    bool importArithmetic(Il op);
    bool importConversion(Il op);
    bool importIndirect(Il op);
    std::pair<ir::Inst*, ir::Inst*> popOperands(bool isUnsigned);
    void importLocalloc();

    // import_objects.cpp: fields, arrays, boxes and tokens.
    bool importObjectInstruction(const IlInstruction& instruction);
    void importField(Il op, Field* field);
    void importStaticField(Il op, Field* field);
    void importLoadElement(Type* type);
    void importStoreElement(Type* type);
    void importElementAddress(Type* type);
    void importBox(Type* type);
    void importRefStructBox(Type* type);
    void importCast(ir::Op op, Type* type);
    void importToken(Token token);
    void importTypedReference(const IlInstruction& instruction);
    bool importFieldData(Field* field, Method* consumer);
    Type* typeOperand(const IlInstruction& instruction);

    // import_calls.cpp: calls, construction and inlining.
    void importCall(const IlInstruction& instruction);
    void guardCallee(Method* method, std::span<const Value> arguments, bool hasReceiver);
    void importIndirectCall(Token token);
    void importNew(Method* constructor);
    void importNewDelegate(Type* type, std::span<const Value> arguments);
    void importFunctionPointer(const IlInstruction& instruction);
    Method* methodOperand(const IlInstruction& instruction);
    Method* applyConstraint(Type* constraint, Method* method, std::span<Value> arguments, bool& isVirtual);
    void callVirtual(Method* method, std::span<const Value> arguments, Exits& exits);
    void callOnObject(Method* method, std::span<const Value> arguments, Exits& exits);
    void callDelegate(Method* invoke, std::span<const Value> arguments, Exits& exits);
    void callDirect(Method* method, std::span<const Value> arguments, Exits& exits);
    bool callWithoutIl(Method* method, std::span<const Value> arguments, Exits& exits);
    bool tryIntrinsic(Method* method, std::span<const Value> arguments, Exits& exits);
    void emitCall(ir::CallKind kind, Method* method, const Signature& signature, std::span<const Value> arguments,
                  Exits& exits, ir::Inst* indirect = nullptr);
    void throwThroughHelper(Helper helper, std::initializer_list<ir::Inst*> arguments);
    template <class Expand>
    void speculate(ir::Inst* key, const Expand& expand);
    [[nodiscard]] bool shouldInline(Method* callee, std::span<const Value> arguments) const;
    void continueAfter(Exits& exits);

    // import_stubs.cpp: methods whose bodies the VM supplies.
    void callStub(Method* stub, std::span<const Value> arguments, Exits& exits);
    void callEachDelegate(Method* invoke, std::span<const Value> arguments, Exits& exits);
    void callWithObjectArray(Method* invoke, std::span<const Value> arguments, Exits& exits);
    bool callAccessor(Method* accessor, std::span<const Value> arguments, Exits& exits);

    Emitter& emitter_;
    ir::Graph& graph_;
    Method* method_;
    Module& module_;
    const Importer* caller_;
    const IlBody* body_ = nullptr;
    std::uint32_t frame_;
    std::uint32_t depth_;
    float entryWeight_;
    std::span<std::uint16_t> counts_;           ///< Empty if the method has not run.
    Exits* exits_ = nullptr;                    ///< Null unless it is being inlined.
    std::span<const SequencePoint> statements_; ///< Empty unless they are to have probes.

    std::vector<Variable> variables_; ///< The arguments, then the locals.
    std::size_t argumentCount_ = 0;
    std::map<Position, IlBlock> blocks_;
    std::set<Position> pending_;
    std::map<std::pair<const ExceptionClause*, std::uint32_t>, ir::Region*> regions_;
    std::map<std::pair<const ExceptionClause*, std::uint32_t>, Cleanup> cleanups_;
    std::vector<ir::Block*> handlerEntries_;

    // The block that is being imported.
    Position position_{};
    std::uint32_t next_ = 0;
    std::vector<Value> stack_;
    std::vector<ir::Inst*> known_;
    bool isInLoop_ = false;
    bool isRare_ = false; ///< It throws, or has never run.
    const ExceptionClause* filter_ = nullptr;
    Type* constraint_ = nullptr; ///< From a `constrained.` prefix.
    bool hasTailPrefix_ = false;
    bool isMakingTailCall_ = false;
    bool isReadOnly_ = false; ///< From a `readonly.` prefix.
    ir::Inst* lastFunctionPointer_ = nullptr;
};

} // namespace codicil::vm
