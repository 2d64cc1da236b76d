#include "tests/stack_layout/check.h"

#include "tests/binding/fake_context.h"
#include "tests/stack_layout/subject.h"

#if CODICIL_JIT
#include "jit/trampolines.h"
#endif

#include <fmt/core.h>

namespace codicil::stack_layout {
namespace {

using namespace binding;
using Form = NativeType::Form;
using Slots = std::array<StackData, 48>;

constexpr std::size_t kGuardBytes = 16;
constexpr std::uint8_t kGuard = 0xA5;

void require(bool holds, const char* invariant) {
    if (!holds) throw std::runtime_error(invariant);
}

bool haveSameBytes(const auto& a, const auto& b) { return std::memcmp(&a, &b, sizeof a) == 0; }

/// Padding may differ.
bool isSameValue(const NativeType& type, const void* a, const void* b) {
    if (type.form != Form::Struct) return type.code == TypeCode::Void || std::memcmp(a, b, type.size) == 0;
    bool isSame = true;
    for (const Leaf& leaf : type.leaves)
        visitScalar(leaf.code, [&](auto scalar) {
            isSame &= std::memcmp(static_cast<const char*>(a) + leaf.offset, static_cast<const char*>(b) + leaf.offset,
                                  sizeof scalar) == 0;
        });
    return isSame;
}

/// The interpreter, as far as a handler sees it.
struct Machine {
    const std::uint32_t* instruction;
    StackData* frame;
    std::int64_t countdown;
    bool hasRaised;
    bool hasArrived;
};

void nextHandler(const std::uint32_t* instruction, StackData* frame, Machine* machine, std::int64_t countdown) {
    machine->hasArrived =
        instruction == machine->instruction && frame == machine->frame && countdown == machine->countdown;
}

const InstructionLayout kLayout = {8,
                                   12,
                                   16,
                                   24,
                                   8,
                                   offsetof(Machine, instruction),
                                   offsetof(Machine, frame),
                                   offsetof(Machine, countdown),
                                   offsetof(Machine, hasRaised),
                                   offsetof(Object, payload),
                                   nullptr,
                                   nullptr,
                                   false};

/// One set of values, and what every route must make of them.
class Trial {
public:
    Trial(const Registry& registry, const Binding& model, const Subject& subject, Choices& choices)
        : context_(registry), shape_(model.shape), subject_(subject), choices_(choices) {
        for (std::size_t i = 0; i < shape_.parameters.size(); ++i) {
            values_.push_back(randomValue(shape_.parameters[i]));
            arguments_.push_back(slotFor(shape_.parameters[i], model.prototype.parameters[i], values_.back()));
        }
        callee.result = randomValue(shape_.result);
        buffer_.resize(shape_.result.size + 2 * kGuardBytes);
        if (shape_.result.form == Form::Struct)
            arguments_.push_back({{.byRef = &buffer_[kGuardBytes]}, ObjectType::ByRef, 0});
        for (StackData& slot : noise_) std::memset(&slot, static_cast<int>(&slot - noise_.data() + 0x40), sizeof slot);
    }

    void callNatively() {
        std::vector<void*> addresses;
        for (Bytes& value : values_) addresses.push_back(value.data());
        Bytes result(shape_.result.size);
        start([] {});
        subject_.callNatively(addresses.data(), result.data());
        checkArguments(false);
        require(isSameValue(shape_.result, result.data(), callee.result.data()), "the result is the callee's");
    }

    void callThroughSlots(const Binding& binding, Fault fault) {
        const int offset = 1 + static_cast<int>(choices_.below(8));
        Slots slots = noise_;
        std::copy(arguments_.begin(), arguments_.end(), slots.begin() + offset);
        Slots before = slots;
        start([&] {
            require(haveSameBytes(slots, before), "references stay in their slots, where a collection finds them");
        });
        require(keepsRegisters(reinterpret_cast<const void*>(binding.entry), slots.data(),
                               static_cast<CallContext*>(&context_), offset,
                               reinterpret_cast<std::intptr_t>(&binding.native)),
                "callee-saved registers are kept");
        // A wrong offset is safe to try only for the result: the arguments hold pointers.
        if (fault == Fault::OffsetByOne) slots[offset + 1] = std::exchange(slots[offset], before[offset]);
        if (fault == Fault::NoSignExtension && shape_.result.size < 4)
            slots[offset].primitive.int64 &= (1 << 8 * shape_.result.size) - 1;

        checkArguments(binding.route == Route::Trampoline);
        checkResult(slots[offset], true);
        if (shape_.result.code != TypeCode::Void) before[offset] = slots[offset];
        require(haveSameBytes(slots, before), "no other slot changes");
    }

