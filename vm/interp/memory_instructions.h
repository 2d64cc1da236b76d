// Instructions that address, read and write memory.
#pragma once

#include "vm/interp/machine.h"
#include "vm/runtime/helpers.h"

namespace codicil::vm::interp {

/// Ways to reach memory. Each lists its operands, and makes the checks that selection has folded into it.
namespace mode {

CODICIL_INLINE Fault checkIndex(Object* array, U32 index) {
    if (!array) [[unlikely]]
        return Fault::NullReference;
    return index < lengthOf(array) ? Fault::None : Fault::IndexOutOfRange;
}

struct Frame {
    using Parts = Operands<InFrame>;
    CODICIL_INLINE static Fault check(InFrame) { return Fault::None; }
    CODICIL_INLINE static std::byte* address(std::size_t, InFrame place) { return place.address; }
};

struct Field {
    using Parts = Operands<In<std::byte*>, Imm<I32>>;
    CODICIL_INLINE static Fault check(const std::byte* base, I32) { return base ? Fault::None : Fault::NullReference; }
    CODICIL_INLINE static std::byte* address(std::size_t, std::byte* base, I32 offset) { return base + offset; }
};

struct Static {
    using Parts = Operands<Imm<std::byte*>>;
    CODICIL_INLINE static Fault check(const std::byte*) { return Fault::None; }
    CODICIL_INLINE static std::byte* address(std::size_t, std::byte* place) { return place; }
};

template <std::uint32_t kDataOffset>
struct Sequence {
    using Parts = Operands<In<Object*>, In<U32>>;
    CODICIL_INLINE static Fault check(Object* array, U32 index) { return checkIndex(array, index); }
    CODICIL_INLINE static std::byte* address(std::size_t size, Object* array, U32 index) {
        return array->bytes() + kDataOffset + index * size;
    }
};
using Element = Sequence<kArrayDataOffset>;
using Char = Sequence<kStringDataOffset>;

struct Span {
    using Parts = Operands<In<std::byte*>, In<U32>, In<U32>>;
    CODICIL_INLINE static Fault check(const std::byte*, U32 index, U32 length) {
        return index < length ? Fault::None : Fault::IndexOutOfRange;
    }
    CODICIL_INLINE static std::byte* address(std::size_t size, std::byte* base, U32 index, U32) {
        return base + index * size;
    }
};

template <class Index>
struct Indexed {
    using Parts = Operands<In<U64>, In<Index>, Imm<I32>>;
    CODICIL_INLINE static Fault check(U64 base, Index, I32) { return base != 0 ? Fault::None : Fault::NullReference; }
    CODICIL_INLINE static std::byte* address(std::size_t size, U64 base, Index index, I32 offset) {
        return reinterpret_cast<std::byte*>(base + index * size + offset);
    }
};
using Index32 = Indexed<U32>;
using Signed = Indexed<I32>;
using Index64 = Indexed<U64>;

/// A field of an object, and not of a struct.
struct Member : Field {};

template <class Mode>
inline constexpr bool kStartsAtObject = std::is_same_v<Mode, Member> || std::is_same_v<Mode, Element>;

} // namespace mode

#define CODICIL_CHECK(condition)                                            \
    if (const Fault fault = (condition); fault != Fault::None) [[unlikely]] \
    return stepFor(fault)

template <class Mode, class Stored, class Loaded, class = typename Mode::Parts>
struct Load;
template <class Mode, class Stored, class Loaded, class... Parts>
struct Load<Mode, Stored, Loaded, mode::Operands<Parts...>> {
    CODICIL_INLINE static Step run(Machine&, Out<Loaded> result, Parts... parts) {
        CODICIL_CHECK(Mode::check(parts...));
        return result.set(readAs<Stored>(Mode::address(sizeof(Stored), parts...)));
    }
};

template <class Mode, class Stored, class Source, class = typename Mode::Parts>
struct Store;
template <class Mode, class Stored, class Source, class... Parts>
struct Store<Mode, Stored, Source, mode::Operands<Parts...>> {
    CODICIL_INLINE static Step run(Machine& machine, Parts... parts, Source source) {
        CODICIL_CHECK(Mode::check(parts...));
        std::byte* address = Mode::address(sizeof(Stored), parts...); // NOLINT(bugprone-sizeof-expression)
        writeAs(address, static_cast<Stored>(source.value));
        if constexpr (std::is_pointer_v<Stored> && mode::kStartsAtObject<Mode>)
            machine.domain->heap.recordStoreIn(reinterpret_cast<Object*>(std::get<0>(std::tuple(parts...)).value),
                                               address);
        else if constexpr (std::is_pointer_v<Stored>) machine.domain->heap.recordStore(address);
        return kNext;
    }
};

template <class To, class From, class = typename To::Parts, class = typename From::Parts>
struct Copy;
template <class To, class From, class... ToParts, class... FromParts>
struct Copy<To, From, mode::Operands<ToParts...>, mode::Operands<FromParts...>> {
    CODICIL_INLINE static Step run(Machine& machine, ToParts... to, FromParts... from, Imm<U32> size,
                                   Imm<U32> holdsReferences) {
        CODICIL_CHECK(From::check(from...));
        CODICIL_CHECK(To::check(to...));
        std::memmove(To::address(0, to...), From::address(0, from...), size);
        if (holdsReferences != 0) machine.domain->heap.recordStores(To::address(0, to...), size);
        machine.countdown -= size / Domain::kBytesPerStep;
        return kNext;
    }
};

template <class Mode, class = typename Mode::Parts>
struct Zero;
template <class Mode, class... Parts>
struct Zero<Mode, mode::Operands<Parts...>> {
    CODICIL_INLINE static Step run(Machine& machine, Parts... parts, Imm<U32> size) {
        CODICIL_CHECK(Mode::check(parts...));
        std::memset(Mode::address(0, parts...), 0, size);
        machine.countdown -= size / Domain::kBytesPerStep;
        return kNext;
    }
};

template <bool kHoldsReferences>
struct MoveBytes {
    CODICIL_INLINE static Step run(Machine& machine, In<std::byte*> to, In<std::byte*> from, In<U64> size) {
        if (!moveMemory<kHoldsReferences>(*machine.domain, to, from, size)) [[unlikely]]
            return stepFor(Fault::NullReference);
        machine.countdown -= static_cast<I64>(size / Domain::kBytesPerStep);
        return kNext;
    }
};

struct AddressOfFrame {
    CODICIL_INLINE static Step run(Machine&, Out<std::byte*> result, InFrame place) {
        return result.set(place.address);
    }
};

template <class Index>
struct AddressOfIndex {
    CODICIL_INLINE static Step run(Machine&, Out<U64> result, In<U64> base, In<Index> index, Imm<U32> scale,
                                   Imm<I32> offset) {
        return result.set(base + static_cast<U64>(index.value) * scale + static_cast<U64>(offset.value));
    }
};

struct AddressOfElement {
    CODICIL_INLINE static Step run(Machine&, Out<std::byte*> result, In<Object*> array, In<U32> index, Imm<U32> scale) {
        CODICIL_CHECK(mode::checkIndex(array, index));
        return result.set(mode::Element::address(scale, array, index));
    }
};

struct CheckNull {
    CODICIL_INLINE static Step run(Machine&, In<void*> address) {
        return address.value ? kNext : stepFor(Fault::NullReference);
    }
};

template <template <class> class Index, template <class> class Length>
struct CheckRange {
    CODICIL_INLINE static Step run(Machine&, Index<U32> index, Length<U32> length) {
        return index.value < length.value ? kNext : stepFor(Fault::IndexOutOfRange);
    }
};

struct GridPosition {
    CODICIL_INLINE static Step run(Machine&, Out<U32> result, In<Object*> array, In<U32> row, In<U32> column) {
        if (!array.value) [[unlikely]]
            return stepFor(Fault::NullReference);
        const auto* bounds = reinterpret_cast<const U32*>(boundsOf(array));
        const U32 y = row - bounds[2], x = column - bounds[3];
        if (y >= bounds[0] || x >= bounds[1]) [[unlikely]]
            return stepFor(Fault::IndexOutOfRange);
        return result.set(y * bounds[1] + x);
    }
};

template <template <class> class Index>
struct CheckIndex {
    CODICIL_INLINE static Step run(Machine&, In<Object*> array, Index<U32> index) {
        return stepFor(mode::checkIndex(array, index));
    }
};

} // namespace codicil::vm::interp
