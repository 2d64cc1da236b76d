// The IR: typed SSA over scalars. Structs, and variables whose address is taken, start in frame memory (Local), and the
// optimiser promotes what it can.
//
// A handler's first block has no predecessor and is a root of its own, like the entry. So no SSA value is ever live
// into a handler: what a handler needs, it loads from frame memory.
#pragma once

#include "vm/ir/scalar_operations.h"
#include "vm/metadata/byte_reader.h"
#include "vm/metadata/failure.h"
#include "vm/types/type.h"
#include "vm/types/type_system.h"

#include <forward_list>
#include <memory_resource>
#include <unordered_map>
#include <vector>

namespace codicil::vm::ir {

inline constexpr std::uint32_t kSlotSize = 16;

// clang-format off
// Rows: name, traits. Inputs come first in the comments, then the fields that the operation uses.
#define CODICIL_IR_OPERATIONS(X)                                                                                       \
    X(Constant,       kPure)             /* value. It is in no block. */                                               \
    X(LocalAddress,   kPure)             /* local, value: an offset into it. It is in no block. */                     \
    X(Parameter,      kUnique)           /* local, value: what that part of an incoming local holds on entry */        \
    X(Phi,            kUnique)           /* one input for each predecessor */                                          \
    X(Compare,        kPure)             /* a, b; condition */                                                         \
    X(ElementAddress, kPure)             /* base, index (an I32 is unsigned); scale, value: an offset */               \
    X(Length,         kPure)             /* an array or a string that is not null */                                   \
    X(TypeOf,         kPure)             /* an object that is not null */                                              \
    X(TypeObject,     kPure)             /* a Type record; gives its System.Type */                                    \
    X(IsInstance,     kPure)             /* object; operand. Gives the object or null. */                              \
    X(Load,           kReads)            /* address; storage, value: an offset; alias */                               \
    X(Store,          kWrites)           /* address, stored; as Load */                                                \
    X(Copy,           kWrites)           /* to, from; operand: the struct type */                                      \
    X(Zero,           kWrites)           /* address; scale: the size */                                                \
    X(MoveBytes,      kWrites)           /* to, from, size; storage is Ref if the bytes may hold references */         \
    X(StoreReference, kWrites)           /* array, index, stored: with all three checks of stelem.ref */               \
    X(CheckNull,      kFaults)           /* address */                                                                 \
    X(CheckRange,     kFaults)           /* index, length: compared unsigned */                                        \
    X(GridPosition,   kFaults)           /* a two-dimensional array, row, column: checks all three, gives an index */ \
    X(Cast,           kFaults)           /* object; operand. Gives the object. */                                      \
    X(CheckUnbox,     kFaults)           /* object; operand */                                                         \
    X(CheckArrayType, kFaults)           /* array; operand: its exact type, for ldelema */                             \
    X(InitializeType, kWrites)           /* operand */                                                                 \
    X(Allocate,       kUnique)           /* operand */                                                                 \
    X(AllocateArray,  kUnique | kFaults) /* length, an I32; operand: the array or string type */                       \
    X(Call,           kWrites)           /* one input for each of call->pieces, then an indirect call's Method */      \
    X(CountCall,      kKept)             /* In cold code: replaces it once the method is hot. */                       \
    X(CountLoop,      kKept)             /* Likewise, for the loop that starts at its site. */                         \
    X(CountBlock,     kKept)             /* value: the address of a 16-bit counter */ \
    X(Profile,        kKept)             /* a Type or a Method; profile */                                             \
    X(Jump,           kKept)                                                                                           \
    X(Branch,         kKept)             /* a, b; condition. The first successor is taken when it holds. */            \
    X(Switch,         kKept)             /* index. The last successor is the default. */                               \
    X(Return,         kKept)             /* nothing, a scalar, or one input for each of call->pieces */                \
    X(TailCall,       kKept)             /* as Call; the callee takes over the frame */ \
    X(Throw,          kKept)             /* exception; value is 1 for a rethrow, which keeps the trace */              \
    X(ResumeUnwind,   kKept)             /* region: the one whose finally or fault has ended */                        \
    X(Transfer,       kKept)             /* variables; goes on in other code at the loop of its site. value: a Tier */ \
    X(Fail,           kKept)             /* failure: why the code from here on could not be translated */              \
    X(Unreachable,    kKept)

enum class Op : std::uint8_t {
    CODICIL_BINARY_OPERATIONS(CODICIL_AS_NAME)
    CODICIL_UNARY_OPERATIONS(CODICIL_AS_NAME)
    CODICIL_IR_OPERATIONS(CODICIL_AS_NAME)
};
// clang-format on

struct OpInfo {
    const char* name;
    std::uint8_t traits;
    ValueType result; ///< Of a scalar operation.
};
const OpInfo& infoOf(Op op);

constexpr bool isBinary(Op op) { return op < Op::NegI32; }
constexpr bool isUnary(Op op) { return op >= Op::NegI32 && op < Op::Constant; }

constexpr ValueType valueTypeOf(Storage storage) {
    using enum ValueType;
    constexpr ValueType kTypes[] = {I32, I32, I32, I32, I32, I64, F32, F64, I64, Void, Void};
    return kTypes[static_cast<std::size_t>(storage)];
}

constexpr Storage storageOf(ValueType type) {
    constexpr Storage kStorages[] = {Storage::I32, Storage::I64, Storage::F32, Storage::F64, Storage::Void};
    return kStorages[static_cast<std::size_t>(type)];
}

struct Block;

/// A place in the IL of the method itself (frame 0), or of one that was inlined.
struct Site {
    std::uint32_t frame = 0;
    std::uint32_t ilOffset = 0;
    bool operator==(const Site&) const = default;
};

struct InlineFrame {
    Method* method;
    Site caller;
};

/// A piece of frame memory.
struct Local {
    static constexpr std::uint32_t kUnplaced = ~0U;