    /// The last arguments lie anywhere in the frame, and the result may go to one of them.
    void callAsHandler(const Binding& binding, const void* handler) {
        constexpr std::uint32_t kWindow = 16;
        const std::size_t pieces = std::min(arguments_.size(), InstructionLayout::kMostPieces),
                          inWindow = arguments_.size() - pieces;
        const std::size_t result = choices_.below(kWindow), step = 1 + 2 * choices_.below(4);
        alignas(8) std::uint32_t instruction[8 + 2 * InstructionLayout::kMostPieces] = {
            0, 0, static_cast<std::uint32_t>(result * sizeof(StackData)), kWindow * sizeof(StackData)};
        const void* const words[] = {&binding, reinterpret_cast<const void*>(&nextHandler)};
        std::uint32_t* const next = &instruction[6 + 2 * pieces];
        std::memcpy(&instruction[4], &words[0], sizeof(void*));
        std::memcpy(next, &words[1], sizeof(void*));
        Slots frame = noise_;
        for (std::size_t i = 0; i < arguments_.size(); ++i) {
            const std::size_t place = i < inWindow ? kWindow + i : i * step % kWindow;
            frame[place].primitive = arguments_[i].primitive;
            if (i >= inWindow) instruction[6 + 2 * (i - inWindow)] = place * sizeof(StackData);
        }

        Slots before = frame;
        Machine machine{};
        start([&] {
            require(machine.instruction == next && machine.frame == frame.data() && machine.countdown-- == 99,
                    "the machine is up to date during the call");
            require(haveSameBytes(frame, before), "references stay in their slots, where a collection finds them");
        });
        require(keepsRegisters(handler, instruction, frame.data(), reinterpret_cast<std::intptr_t>(&machine), 99),
                "callee-saved registers are kept");
        require(machine.hasArrived, "the next handler gets the machine's registers");
        checkArguments(true);
        if (shape_.result.form == Form::Value && shape_.result.code != TypeCode::Void)
            before[result].primitive = frame[result].primitive;
        checkResult(frame[result], false);
        require(haveSameBytes(frame, before), "no other slot changes");
    }

private:
    /// At least a word long, with noise after a narrow value.
    Bytes randomValue(const NativeType& type) {
        Bytes value = choices_.bytes(type.size);
        value.resize(std::max<std::size_t>(type.size, 8), kGuard);
        if (type.code == TypeCode::Boolean) value[0] &= 1;
        for (const Leaf& leaf : type.leaves)
            if (leaf.code == TypeCode::Boolean) value[leaf.offset] &= 1;
        return value;
    }

    static StackData widened(TypeCode code, const void* value) {
        StackData slot{};
        storeRef(slot, as<Object*>(value));
        visitScalar(code, [&]<class T>(T) { storeScalar(slot, as<T>(value)); });
        return slot;
    }

    StackData slotFor(const NativeType& type, const Parameter& parameter, Bytes& value) {
        if (type.form == Form::Struct) return {{.byRef = value.data()}, ObjectType::ByRef, 0};
        if (type.form != Form::Value) {
            void* const target = as<void*>(value.data()) = &targets_.emplace_back();
            if (type.form == Form::Address) return {{.byRef = target}, ObjectType::ByRef, 0};
            return {{.refValue = context_.standInFor(*parameter.declaration, target)}, ObjectType::Ref, 0};
        }
        if (type.code == TypeCode::Object)
            as<Object*>(value.data()) = choices_.below(4) == 0 ? nullptr : context_.string(u"text");

        StackData slot = widened(type.code, value.data()), again{};
        const std::optional<Object*> box = unboxAsTypeSlow(slot, {type.code}, context_);
        require(box && allocTypedSlow(again, {type.code}, *box, context_) && haveSameBytes(slot, again),
                "unboxing and allocating is the identity");
        // Only the low half of a 32-bit payload counts, and any bit of it makes a bool true.
        if (type.code == TypeCode::Boolean) slot.primitive.int32 <<= choices_.below(31);
        if (type.size <= 4) slot.primitive.int64 |= std::int64_t{0x5A5A5A5A} << 32;
        return slot;
    }

    /// Nothing may be thrown through the guard's assembly, so a failure inside the call waits.
    void start(const std::function<void()>& check) {
        std::ranges::fill(buffer_, kGuard);
        callee.arguments.clear();
        callee.whileRunning = [this, check] {
            try {
                check();
            } catch (const std::runtime_error&) {
                brokenInside_ = std::current_exception();
            }
        };
    }

