// Every call that the VM makes to the operating system.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace codicil::vm {

/// The host's stand-in for the system's pages. The public PageAllocator has the contract.
struct PageSource {
    std::function<void*(std::size_t size)> reserve;
    std::function<void(void* pages, std::size_t size)> release;
    std::function<void(void* pages, std::size_t size)> discard;
};

/// A range of address space that is released with the object. Throws std::system_error if it is refused.
class Mapping {
public:
    Mapping() = default;
    Mapping(Mapping&& other) noexcept;
    Mapping& operator=(Mapping&& other) noexcept;
    ~Mapping();

    /// Zeroed memory that costs nothing until a page is touched. A `source`, which must outlive it, takes the system's
    /// place if it is not empty; its refusal is std::bad_alloc.
    static Mapping reserve(std::size_t size, const PageSource* source = nullptr);
    /// A read-only view of a file, which must not change while it is mapped.
    static Mapping file(const std::string& path);

    /// Says that whole pages of reserved memory are about to be written, so that they need not fault one by one.
    void touch(std::size_t offset, std::size_t size);
    /// Gives whole pages of reserved memory back to the system. They read as zero again.
    void discard(std::size_t offset, std::size_t size);

    [[nodiscard]] std::byte* data() const { return data_; }
    [[nodiscard]] std::size_t size() const { return size_; }
    [[nodiscard]] std::span<const std::byte> bytes() const { return {data_, size_}; }

private:
    Mapping(void* data, std::size_t size, const PageSource* source = nullptr)
        : data_(static_cast<std::byte*>(data)), size_(size), source_(source) {}

    std::byte* data_ = nullptr;
    std::size_t size_ = 0;
    const PageSource* source_ = nullptr;
};

/// True when the calling thread's own stack is too nearly full for the VM to recurse.
bool nativeStackIsLow();

/// Calls `visit` with the part of the native stack below `top`, callee-saved registers included.
void visitNativeStack(const void* top, void (*visit)(void* context, const void* begin, const void* end), void* context);

/// Zeroes the stack just beyond the caller. The gaps in later frames would show the collector what earlier calls left.
void clearDeadNativeStack();

/// The names of its entries. Throws std::system_error.
std::vector<std::string> listFolder(const std::string& path);

/// The folder that holds the running program; empty if the system does not say.
std::string programFolder();

std::int64_t monotonicNanoseconds();
std::int64_t unixTimeNanoseconds();
void fillWithEntropy(std::span<std::byte> bytes);
int processId();
void sleepNanoseconds(std::int64_t duration);
void writeStandardOutput(std::string_view text);
void writeStandardError(std::string_view text);

} // namespace codicil::vm
