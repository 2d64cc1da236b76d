#pragma once

#include <filesystem>
#include <future>

namespace arena {

/// Runs a command in the background each time that a C# file in a folder is saved.
class SourceWatcher {
public:
    SourceWatcher(std::filesystem::path folder, std::string buildCommand);

    /// Returns whether the command is running, and so may have left a DLL half written.
    bool poll();

private:
    [[nodiscard]] std::filesystem::file_time_type lastSave() const;

    std::filesystem::path folder_;
    std::string buildCommand_;
    std::filesystem::file_time_type built_;
    std::future<int> build_;
};

} // namespace arena
