#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <new>
#include <span>
#include <type_traits>
#include <vector>

namespace codicil::vm {

/// Zeroed storage for the type records and code of one domain, all freed with it.
class Arena {
public:
    /// Growing past `limit` bytes fails with OutOfMemory.
    explicit Arena(std::size_t limit) : limit_(limit) {}

    /// Aligned for any record.
    void* allocate(std::size_t size);

    template <class T>
    T* make() {
        return array<T>(1).data();
    }

    template <class T>
    std::span<T> array(std::size_t count) {
        static_assert(std::is_trivially_destructible_v<T>);
        T* items = static_cast<T*>(allocate(sizeof(T) * count)); // NOLINT(bugprone-sizeof-expression)
        std::uninitialized_default_construct_n(items, count);
        return {items, count};
    }

    template <class Range>
    auto copy(const Range& source) {
        const auto items = array<std::remove_cvref_t<decltype(source[0])>>(source.size());
        std::copy(source.begin(), source.end(), items.begin());
        return items;
    }

    /// Counts memory that lies elsewhere and lasts as long.
    void count(std::size_t size);

    [[nodiscard]] std::size_t size() const { return size_; }

private:
    std::size_t limit_;
    std::size_t size_ = 0;
    std::span<std::byte> free_;
    std::vector<std::unique_ptr<std::byte[]>> chunks_;
};

} // namespace codicil::vm
