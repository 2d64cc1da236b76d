#include "tests/stack_layout/check.h"

#include <gtest/gtest.h>

#include <random>

namespace codicil::stack_layout {
namespace {

/// The first failure among that many seeded inputs.
std::string firstFailure(int inputs, Fault fault) {
    std::mt19937 random(2027);
    std::vector<std::uint8_t> input(800);
    for (int i = 0; i < inputs; ++i) {
        for (std::uint8_t& byte : input) byte = static_cast<std::uint8_t>(random());
        if (std::string failure = checkCall(input, fault); !failure.empty()) return failure;
    }
    return {};
}

TEST(StackLayout, HoldsOnEveryRoute) { EXPECT_EQ(firstFailure(2000, Fault::None), ""); }

TEST(StackLayout, CatchesPlantedFaults) {
    for (const Fault fault : {Fault::OffsetByOne, Fault::NoSignExtension})
        EXPECT_NE(firstFailure(100, fault).find("the result is at the offset, widened by its sign"), std::string::npos);
}

} // namespace
} // namespace codicil::stack_layout
