#pragma once

#include <codicil/result.h>

#include <gtest/gtest.h>

namespace codicil {

/// The value, or else an exception that fails the test.
template <class T>
auto must(Result<T> result) {
    if (!result) throw std::runtime_error(result.error().toString());
    return *std::move(result);
}

template <class T>
std::string messageOf(const Result<T>& result) {
    return result ? "no error" : result.error().message;
}

inline bool contains(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

} // namespace codicil
