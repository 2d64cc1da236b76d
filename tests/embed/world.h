#pragma once

#include "tests/embed/game.h"
#include "tests/embed/scripts.h"

namespace codicil {

struct World : game::State, Scripts {
    explicit World(const Runtime& shared, const DomainOptions& options = {.tuning = kStress})
        : Scripts(shared, options) {
        game::state = this;
        invalidate = [this](game::Entity* entity) { runtime.invalidate(entity); };
    }
};

class WorldTest : public testing::TestWithParam<Route>, public World {
protected:
    WorldTest() : World(runtimeFor(game::describe, GetParam())) {}

    /// Often enough for both tiers to run it.
    void check(std::string_view name) {
        for (int round = 0; round < 4; ++round) must(call(name));
    }
};

} // namespace codicil