    void checkArguments(bool areWidened) {
        if (brokenInside_) std::rethrow_exception(brokenInside_);
        require(callee.wasAligned, "the stack is aligned");
        require(callee.arguments.size() == values_.size(), "the function is called once");
        for (std::size_t i = 0; i < values_.size(); ++i) {
            const NativeType& type = shape_.parameters[i];
            require(isSameValue(type, callee.arguments[i].data(), values_[i].data()),
                    "each argument comes from its own slot");
            if (areWidened && subject_.closure && type.form == Form::Value && type.size < 4)
                require(as<std::int32_t>(callee.arguments[i].data()) ==
                            widened(type.code, values_[i].data()).primitive.int32,
                        "a narrow argument is widened by its sign");
        }
    }

    void checkResult(const StackData& slot, bool isTagged) {
        const NativeType& type = shape_.result;
        const std::span buffer(buffer_);
        const auto isIntact = [](std::span<const std::uint8_t> guard) {
            return std::ranges::count(guard, kGuard) == kGuardBytes;
        };
        require(isIntact(buffer.first(kGuardBytes)) && isIntact(buffer.last(kGuardBytes)),
                "a struct stays inside its buffer");
        if (type.code == TypeCode::Void) return;
        const bool isStruct = type.form == Form::Struct;
        const StackData expected = isStruct ? arguments_.back() : widened(type.code, callee.result.data());
        require(!isStruct || isSameValue(type, expected.byRef, callee.result.data()),
                "a struct result is in its buffer");
        if (isStruct && !isTagged) return;
        require(slot.primitive.int64 == expected.primitive.int64, "the result is at the offset, widened by its sign");
        require(!isTagged || slot.type == expected.type, "the result has its tag");
    }

    FakeContext context_;
    const Shape& shape_;
    const Subject& subject_;
    Choices& choices_;
    std::deque<Bytes> values_;
    std::deque<Target> targets_;
    std::vector<StackData> arguments_;
    Bytes buffer_;
    Slots noise_;
    std::exception_ptr brokenInside_;
};

} // namespace

void Callee::note(const void* argument, std::size_t size) {
    arguments.emplace_back(static_cast<const std::uint8_t*>(argument),
                           static_cast<const std::uint8_t*>(argument) + size);
}

[[gnu::noinline]] void Callee::finish(void* to, std::size_t size) {
    wasAligned = reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0)) % 16 == 0;
    whileRunning();
    std::memcpy(to, result.data(), size);
}

std::string checkCall(std::span<const std::uint8_t> input, Fault fault) {
    std::unique_ptr<TrampolineFactory> trampolines;
#if CODICIL_JIT
    trampolines = jit::makeTrampolineFactory();
#endif
    Registry registry(trampolines.get(), kMostArguments + 1);
    Choices choices(input);
    Subject subject;
    const Result<> bound = registry.add([&](Api& api) {
        Catalog& catalog = registry.catalog();
        api.handle<Target>("Target");
        subject = choices.below(4) == 0 ? compiledSubject(api, choices) : generatedSubject(catalog, choices);
        for (const auto& [name, route] :
             {std::pair("Trampoline", Route::Trampoline), {"Direct", Route::Direct}, {"Reflective", Route::Reflective}})
            catalog.types[0].members.push_back({.kind = MemberKind::Method,
                                                .name = name,
                                                .hasInstance = subject.hasInstance,
                                                .route = route,
                                                .functions = {subject.function}});
    });
    if (!bound) return bound.error().message;

    const Binding* current = registry.bindings().begin()->value.get();
    const char* form = "";
    try {
        require(!trampolines || current->route == Route::Trampoline, "a trampoline serves every shape");
        Trial trial(registry, *current, subject, choices);
        if (subject.callNatively) trial.callNatively();
        for (auto entry = registry.bindings().begin(); entry != registry.bindings().begin() + 3; ++entry)
            trial.callThroughSlots(*(current = entry->value.get()), fault);
        current = registry.bindings().begin()->value.get();
        form = " as a handler";
        if (trampolines) trial.callAsHandler(*current, current->trampolines->handlerFor(current->shape, kLayout));
    } catch (const std::runtime_error& broken) {
        return fmt::format("{}{}, of the shape {}, breaks this: {}", current->signature, form, current->shape.key(),
                           broken.what());
    }
    return {};
}

} // namespace codicil::stack_layout
