#include "jit/trampolines.h"
#include "tests/binding/fake_context.h"

#include <gtest/gtest.h>
#include <sys/mman.h>

#include <cerrno>
#include <fstream>
#include <stdexcept>

namespace {
bool refuseExecutableMemory = false;
int executableRequests = 0;
} // namespace

extern "C" int __real_mprotect(void* address, std::size_t size, int protection);
extern "C" int __wrap_mprotect(void* address, std::size_t size, int protection) {
    if ((protection & PROT_EXEC) != 0) {
        ++executableRequests;
        if (refuseExecutableMemory) {
            errno = EACCES;
            return -1;
        }
    }
    return __real_mprotect(address, size, protection);
}

namespace codicil::binding {
namespace {

int identity(int value) { return value; }
int negate(int value) { return -value; }
bool isZero(int value) { return value == 0; }
int failWith(int value) { throw std::runtime_error(std::to_string(value)); }

class TrampolineTest : public testing::Test {
protected:
    ~TrampolineTest() override { refuseExecutableMemory = false; }

    template <class... Arguments>
    const Binding& bind(const Arguments&... arguments) {
        const std::string name = 'F' + std::to_string(registry.bindings().size());
        EXPECT_TRUE(registry.add([&](Api& api) { api.statics("T").function(name, arguments...); }));
        return *(registry.bindings().end() - 1)->value;
    }

    int call(const Binding& binding, int argument) {
        StackData slot{};
        storeScalar(slot, argument);
        binding.call({&slot, context}, 0);
        return slot.primitive.int32;
    }

    std::unique_ptr<TrampolineFactory> factory = jit::makeTrampolineFactory();
    Registry registry{factory.get()};
    FakeContext context{registry};
};

TEST_F(TrampolineTest, IsTheDefaultAndIsShared) {
    const Binding &same = bind(&identity), &opposite = bind(reinterpret_cast<void*>(&negate), "int(int)");
    EXPECT_TRUE(same.route == Route::Trampoline && opposite.route == Route::Trampoline);
    EXPECT_EQ(factory->trampolineCount(), 1U);
    EXPECT_EQ(call(same, 5), 5);
    EXPECT_EQ(call(opposite, 5), -5);
    bind(&isZero);
    EXPECT_EQ(factory->trampolineCount(), 2U);
}

TEST_F(TrampolineTest, LetsAnExceptionThrough) {
    const Binding& binding = bind(&failWith);
    std::string messages;
    // The loop's state lives in callee-saved registers, which unwinding must restore.
    for (int round = 0; round < 3; ++round) {
        try {
            call(binding, round);
        } catch (const std::runtime_error& error) {
            messages += error.what();
        }
    }
    EXPECT_EQ(messages, "012");
}

TEST_F(TrampolineTest, GivesWayWhenExecutableMemoryIsRefused) {
    refuseExecutableMemory = true;
    executableRequests = 0;
    EXPECT_EQ(bind(&negate).route, Route::Direct);
    EXPECT_EQ(bind(reinterpret_cast<void*>(&negate), "int(int)").route, Route::Reflective);
    EXPECT_EQ(executableRequests, 1);
}

TEST_F(TrampolineTest, GivesWayWhenItsFrameWouldBeOverAPage) {
    std::string shape = "int(int";
    for (int i = 0; i < 600; ++i) shape += ", int";
    EXPECT_EQ(bind(reinterpret_cast<void*>(&negate), shape + ')').route, Route::Reflective);
    EXPECT_EQ(bind(&negate).route, Route::Trampoline);
}

/// The permissions of each executable mapping that has no file or name behind it.
std::vector<std::string> anonymousCode() {
    std::vector<std::string> mappings;
    std::ifstream maps("/proc/self/maps");
    for (std::string line; std::getline(maps, line);) {
        const std::string permissions = line.substr(line.find(' ') + 1, 3);
        if (permissions[2] == 'x' && line.find_first_of("/[") == std::string::npos) mappings.push_back(permissions);
    }
    return mappings;
}

TEST(TrampolineMemory, IsMappedOnDemandNeverWritableAndFreed) {
    // qemu-user has a page of its own there.
    const std::vector<std::string> before = anonymousCode();
    auto factory = jit::makeTrampolineFactory();
    EXPECT_EQ(anonymousCode(), before);
    ASSERT_NE(factory->trampolineFor({}), nullptr);
    EXPECT_EQ(anonymousCode(), std::vector<std::string>(before.size() + 1, "r-x"));
    factory.reset();
    EXPECT_EQ(anonymousCode(), before);
}

} // namespace
} // namespace codicil::binding
