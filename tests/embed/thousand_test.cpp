// A large API must compile quickly, and share its trampolines.
#include "binding/registry.h"
#include "tests/binding/fake_context.h"

#if CODICIL_JIT
#include "jit/trampolines.h"
#endif

#include <gtest/gtest.h>

namespace codicil::binding {
namespace {

constexpr std::size_t kCount = 1000;

using Types = std::tuple<int, float, double, std::int64_t, std::uint8_t>;
template <std::size_t kIndex>
using TypeAt = std::tuple_element_t<kIndex % 5, Types>;

/// A thousand functions, of 125 signatures.
template <std::size_t kIndex, class R, class A, class B>
R numbered(A a, B b) {
    return static_cast<R>(a + b + kIndex % 100);
}

template <std::size_t... kIndex>
void describe(Api& api, std::index_sequence<kIndex...>) {
    auto host = api.statics("Host");
    std::size_t next = 0;
    char name[16];
    const auto nextName = [&] { return std::string_view(name, std::snprintf(name, sizeof name, "F%zu", next++)); };
    [[maybe_unused]] const void* const added[] = {
        &host.function<&numbered<kIndex, TypeAt<kIndex>, TypeAt<kIndex / 5>, TypeAt<kIndex / 25>>>(nextName(), "a",
                                                                                                   "b")...};
}

TEST(ThousandFunctions, ShareATrampolineForEachShape) {
    std::unique_ptr<TrampolineFactory> trampolines;
#if CODICIL_JIT
    trampolines = jit::makeTrampolineFactory();
#endif
    Registry registry(trampolines.get());
    ASSERT_TRUE(registry.add([](Api& api) { describe(api, std::make_index_sequence<kCount>()); }));
    ASSERT_EQ(registry.bindings().size(), kCount);
    EXPECT_EQ(trampolines ? trampolines->trampolineCount() : 125, 125U);

    FakeContext context(registry);
    std::size_t index = 0;
    for (const auto& [signature, binding] : registry.bindings()) {
        StackData slots[2] = {};
        for (std::size_t i = 0; i < 2; ++i)
            visitScalar(binding->shape.parameters[i].code, [&]<class T>(T) { storeScalar(slots[i], T(i + 1)); });
        binding->call({slots, context}, 0);
        double result = -1;
        visitScalar(binding->shape.result.code,
                    [&]<class T>(T) { result = static_cast<double>(loadScalar<T>(slots[0])); });
        ASSERT_EQ(result, 3 + index++ % 100) << signature;
    }
}

} // namespace
} // namespace codicil::binding
