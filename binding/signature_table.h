#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>

namespace codicil::binding {

/// XXH3, 64 bits.
std::uint64_t hashSignature(std::string_view signature);

/// Values by canonical signature. The hash only narrows the search and the text decides it, so a
/// collision never finds the wrong value. Any number of threads may read while none adds.
template <class T, auto Hash = &hashSignature>
class SignatureTable {
public:
    struct Entry {
        std::string signature;
        T value;
    };

    /// Returns false, and keeps the first value, if the signature is already there.
    bool add(std::string signature, T value) {
        if (find(signature) != nullptr) {
            return false;
        }
        entries_.push_back({std::move(signature), std::move(value)});
        indexByHash_.emplace(Hash(entries_.back().signature), entries_.size() - 1);
        return true;
    }

    /// Null if there is none. The pointer stays valid through later adds.
    [[nodiscard]] const T* find(std::string_view signature) const {
        for (auto [match, last] = indexByHash_.equal_range(Hash(signature)); match != last; ++match) {
            const Entry& entry = entries_[match->second];
            if (entry.signature == signature) {
                return &entry.value;
            }
        }
        return nullptr;
    }

    /// The entries come in the order in which they were added.
    [[nodiscard]] auto begin() const { return entries_.begin(); }
    [[nodiscard]] auto end() const { return entries_.end(); }
    [[nodiscard]] std::size_t size() const { return entries_.size(); }

private:
    std::deque<Entry> entries_;
    std::unordered_multimap<std::uint64_t, std::size_t> indexByHash_;
};

} // namespace codicil::binding
