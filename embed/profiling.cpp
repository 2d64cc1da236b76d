#include "embed/state.h"
#include "vm/debug/profiler.h"
#include "vm/runtime/stack_trace.h"
#include "vm/types/names.h"

namespace codicil {
namespace {

using Kind = Profile::Frame::Kind;

Profile::Frame describe(vm::Method* method) {
    if (!method) return {Kind::Collector, "(collector)"};
    const vm::Module& module = *method->owner->module;
    const bool isHosts = (method->implFlags & vm::flag::kImplInternalCall) != 0;
    Profile::Frame frame{module.isFramework ? Kind::ClassLibrary : isHosts ? Kind::Host : Kind::Script, nameOf(method)};
    try {
        frame.name = traceNameOf(writtenMethodOf(method));
    } catch (const vm::Failure&) {
        // Its signature needs something that cannot be loaded now, so the shorter name stands.
    }
    const vm::Pdb* pdb = module.image->pdb();
    if (pdb && !pdb->method(method->row).statements.empty()) {
        const vm::SequencePoint& first = pdb->method(method->row).statements.front();
        frame.file = fileOf(method, first);
        frame.line = first.line;
    }
    return frame;
}

/// Gathers one Profile from the domains that reloads put in each other's place.
class Profiling final : public embed::Tool {
public:
    explicit Profiling(vm::Domain& domain) { moveTo(domain); }

    void moveTo(vm::Domain& domain) override {
        gather();
        profiler_.emplace(domain);
        domain_ = &domain;
    }
    void callBegins() override { profiler_->callBegins(); }
    void callEnds() override { profiler_->callEnds(); }

    Profile finish() {
        gather();
        return std::move(profile_);
    }

private:
    void gather() {
        if (!profiler_) return;
        domain_->beginCall();
        std::unordered_map<vm::Method*, std::uint32_t> known;
        for (const auto& [methods, cost] : profiler_->samples()) {
            std::vector<std::uint32_t> frames;
            for (auto method = methods.rbegin(); method != methods.rend(); ++method) {
                const auto [entry, isNew] = known.try_emplace(*method);
                if (isNew) entry->second = indexOf(describe(*method));
                frames.push_back(entry->second);
            }
            const auto [entry, isNew] = stacks_.try_emplace(frames, profile_.stacks.size());
            Profile::Stack& stack =
                isNew ? profile_.stacks.emplace_back(Profile::Stack{frames}) : profile_.stacks[entry->second];
            stack.time += std::chrono::nanoseconds(cost.nanoseconds);
            stack.allocatedBytes += cost.bytes;
        }
        profiler_.reset();
    }

    /// The instantiations of a generic method, and its builds, share one.
    std::uint32_t indexOf(Profile::Frame frame) {
        const auto [entry, isNew] = frames_.try_emplace(frame.name, static_cast<std::uint32_t>(profile_.frames.size()));
        if (isNew) profile_.frames.push_back(std::move(frame));
        return entry->second;
    }

    vm::Domain* domain_ = nullptr;
    std::optional<vm::Profiler> profiler_;
    Profile profile_;
    std::unordered_map<std::string, std::uint32_t> frames_;
    std::map<std::vector<std::uint32_t>, std::size_t> stacks_;
};

embed::Tools::iterator findProfiling(embed::Tools& tools) {
    return std::ranges::find_if(tools, [](const auto& tool) { return dynamic_cast<Profiling*>(tool.get()); });
}

} // namespace

Result<> Domain::startProfiling() {
    if (std::optional<Error> error = state_->refusalBetweenCalls("start profiling")) return *std::move(error);
    if (findProfiling(state_->tools) != state_->tools.end())
        return Error{ErrorKind::Misuse, "the domain is being profiled already"};
    state_->tools.push_back(std::make_shared<Profiling>(*state_->domain));
    return {};
}

Result<Profile> Domain::stopProfiling() try {
    const auto tool = findProfiling(state_->tools);
    if (state_->isBusy() || tool == state_->tools.end())
        return Error{ErrorKind::Misuse, "the domain is not being profiled, or is inside a call"};
    const auto profiling = std::static_pointer_cast<Profiling>(*tool);
    state_->tools.erase(tool);
    return profiling->finish();
} catch (...) {
    return embed::currentError();
}

std::vector<Profile::Method> Profile::methods() const {
    std::map<std::uint32_t, Method> byFrame;
    const auto methodOf = [&](std::uint32_t frame) -> Method& {
        return byFrame.try_emplace(frame, Method{frame}).first->second;
    };
    for (const Stack& stack : stacks) {
        std::vector<std::uint32_t> scripts = stack.frames;
        std::erase_if(scripts, [&](std::uint32_t frame) { return frames[frame].kind != Kind::Script; });
        // Such as a timer that the class library is firing.
        if (scripts.empty()) scripts.push_back(stack.frames.front());
        Method& innermost = methodOf(scripts.back());
        const Kind leaf = frames[stack.frames.back()].kind;
        (leaf == Kind::Host        ? innermost.hostTime
         : leaf == Kind::Collector ? innermost.collectorTime
                                   : innermost.ownTime) += stack.time;
        innermost.allocatedBytes += stack.allocatedBytes;
        std::ranges::sort(scripts);
        scripts.erase(std::unique(scripts.begin(), scripts.end()), scripts.end());
        for (const std::uint32_t frame : scripts) methodOf(frame).totalTime += stack.time;
    }
    std::vector<Method> hottest;
    for (const auto& [frame, method] : byFrame) hottest.push_back(method);
    const auto timeOf = [](const Method& method) { return method.ownTime + method.hostTime + method.collectorTime; };
    std::stable_sort(hottest.begin(), hottest.end(),
                     [&](const Method& a, const Method& b) { return timeOf(a) > timeOf(b); });
    return hottest;
}

} // namespace codicil