    std::uint32_t id;
    std::uint32_t size;
    std::uint32_t offset = kUnplaced; ///< From the frame's start. Fixed early where other code relies on it.
    bool isIncoming = false;          ///< It holds a value on entry.
    bool isWidened = false;           ///< It is an incoming small integer that fills 32 bits.
    bool isPinned = false;            ///< It must stay in memory.
};

/// One try block, with one handler.
struct Region {
    enum class Kind : std::uint8_t { Catch, Filter, Cleanup };

    std::uint32_t id;
    Kind kind;
    Region* parent; ///< The next to be tried.
    Type* catchType;
    Block* handler;
    Block* filter;
    Local* state; ///< A HandlerState.
};

/// What the unwinder leaves in a region's state before it enters the handler or the filter.
struct HandlerState {
    Object* exception;
    std::byte* frame;         ///< For a filter, which runs in a frame of its own: the method's. Else the catching one.
    std::uint64_t catchIndex; ///< The catching region.
};

/// Part of the arguments or of a struct result: a scalar, or `size` bytes at the address that the input gives.
struct Piece {
    std::uint32_t offset;
    std::uint32_t size;
    bool isWhole = false; ///< It is an argument that is one scalar.
};

// clang-format off
enum class CallKind : std::uint8_t {
    Direct,
    Virtual,  ///< Through a slot of the vtable.
    Lookup,   ///< An interface method or a generic virtual one.
    Indirect,
    Native,   ///< `native` is a seam or a helper.
    Host,     ///< `native` is a binding::Binding.
};
// clang-format on

struct CallInfo {
    CallKind kind = CallKind::Direct;
    Method* method = nullptr;
    const void* native = nullptr;
    std::span<const Piece> pieces; ///< Ascending.
    std::uint32_t argumentsSize = 0;
    Local* resultBuffer = nullptr;
    bool writesNothing = false; ///< No memory that the caller has read can change.
};

/// The commonest receiver types, or delegate methods, at one call site.
struct SiteProfile {
    static constexpr std::size_t kWidth = 4;

    std::uint32_t ilOffset;
    std::uint32_t total;
    void* keys[kWidth];
    std::uint32_t counts[kWidth];

    void record(void* key);
};

/// What is known of a reference.
struct Known {
    Type* type = nullptr; ///< The object, if there is one, is of this type or a subtype.
    bool isExact = false;
    bool isNonNull = false;
};

/// Accesses with different, non-null aliases touch different memory: each class field and static has its own.
using Alias = const void*;
/// All array elements share one.
inline constexpr Alias kElementAlias = &kSlotSize;

struct Inst {
    Op op;
    ValueType type;
    Storage storage = Storage::Void;
    Condition condition = Condition::Eq;
    std::uint32_t id = 0;
    std::uint32_t scale = 0;
    Site site;
    std::span<Inst*> inputs;
    I64 value = 0; ///< A constant's bits, zero-extended if it has 32.
    union {
        Type* operand = nullptr;
        Local* local;
        Region* region;
        CallInfo* call;
        SiteProfile* profile;
        const Failure* failure;
        Alias alias;
    };
    Known known;
    Block* block = nullptr;
    Inst* replacement = nullptr; ///< Set by a pass, which then redirects the uses.

    [[nodiscard]] bool isConstant() const { return op == Op::Constant; }
    [[nodiscard]] bool isZero() const { return isConstant() && value == 0; }
    /// An integer constant, sign-extended.
    [[nodiscard]] I64 integer() const { return type == ValueType::I32 ? static_cast<I32>(value) : value; }
    template <class T>
    [[nodiscard]] T* pointer() const {
        return reinterpret_cast<T*>(value);
    }
    /// Whether it must run even if its result is not used.
    [[nodiscard]] bool hasEffect() const;
    [[nodiscard]] bool writesMemory() const {
        return (infoOf(op).traits & kWrites) != 0 && !(op == Op::Call && call->writesNothing);
    }
};

inline Inst* resolved(Inst* inst) {
    while (inst->replacement) inst = inst->replacement;
    return inst;
}

struct Block {
    explicit Block(std::pmr::memory_resource* memory)
        : phis(memory), body(memory), successors(memory), predecessors(memory) {}

