// Runs one method's IL on types until the state at each block stops changing (ECMA-335 III.1.8).
//
// IL declares no lifetimes for locals, so they are inferred: each variable that can hold a byref has a cell, whose
// scope follows the flow of control as the types on the stack do.
#pragma once

#include "vm/types/layout.h"
#include "vm/types/names.h"
#include "vm/types/resolve.h"
#include "vm/verify/items.h"
#include "vm/verify/regions.h"
#include "vm/verify/sandbox.h"
#include "vm/verify/verify.h"

#include <map>
#include <set>

namespace codicil::vm {

class MethodVerifier {
public:
    MethodVerifier(Method* method, IlBody& body);

    /// Leaves IlBody::kUnverified on each instruction that it has not accepted. It lists every use of a member that is
    /// missing or not allowed, and stops at the first other fault.
    std::vector<Refusal> run();

private:
    using Kind = Item::Kind;

    /// A byref variable, or the byrefs in a ref struct.
    struct Cell {
        Scope scope = Scope::Anywhere;
        Mutability mutability = Mutability::Writable;
        CellIndex target = kNoCell;

        bool join(const Cell& other);
    };
    struct Variable {
        Type* type;
        CellIndex cell = kNoCell;
    };
    struct State {
        std::vector<Item> stack;
        std::vector<Cell> cells;
        bool isThisRaw = false; ///< In the constructor of a class, until it has called another.
    };
    /// How one `localloc` block has been used. Unless all of that is plain data, it must all be of one type.
    struct BlockUse {
        Type* type = nullptr;
        bool isMixed = false;
        bool isPlain = true;
    };
    struct Prefixes {
        Type* constraint = nullptr;
        bool isReadOnly = false;
        bool isTail = false;
    };

    // method_verifier.cpp: control flow and variables.
    void declareVariables();
    CellIndex addCell(Cell initial, Scope limit);
    void verifyReachableBlocks();
    void verifyBlock(std::uint32_t start);
    void verifyInstruction(const IlInstruction& instruction);
    bool verifyControlFlow(const IlInstruction& instruction);
    void verifyPrefix(const IlInstruction& instruction);
    void dropRefStructBox();
    void verifyVariable(const IlInstruction& instruction);
    void verifyReturn();
    void enterTryBlocks();
    void branchTo(std::int64_t target, bool isLeave = false);
    void flowTo(std::uint32_t target, const State& state);
    bool widen(std::uint32_t target, const std::vector<Cell>& cells);
    void spend(std::size_t work, std::size_t keptBytes = 0);
    /// Bars the current instruction alone.
    void report(FailureKind kind, std::string reason);

    void push(const Item& item);
    /// A constructor's `this` is refused while it is raw, unless that is allowed.
    Item pop(bool allowsRawThis = false);
    Item popAs(Type* type);
    void popIndex();
    Item popReference();

    void setCell(CellIndex index, Cell value);
    /// The scope of the byrefs in the ref struct that `address` refers to.
    Scope contentAt(const Item& address);
    void storeContent(const Item& address, Scope scope, bool replaces);

    // verify_numbers.cpp
    bool verifyNumeric(const IlInstruction& instruction);
    void verifyArithmetic(Il op);
    void verifyComparison(bool testsOrder);
    std::uint32_t symbolOf(std::size_t variable);

    // verify_memory.cpp
    bool verifyObjectInstruction(const IlInstruction& instruction);
    bool verifyIndirect(Il op);
    void verifyLoad(Type* type);
    void verifyStore(Type* type, bool hasValue = true);
    void verifyElement(Il op, Type* type);
    void verifyField(const IlInstruction& instruction);
    void verifyStaticField(Il op, Field* field);
    void verifyToken(const IlInstruction& instruction);
    void verifyBox(Il op, Type* type);
    void verifyTypedReference(const IlInstruction& instruction);
    Item loadFrom(const Item& address);
    Type* typeOperand(const IlInstruction& instruction);
    Field* fieldOperand(const IlInstruction& instruction);
    void checkMentioned(Type* type);
    void checkUse(Field* field, const Item* holder);

    // verify_blocks.cpp: stackalloc, and constant data.
    void verifyLocalloc();
    void verifyBlockCopy(Il op);
    bool verifySpanOverBlock(Method* constructor);
    void useBlock(const Item& block, Type* type, Quantity count);
    void noteConstantData(Field* field, std::uint32_t next);

    // verify_calls.cpp
    void verifyCall(const IlInstruction& instruction, Prefixes prefixes);
    void verifyNew(Method* constructor);
    void verifyNewDelegate(Method* constructor);
    void verifyFunctionPointer(const IlInstruction& instruction, Type* constraint);
    Item popReceiver(Method* method, Il op, Type* constraint, Passing& passing);
    void verifyConstructorCall(Method* constructor, const Item& self);
    std::vector<Item> popArguments(Method* method);
    /// Applies what the callee may store in its ref struct arguments, and returns its result.
    Item passArguments(std::span<const Item> arguments, std::span<const Passing> passings, Type* result);
    Method* methodOperand(const IlInstruction& instruction, bool allowsDefinition = false);
    void checkUse(Method* method, const Item* instance);
    void checkAccess(Type* owner, std::string_view name, std::uint32_t flags, const Item* instance);

    Method* const method_;
    IlBody& body_;
    Module& module_;
    TypeSystem& types_;
    Sandbox& sandbox_;
    std::optional<Regions> regions_;
    std::vector<Variable> variables_; ///< The arguments, then the locals.
    std::size_t argumentCount_ = 0;
    bool keepsThis_ = false; ///< Argument 0 is `this` throughout.

    std::vector<Scope> limits_;    ///< For each cell, the narrowest scope that it may take on.
    std::vector<bool> holdsByRef_; ///< Else a ref struct.
    std::vector<Cell> everHeld_;   ///< A handler can start from any point of its try block.
    std::vector<Cell> writtenInPassing_;
    std::set<std::uint32_t> handlers_, leaveTargets_;

    std::unordered_map<std::uint32_t, State> entries_;
    std::set<std::uint32_t> pending_;
    std::unordered_map<std::uint32_t, BlockUse> blockUses_;
    std::set<const Type*> checkedTypes_;
    std::map<std::uint32_t, Refusal> findings_;
    std::int64_t workLeft_;
    std::size_t keptBytes_ = 0;

    // The block that is being verified.
    State state_;
    std::uint32_t offset_ = 0;
    Il previous_ = Il::Nop;
    Prefixes prefixes_;
    /// Which unknown number each variable holds, as long as only arithmetic has happened since.
    std::vector<std::pair<std::size_t, std::uint32_t>> symbols_;
    std::pair<std::uint32_t, Quantity> constantData_; ///< The call at that offset gives an address of so many bytes.
};

} // namespace codicil::vm
