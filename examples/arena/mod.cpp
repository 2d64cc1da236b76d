#include "mod.h"

#include <cstdio>

namespace arena {

using codicil::Result;

template <class Call>
void Mod::run(const Call& call) {
    if (!failure_.empty()) return;
    const auto began = std::chrono::steady_clock::now();
    const Result<> result = call();
    timeThisFrame_ += std::chrono::steady_clock::now() - began;
    if (!result) switchOff(result.error());
}

Mod::Mod(const codicil::Runtime& runtime, World& world, const std::filesystem::path& file)
    : runtime_(runtime), arena_{world}, file_(file), loadedBuild_(buildTime()), name_(file.stem().string()) {
    start();
}

Mod::~Mod() { runtime_.invalidate(&arena_); }

void Mod::start() {
    failure_.clear();
    actors_.clear();
    scripts_.clear();
    run([&] { return load(); });
    timeThisFrame_ = {};
}

Result<> Mod::load() {
    // Fuel, unlike time, runs out at the same point on every machine. With the seed, a game can be replayed.
    Result<codicil::Domain> created =
        codicil::Domain::create(runtime_, {.heapBytes = 16 << 20, .fuelPerCall = 5'000'000, .seed = 1});
    if (!created) return created.error();
    const Result<codicil::Assembly> assembly = domain_.emplace(*std::move(created)).loadFile(file_);
    if (!assembly) return assembly.error();
    if (Result<> found = findScripts(*assembly); !found) return found;
    const auto entry = assembly->function<void(Arena*)>("Mod.Start");
    return entry ? (*entry)(&arena_) : entry.error();
}

Result<> Mod::findScripts(const codicil::Assembly& assembly) {
    const auto kinds = assembly.derivedFrom<Behaviour>();
    if (!kinds) return kinds.error();
    const auto update = domain_->method<Behaviour, void(float)>("Update");
    if (!update) return update.error();
    const auto touch = domain_->method<Behaviour, void(Actor*)>("Touch");
    if (!touch) return touch.error();

    kinds_.clear();
    for (const auto& kind : *kinds) kinds_.emplace(kind.name(), kind);
    update_ = *update;
    touch_ = *touch;
    return {};
}

std::filesystem::file_time_type Mod::buildTime() const {
    std::error_code ignored;
    return last_write_time(file_, ignored);
}

void Mod::reloadIfRebuilt() {
    if (const auto built = buildTime(); std::exchange(loadedBuild_, built) == built) return;
    if (!failure_.empty()) {
        std::printf("%s starts again\n", name_.c_str());
        return start();
    }
    const Result<codicil::ReloadReport> report = domain_->reloadFile(file_);
    if (!report) {
        std::printf("%s keeps its old code: %s\n", name_.c_str(), report.error().toString().c_str());
        return;
    }
    std::printf("%s is reloaded: %s\n", name_.c_str(), report->toString().c_str());
    run([&] { return findScripts(report->assemblies.front()); });
    // An actor whose class has gone has lost its script.
    for (std::size_t index = actors_.size(); index-- > 0;)
        if (!scripts_[index]) disown(*actors_[index]);
}

void Mod::switchOff(const codicil::Error& error) {
    std::printf("%s is switched off: %s\n", name_.c_str(), error.toString().c_str());
    failure_ = error.exceptionType.empty() ? error.message : error.exceptionType;
    for (Actor* actor : actors_) actor->health = 0;
    // This frees all that its scripts hold, and drops their event handlers.
    domain_.reset();
}

bool Mod::adopt(Actor& actor) {
    const auto kind = kinds_.find(actor.kind);
    if (kind == kinds_.end()) return false;
    run([&]() -> Result<> {
        const Result<codicil::ScriptObject> script = kind->second.create(&actor, &arena_);
        if (!script) return script.error();
        actors_.push_back(&actor);
        scripts_.push_back(*script);
        return {};
    });
    return failure_.empty();
}

void Mod::update(float seconds) {
    run([&] { return domain_->tick(std::chrono::duration<float>(seconds)); });
    run([&] {
        Result<> thrown;
        const Result<> batch =
            update_->each(scripts_, seconds, [&](const auto&, const codicil::Error& error) { thrown = error; });
        return batch ? thrown : batch;
    });
}

void Mod::touch(Actor& actor, Actor& other) {
    if (const auto own = std::ranges::find(actors_, &actor); own != actors_.end())
        run([&] { return (*touch_)(scripts_[own - actors_.begin()], &other); });
}

void Mod::announceDeath(Actor& actor) {
    run([&] { return arena_.died(&actor); });
    disown(actor);
}

void Mod::disown(Actor& actor) {
    if (const auto own = std::ranges::find(actors_, &actor); own != actors_.end()) {
        actor.health = 0;
        scripts_.erase(scripts_.begin() + (own - actors_.begin()));
        actors_.erase(own);
    }
}

void Mod::endFrame() {
    constexpr double kWeightOfOneFrame = 0.05;
    run([&] { return domain_->collect(std::chrono::microseconds(200)); });
    averageMilliseconds_ += (std::exchange(timeThisFrame_, {}).count() - averageMilliseconds_) * kWeightOfOneFrame;
}

} // namespace arena