    std::uint32_t id = 0;
    bool isRoot = false;
    bool isCold = false;
    bool isAbortPoint = false;  ///< It starts in untrusted code, so no trusted method is halfway through its work.
    float weight = 1;           ///< About how often it runs for each time that the code is entered.
    Block* preheader = nullptr; ///< Set last: a dominator outside its loops that runs less often, if there is one.
    Region* region = nullptr;
    std::pmr::vector<Inst*> phis;
    std::pmr::vector<Inst*> body;
    Inst* end = nullptr;
    std::pmr::vector<Block*> successors;
    std::pmr::vector<Block*> predecessors; ///< A block appears once for each edge.

    template <class Visit>
    void forEachInst(const Visit& visit) {
        for (Inst* inst : phis) visit(inst);
        for (Inst* inst : body) visit(inst);
        visit(end);
    }
};

/// Whether nothing that can collect lies between the object's allocation and the end of `before`, so that it is young.
bool isFreshAt(const Inst* object, std::span<Inst* const> before);

/// Fails with OutOfMemory rather than hand out more than its limit in all.
class BoundedMemory final : public std::pmr::memory_resource {
public:
    explicit BoundedMemory(std::size_t limit) : left_(limit) {}
    void take(std::size_t size);

private:
    void* do_allocate(std::size_t size, std::size_t alignment) override;
    void do_deallocate(void* address, std::size_t size, std::size_t alignment) override;
    [[nodiscard]] bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }

    std::size_t left_;
};

/// One method's IR. It owns all of its parts.
class Graph {
    TypeSystem& types_;
    BoundedMemory bound_;
    std::pmr::monotonic_buffer_resource memory_{std::size_t{16} << 10, &bound_};

public:
    Graph(TypeSystem& types, std::size_t memoryLimit) : types_(types), bound_(memoryLimit) {}

    /// Any pass whose work can outgrow the graph must say so, for the budget's sake.
    void charge(std::size_t units) const { types_.charge(units); }
    /// Likewise for memory that it keeps outside the graph.
    void chargeMemory(std::size_t size) { bound_.take(size); }

    std::vector<Block*> blocks; ///< In the order of the final code; the entry is first.
    std::vector<Local*> locals;
    std::vector<Region*> regions;
    std::vector<InlineFrame> frames;
    bool clearsFrame = false;    ///< On entry, it wipes what earlier frames left, which would keep objects alive.
    std::uint32_t fixedSize = 0; ///< The start of the frame, which the locals that are already placed take.

    Inst* newInst(Op op, ValueType type, std::span<Inst* const> inputs = {});
    Block* newBlock();
    Local* newLocal(std::uint32_t size);

    Inst* constant(ValueType type, I64 bits);
    Inst* int32(I64 value) { return constant(ValueType::I32, value); }
    Inst* int64(I64 value) { return constant(ValueType::I64, value); }
    Inst* pointer(const void* address) { return int64(reinterpret_cast<I64>(address)); }
    /// The object must outlive the code.
    Inst* object(Object* object);
    Inst* addressOf(Local* local, I64 offset = 0);
    const Failure* keep(const Failure& failure) { return &failures_.emplace_front(failure); }

    template <class T>
    std::span<T> array(std::size_t count) {
        T* items =
            static_cast<T*>(memory_.allocate(count * sizeof(T), alignof(T))); // NOLINT(bugprone-sizeof-expression)
        std::uninitialized_value_construct_n(items, count);
        return {items, count};
    }
    template <class T>
    T* make() {
        return array<T>(1).data();
    }

    [[nodiscard]] std::uint32_t instCount() const { return instCount_; }
    [[nodiscard]] std::uint32_t blockCount() const { return blockCount_; }

    template <class Visit>
    void forEachInst(const Visit& visit) {
        for (Block* block : blocks) {
            charge(1 + block->body.size() / 8);
            block->forEachInst(visit);
        }
    }

private:
    std::pmr::unordered_map<I64, Inst*> constants_[4] = {
        std::pmr::unordered_map<I64, Inst*>(&memory_), std::pmr::unordered_map<I64, Inst*>(&memory_),
        std::pmr::unordered_map<I64, Inst*>(&memory_), std::pmr::unordered_map<I64, Inst*>(&memory_)};
    std::forward_list<Failure> failures_;
    std::uint32_t instCount_ = 0;
    std::uint32_t blockCount_ = 0;
};

} // namespace codicil::vm::ir
