#include "watcher.h"

#include <cstdlib>
#include <utility>

namespace arena {

SourceWatcher::SourceWatcher(std::filesystem::path folder, std::string buildCommand)
    : folder_(std::move(folder)), buildCommand_(std::move(buildCommand)), built_(lastSave()) {}

std::filesystem::file_time_type SourceWatcher::lastSave() const {
    auto last = std::filesystem::file_time_type::min();
    // An editor may remove a file for a moment while it saves.
    std::error_code ignored;
    for (const auto& entry : std::filesystem::directory_iterator(folder_, ignored))
        if (entry.path().extension() == ".cs") last = std::max(last, entry.last_write_time(ignored));
    return last;
}

bool SourceWatcher::poll() {
    if (build_.valid() && build_.wait_for(std::chrono::seconds(0)) != std::future_status::ready) return true;
    if (const auto saved = lastSave(); std::exchange(built_, saved) == saved) return false;
    // The compiler prints its own errors, and then leaves the old DLL in place.
    build_ = std::async(std::launch::async, [this] { return std::system(buildCommand_.c_str()); });
    return true;
}

} // namespace arena
