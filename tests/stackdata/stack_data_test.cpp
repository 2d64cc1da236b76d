#include "tests/stackdata/fake_heap.h"

#include <codicil/stack_data.h>

#include <gtest/gtest.h>

#include <limits>
#include <vector>

namespace codicil {
namespace {

class StackDataTest : public testing::Test {
protected:
    template <Scalar T>
    std::optional<T> fetch() {
        const auto object = unboxAsType(slot, typeCodeOf<T>(), heap);
        if (!object) return std::nullopt;
        T value{};
        std::memcpy(&value, &(*object)->payload, sizeof value);
        return value;
    }

    FakeHeap<Boxer> heap;
    StackData slot{};
};

TEST_F(StackDataTest, HoldsEachTypeWrittenByHand) {
    slot.primitive.int8 = 45;
    slot.type = ObjectType::Int8;
    EXPECT_EQ(fetch<std::int8_t>(), 45);

    slot.primitive.int8 = static_cast<std::int8_t>(255);
    slot.type = ObjectType::UInt8;
    EXPECT_EQ(fetch<std::uint8_t>(), 255);

    slot.primitive.int16 = 1234;
    slot.type = ObjectType::Int16;
    EXPECT_EQ(fetch<std::int16_t>(), 1234);

    slot.primitive.int16 = 12345;
    slot.type = ObjectType::UInt16;
    EXPECT_EQ(fetch<std::uint16_t>(), 12345);

    slot.primitive.int32 = 66666;
    slot.type = ObjectType::Int32;
    EXPECT_EQ(fetch<std::int32_t>(), 66666);

    slot.primitive.int32 = 99999;
    slot.type = ObjectType::UInt32;
    EXPECT_EQ(fetch<std::uint32_t>(), 99999U);

    slot.primitive.int64 = 66666;
    slot.type = ObjectType::Int64;
    EXPECT_EQ(fetch<std::int64_t>(), 66666);

    slot.primitive.int64 = 99999;
    slot.type = ObjectType::UInt64;
    EXPECT_EQ(fetch<std::uint64_t>(), 99999U);

    slot.primitive.single = 123.456F;
    slot.type = ObjectType::Single;
    EXPECT_EQ(fetch<float>(), 123.456F);

    slot.primitive.float64 = 200.4009;
    slot.type = ObjectType::Double;
    EXPECT_EQ(fetch<double>(), 200.4009);

    Object* greeting = heap.string(u"Hello World");
    slot.refValue = greeting;
    slot.type = ObjectType::Ref;
    EXPECT_EQ(unboxAsType(slot, TypeCode::String, heap), greeting);
}

TEST_F(StackDataTest, IsReadByHandAfterAHelperStores) {
    ASSERT_TRUE(allocTyped(slot, TypeCode::Int32, heap.boxed(123), heap));
    EXPECT_EQ(slot.type, ObjectType::Int32);
    EXPECT_EQ(slot.primitive.int32, 123);

    ASSERT_TRUE(allocTyped(slot, TypeCode::UInt64, heap.boxed(UINT64_MAX), heap));
    EXPECT_EQ(slot.type, ObjectType::UInt64);
    EXPECT_EQ(static_cast<std::uint64_t>(slot.primitive.int64), UINT64_MAX);
}

TEST_F(StackDataTest, SlowHelpersWorkOutTheCodeOfAType) {
    constexpr TypeDescriptor kInt{TypeCode::Int32};
    const TypeDescriptor enumeration{TypeCode::Object, &kInt};
    for (const TypeDescriptor& type : {kInt, enumeration}) {
        slot = {};
        ASSERT_TRUE(allocTypedSlow(slot, type, heap.boxed(123), heap));
        EXPECT_EQ(slot.type, ObjectType::Int32);
        EXPECT_EQ(unboxAsTypeSlow(slot, type, heap).value()->payload.int32, 123);
    }
}

TEST_F(StackDataTest, WidensSmallIntegersByTheirSign) {
    const auto widened = [&](auto value) {
        slot.primitive.int64 = 0x5555555555555555;
        storeScalar(slot, value);
        return slot.primitive.int32;
    };
    EXPECT_EQ(widened(std::int8_t{-2}), -2);
    EXPECT_EQ(widened(std::uint8_t{254}), 254);
    EXPECT_EQ(widened(std::int16_t{-2}), -2);
    EXPECT_EQ(widened(std::uint16_t{65534}), 65534);
    EXPECT_EQ(widened(u'\xFFFE'), 65534);
    EXPECT_EQ(widened(true), 1);
}

TEST_F(StackDataTest, AllocThenUnboxIsTheIdentity) {
    for (auto code = TypeCode{}; isScalar(code); code = static_cast<TypeCode>(static_cast<int>(code) + 1)) {
        std::vector<Object*> values;
        visitScalar(code, [&]<class T>(T zero) {
            using Limits = std::numeric_limits<T>;
            for (const T value : {zero, static_cast<T>(-1), Limits::lowest(), Limits::max(), Limits::quiet_NaN()}) {
                values.push_back(heap.box(code, &value));
            }
        });
        ASSERT_FALSE(values.empty());
        for (Object* value : values) {
            ASSERT_TRUE(allocTyped(slot, code, value, heap));
            EXPECT_EQ(slot.type, objectTypeOf(code));
            const Object* back = unboxAsType(slot, code, heap).value();
            EXPECT_EQ(back->code, code);
            EXPECT_EQ(back->payload.int64, value->payload.int64);
        }
    }
}

TEST_F(StackDataTest, KeepsReferencesAndNull) {
    for (Object* value : {heap.string(u"text"), static_cast<Object*>(nullptr)}) {
        for (const TypeCode code : {TypeCode::String, TypeCode::Object}) {
            ASSERT_TRUE(allocTyped(slot, code, value, heap));
            EXPECT_EQ(slot.type, ObjectType::Ref);
            EXPECT_EQ(unboxAsType(slot, code, heap), value);
        }
    }
}

TEST_F(StackDataTest, TagsABoxStoredAsAnObject) {
    Object* box = heap.boxed(2.5);
    ASSERT_TRUE(allocTyped(slot, TypeCode::Object, box, heap));
    EXPECT_EQ(slot.type, ObjectType::RefBoxed);
    EXPECT_EQ(unboxAsType(slot, TypeCode::Object, heap), box);
    EXPECT_EQ(fetch<double>(), 2.5);
    EXPECT_EQ(fetch<float>(), std::nullopt);
}

TEST_F(StackDataTest, BoxesByTheTagWhenAskedForAnObject) {
    for (const TypeCode code : {TypeCode::Int8, TypeCode::UInt16, TypeCode::UInt64, TypeCode::Single}) {
        slot.type = objectTypeOf(code);
        EXPECT_EQ(unboxAsType(slot, TypeCode::Object, heap).value()->code, code);
    }
}

TEST_F(StackDataTest, FollowsAByRef) {
    std::int16_t number = -7;
    slot.byRef = &number;
    slot.type = ObjectType::ByRef;
    EXPECT_EQ(fetch<std::int16_t>(), -7);

    Object* text = heap.string(u"text");
    slot.byRef = &text;
    EXPECT_EQ(unboxAsType(slot, TypeCode::String, heap), text);
}

TEST_F(StackDataTest, RefusesAnotherType) {
    storeScalar(slot, 5);
    EXPECT_FALSE(allocTyped(slot, TypeCode::Int32, nullptr, heap));
    EXPECT_FALSE(allocTyped(slot, TypeCode::Int64, heap.boxed(1), heap));
    EXPECT_FALSE(allocTyped(slot, TypeCode::String, heap.boxed(1), heap));
    EXPECT_FALSE(allocTyped(slot, TypeCode::Void, nullptr, heap));
    EXPECT_EQ(fetch<std::int32_t>(), 5);

    for (const TypeCode code : {TypeCode::Single, TypeCode::UInt32, TypeCode::String, TypeCode::Void}) {
        EXPECT_FALSE(unboxAsType(slot, code, heap).has_value());
    }
}

TEST_F(StackDataTest, ReportsAFullHeap) {
    storeScalar(slot, 5);
    heap.full = true;
    EXPECT_FALSE(unboxAsType(slot, TypeCode::Int32, heap).has_value());
}

} // namespace
} // namespace codicil
