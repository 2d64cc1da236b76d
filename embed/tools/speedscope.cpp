#include <codicil/tools.h>

#include <nlohmann/json.hpp>

namespace codicil {

std::string toSpeedscope(const Profile& profile, std::string_view name) {
    using Json = nlohmann::json;
    Json frames = Json::array();
    for (const Profile::Frame& frame : profile.frames) {
        Json& entry = frames.emplace_back(Json::object());
        entry["name"] = frame.kind == Profile::Frame::Kind::Host ? frame.name + " (host)" : frame.name;
        if (frame.file.empty()) continue;
        entry["file"] = frame.file;
        entry["line"] = frame.line;
    }
    const auto view = [&](std::string_view what, const char* unit, std::uint64_t (*weigh)(const Profile::Stack&)) {
        Json samples = Json::array(), weights = Json::array();
        std::uint64_t total = 0;
        for (const Profile::Stack& stack : profile.stacks) {
            if (weigh(stack) == 0) continue;
            samples.push_back(stack.frames);
            weights.push_back(weigh(stack));
            total += weigh(stack);
        }
        return Json{{"type", "sampled"},
                    {"name", std::string(name).append(": ").append(what)},
                    {"unit", unit},
                    {"startValue", 0},
                    {"endValue", total},
                    {"samples", std::move(samples)},
                    {"weights", std::move(weights)}};
    };
    const Json file = {
        {"$schema", "https://www.speedscope.app/file-format-schema.json"},
        {"exporter", "codicil"},
        {"name", name},
        {"shared", {{"frames", std::move(frames)}}},
        {"profiles",
         {view("time", "nanoseconds", [](const Profile::Stack& stack) -> std::uint64_t { return stack.time.count(); }),
          view("allocation", "bytes", [](const Profile::Stack& stack) { return stack.allocatedBytes; })}}};
    return file.dump(-1, ' ', false, Json::error_handler_t::replace);
}

} // namespace codicil
