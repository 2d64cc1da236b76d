// The one table of the interpreter's opcodes. It gives the enum here, and in handlers.cpp the handlers and the operand
// descriptions that the encoder, the disassembler and the checker read. A new opcode is a row, the struct that the row
// names, and a rule in select.cpp.
#pragma once

#include "vm/ir/graph.h"

namespace codicil::vm {
class Domain;
}

namespace codicil::vm::interp {

// clang-format off
#define CODICIL_BINARY_OPCODES(name, ...)                                                                   \
    CODICIL_OPCODE(name, Binary<operation::name, In>)                                                       \
    CODICIL_OPCODE(name##Imm, Binary<operation::name, Imm>)

#define CODICIL_UNARY_OPCODES(name, ...) CODICIL_OPCODE(name, Unary<operation::name>)

#define CODICIL_TEST_OPCODES(name, ...)                                                                     \
    CODICIL_OPCODE(Is##name, Compare<predicate::__VA_ARGS__>)                                               \
    CODICIL_OPCODE(If##name, Branch<predicate::__VA_ARGS__>)

/// A few general tests stand for all conditions, so that each fused instruction serves more code.
#define CODICIL_TYPE_TEST_OPCODES(T, Second)                                                                \
    CODICIL_TEST_OPCODES(InRange##T, InRange<T>)                                                            \
    CODICIL_TEST_OPCODES(Equal##T, Relation<Condition::Eq, T>)                                              \
    CODICIL_TEST_OPCODES(Less##T, Relation<Condition::Lt, T>)                                               \
    CODICIL_TEST_OPCODES(Second##T, Second<T>)

#define CODICIL_MEMORY_OPCODES(Mode)                                                                        \
    CODICIL_OPCODE(Load##Mode##I8, Load<mode::Mode, std::int8_t, I32>)                                      \
    CODICIL_OPCODE(Load##Mode##U8, Load<mode::Mode, std::uint8_t, I32>)                                     \
    CODICIL_OPCODE(Load##Mode##I16, Load<mode::Mode, std::int16_t, I32>)                                    \
    CODICIL_OPCODE(Load##Mode##U16, Load<mode::Mode, std::uint16_t, I32>)                                   \
    CODICIL_OPCODE(Load##Mode##I32, Load<mode::Mode, I32, I32>)                                             \
    CODICIL_OPCODE(Load##Mode##I64, Load<mode::Mode, I64, I64>)                                             \
    CODICIL_OPCODE(Load##Mode##F32, Load<mode::Mode, U32, Bits<F32>>)                                       \
    CODICIL_OPCODE(Load##Mode##F64, Load<mode::Mode, U64, Bits<F64>>)                                       \
    CODICIL_OPCODE(Store##Mode##I8, Store<mode::Mode, std::int8_t, In<I32>>)                                \
    CODICIL_OPCODE(Store##Mode##I16, Store<mode::Mode, std::int16_t, In<I32>>)                              \
    CODICIL_OPCODE(Store##Mode##I32, Store<mode::Mode, I32, In<I32>>)                                       \
    CODICIL_OPCODE(Store##Mode##I64, Store<mode::Mode, I64, In<I64>>)                                       \
    CODICIL_OPCODE(Store##Mode##F32, Store<mode::Mode, F32, In<F32>>)                                       \
    CODICIL_OPCODE(Store##Mode##F64, Store<mode::Mode, F64, In<F64>>)                                       \
    CODICIL_OPCODE(Store##Mode##Ref, Store<mode::Mode, Object*, In<Object*>>)                               \
    CODICIL_OPCODE(Store##Mode##Imm8, Store<mode::Mode, std::int8_t, Imm<I32>>)                             \
    CODICIL_OPCODE(Store##Mode##Imm16, Store<mode::Mode, std::int16_t, Imm<I32>>)                           \
    CODICIL_OPCODE(Store##Mode##Imm32, Store<mode::Mode, I32, Imm<I32>>)                                    \
    CODICIL_OPCODE(Store##Mode##Imm64, Store<mode::Mode, I64, Imm<I64>>)

/// A call or a return moves up to kMaxFusedPieces pieces itself.
#define CODICIL_PIECE_OPCODES(name, Piece, ...)                                                             \
    CODICIL_OPCODE(name##0, __VA_ARGS__::With<>)                                                            \
    CODICIL_OPCODE(name##1, __VA_ARGS__::With<Piece>)                                                       \
    CODICIL_OPCODE(name##2, __VA_ARGS__::With<Piece, Piece>)                                                \
    CODICIL_OPCODE(name##3, __VA_ARGS__::With<Piece, Piece, Piece>)                                         \
    CODICIL_OPCODE(name##4, __VA_ARGS__::With<Piece, Piece, Piece, Piece>)                                  \
    CODICIL_OPCODE(name##5, __VA_ARGS__::With<Piece, Piece, Piece, Piece, Piece>)

/// Expands CODICIL_OPCODE(name, struct) for each opcode. Selection does arithmetic on the order within each family.
#define CODICIL_OPCODES                                                                                     \
    CODICIL_BINARY_OPERATIONS(CODICIL_BINARY_OPCODES)                                                       \
    CODICIL_UNARY_OPERATIONS(CODICIL_UNARY_OPCODES)                                                         \
    CODICIL_TYPE_TEST_OPCODES(I32, Below)                                                            \
    CODICIL_TYPE_TEST_OPCODES(I64, Below)                                                            \
    CODICIL_TYPE_TEST_OPCODES(F32, AtMost)                                                            \
    CODICIL_TYPE_TEST_OPCODES(F64, AtMost)                                                            \
    CODICIL_OPCODE(ConstantI32, Constant<I32>)                                                              \
    CODICIL_OPCODE(ConstantI64, Constant<I64>)                                                              \
    CODICIL_OPCODE(ConstantF32, Constant<F32>)                                                              \
    CODICIL_OPCODE(ConstantF64, Constant<F64>)                                                              \
    CODICIL_OPCODE(Move, Move)                                                                              \
    CODICIL_OPCODE(AddressOfFrame, AddressOfFrame)                                                          \
    CODICIL_OPCODE(AddressOfIndex32, AddressOfIndex<U32>)                                                   \
    CODICIL_OPCODE(AddressOfSigned, AddressOfIndex<I32>)                                                    \
    CODICIL_OPCODE(AddressOfIndex64, AddressOfIndex<U64>)                                                   \
    CODICIL_OPCODE(AddressOfElement, AddressOfElement)                                                      \
    CODICIL_MEMORY_OPCODES(Frame)                                                                           \
    CODICIL_MEMORY_OPCODES(Field)                                                                           \
    CODICIL_MEMORY_OPCODES(Static)                                                                          \
    CODICIL_MEMORY_OPCODES(Element)                                                                         \
    CODICIL_MEMORY_OPCODES(Span)                                                                            \
    CODICIL_MEMORY_OPCODES(Index32)                                                                         \
    CODICIL_MEMORY_OPCODES(Signed)                                                                          \
    CODICIL_MEMORY_OPCODES(Index64)                                                                         \
    CODICIL_OPCODE(LoadChar, Load<mode::Char, std::uint16_t, I32>)                                          \
    CODICIL_OPCODE(StoreMemberRef, Store<mode::Member, Object*, In<Object*>>)                               \
    CODICIL_OPCODE(CopyFrameToFrame, Copy<mode::Frame, mode::Frame>)                                        \
    CODICIL_OPCODE(CopyFieldToFrame, Copy<mode::Frame, mode::Field>)                                        \
    CODICIL_OPCODE(CopyFrameToField, Copy<mode::Field, mode::Frame>)                                        \
    CODICIL_OPCODE(CopyFieldToField, Copy<mode::Field, mode::Field>)                                        \
    CODICIL_OPCODE(ZeroFrame, Zero<mode::Frame>)                                                            \
    CODICIL_OPCODE(ZeroField, Zero<mode::Field>)                                                            \
    CODICIL_OPCODE(MoveBytes, MoveBytes<false>)                                                             \
    CODICIL_OPCODE(MoveReferences, MoveBytes<true>)                                                         \
    CODICIL_OPCODE(CheckNull, CheckNull)                                                                    \
    CODICIL_OPCODE(CheckRange, CheckRange<In, In>)                                                          \
    CODICIL_OPCODE(CheckRangeImm, CheckRange<In, Imm>)                                                      \
    CODICIL_OPCODE(CheckImmRange, CheckRange<Imm, In>)                                                      \
    CODICIL_OPCODE(CheckIndex, CheckIndex<In>)                                                              \
    CODICIL_OPCODE(CheckIndexImm, CheckIndex<Imm>)                                                          \
    CODICIL_OPCODE(GridPosition, GridPosition)                                                              \
    CODICIL_OPCODE(CheckUnbox, CheckUnbox)                                                                  \
    CODICIL_OPCODE(CheckArrayType, CheckArrayType)                                                          \
    CODICIL_OPCODE(StoreReference, StoreReference)                                                          \
    CODICIL_OPCODE(AsExact, TestType<test::Exact, false>)                                                   \
    CODICIL_OPCODE(AsClass, TestType<test::Class, false>)                                                   \
    CODICIL_OPCODE(AsOther, TestType<test::Cached, false>)                                                  \
    CODICIL_OPCODE(CastExact, TestType<test::Exact, true>)                                                  \
    CODICIL_OPCODE(CastClass, TestType<test::Class, true>)                                                  \
    CODICIL_OPCODE(CastOther, TestType<test::Cached, true>)                                                 \
    CODICIL_OPCODE(TypeObject, TypeObject)                                                                  \
    CODICIL_OPCODE(InitializeType, InitializeType)                                                          \
    CODICIL_OPCODE(New, New)                                                                                \
    CODICIL_OPCODE(NewSlowly, NewSlowly)                                                                      \
    CODICIL_OPCODE(NewArray, NewArray)                                                                      \
    CODICIL_PIECE_OPCODES(Call, Argument, Call<callee::Direct>)                                             \
    CODICIL_PIECE_OPCODES(CallVirtual, Argument, Call<callee::Virtual>)                                     \
    CODICIL_PIECE_OPCODES(CallLookup, Argument, Call<callee::Lookup>)                                       \
    CODICIL_PIECE_OPCODES(CallIndirect, Argument, Call<callee::Indirect>)                                   \
    CODICIL_PIECE_OPCODES(CallNative, Argument, CallOut<callSeam>)                                          \
    CODICIL_PIECE_OPCODES(CallHost, Argument, CallOut<callBinding>)                                         \
    CODICIL_PIECE_OPCODES(Return, ResultPiece, Return)                                                      \
    CODICIL_OPCODE(ReturnValue, ReturnValue)                                                                \
    CODICIL_OPCODE(SetResultPiece, SetResultPiece)                                                          \
    CODICIL_OPCODE(SetResultBytes, SetResultBytes)                                                          \
    CODICIL_OPCODE(Jump, Jump)                                                                              \
    CODICIL_OPCODE(Switch, Switch)                                                                          \
    CODICIL_OPCODE(TailCall, TailCall<callee::Direct>)                                                      \
    CODICIL_OPCODE(TailCallVirtual, TailCall<callee::Virtual>)                                              \
    CODICIL_OPCODE(TailCallLookup, TailCall<callee::Lookup>)                                                \
    CODICIL_OPCODE(TailCallIndirect, TailCall<callee::Indirect>)                                            \
    CODICIL_OPCODE(Throw, Throw<ThrowKind::Fresh>)                                                          \
    CODICIL_OPCODE(Rethrow, Throw<ThrowKind::Rethrow>)                                                      \
    CODICIL_OPCODE(ResumeUnwind, ResumeUnwind)                                                              \
    CODICIL_OPCODE(Fail, Fail)                                                                              \
    CODICIL_OPCODE(ClearFrame, ClearFrame)                                                                  \
    CODICIL_OPCODE(CountCall, CountCall)                                                                    \
    CODICIL_OPCODE(CountLoop, CountLoop)                                                                    \
    CODICIL_OPCODE(CountBlock, CountBlock)                                                                  \
    CODICIL_OPCODE(Transfer, Transfer)                                                                      \
    CODICIL_OPCODE(Profile, Profile)                                                                        \
    CODICIL_OPCODE(Exit, Exit)

enum class Opcode : std::uint16_t {
#define CODICIL_OPCODE(name, ...) name,
    CODICIL_OPCODES
#undef CODICIL_OPCODE
};
// clang-format on

inline constexpr std::size_t kOpcodeCount = static_cast<std::size_t>(Opcode::Exit) + 1;
inline constexpr std::size_t kMaxFusedPieces = 5;

constexpr Opcode operator+(Opcode base, std::size_t distance) {
    return static_cast<Opcode>(static_cast<std::size_t>(base) + distance);
}
constexpr std::size_t operator-(Opcode a, Opcode b) {
    return static_cast<std::size_t>(a) - static_cast<std::size_t>(b);
}

enum class Role : std::uint8_t {
    In,
    Out,
    Frame,
    Result,
    Argument,
    ResultPiece,
    Target,
    Immediate,
    State,
    Address,
    Type,
    Method,
};

constexpr bool isInput(Role role) { return role == Role::In || role == Role::Argument || role == Role::ResultPiece; }

/// What a slot holds. The first four are the ValueTypes.
enum class Tag : std::uint8_t { I32, I64, F32, F64, Any };

struct OperandInfo {
    Role role;
    Tag tag;
    std::uint8_t size;
};

using Handler = void (*)(const std::byte* ip, std::byte* frame, Domain* domain, std::int64_t countdown);

struct OpcodeInfo {
    const char* name;
    Handler handler;
    std::span<const OperandInfo> operands;
    std::uint32_t size;
    bool hasSlowPath;
};

const OpcodeInfo& infoOf(Opcode opcode);

/// The opcode of the instruction at `ip`, fused or not.
Opcode opcodeAt(const std::byte* ip);

} // namespace codicil::vm::interp
