#pragma once

#include <filesystem>
#include <fstream>
#include <vector>

namespace codicil {

inline std::vector<std::byte> bytesOf(const std::filesystem::path& path) {
    std::vector<std::byte> bytes(file_size(path));
    std::ifstream(path, std::ios::binary).read(reinterpret_cast<char*>(bytes.data()), std::ssize(bytes));
    return bytes;
}

} // namespace codicil
