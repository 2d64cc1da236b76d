#include "vm/platform/platform.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <ctime>
#include <dirent.h>
#include <filesystem>
#include <memory>
#include <system_error>
#include <utility>

namespace codicil::vm {
namespace {

constexpr std::int64_t kNanosecondsPerSecond = 1'000'000'000;

// Room for the deepest run of C++ frames between two checks, and for unwinding out of it.
constexpr std::size_t kNativeStackReserve = std::size_t{96} << 10;

[[noreturn]] void throwSystemError(int code) { throw std::system_error(code, std::generic_category()); }

std::uintptr_t nativeStackLimit() {
    pthread_attr_t attributes;
    if (const int code = pthread_getattr_np(pthread_self(), &attributes)) throwSystemError(code);
    void* lowest = nullptr;
    std::size_t size = 0;
    pthread_attr_getstack(&attributes, &lowest, &size);
    pthread_attr_destroy(&attributes);
    return reinterpret_cast<std::uintptr_t>(lowest) + kNativeStackReserve;
}

std::int64_t readClock(clockid_t clock) {
    timespec now{};
    clock_gettime(clock, &now);
    return now.tv_sec * kNanosecondsPerSecond + now.tv_nsec;
}

void writeAndFlush(std::FILE* stream, std::string_view text) {
    std::fwrite(text.data(), 1, text.size(), stream);
    std::fflush(stream);
}

[[gnu::noinline]] void visitFromHere(const void* top, void (*visit)(void*, const void*, const void*), void* context) {
    visit(context, __builtin_frame_address(0), top);
}

} // namespace

Mapping::Mapping(Mapping&& other) noexcept
    : data_(std::exchange(other.data_, nullptr)), size_(std::exchange(other.size_, 0)), source_(other.source_) {}

Mapping& Mapping::operator=(Mapping&& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    std::swap(source_, other.source_);
    return *this;
}

Mapping::~Mapping() {
    if (!data_) return;
    if (source_) source_->release(data_, size_);
    else munmap(data_, size_);
}

Mapping Mapping::reserve(std::size_t size, const PageSource* source) {
    if (source && source->reserve) {
        void* data = source->reserve(size);
        if (!data) throw std::bad_alloc();
        return {data, size, source};
    }
    void* data = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (data == MAP_FAILED) throwSystemError(errno);
    return {data, size};
}

Mapping Mapping::file(const std::string& path) {
    // Without O_NONBLOCK, opening a pipe would wait for a writer.
    const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0) throwSystemError(errno);
    struct stat status {};
    fstat(descriptor, &status);
    const auto size = static_cast<std::size_t>(status.st_size);
    void* data = size == 0 ? nullptr : mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    const int code = S_ISDIR(status.st_mode) ? EISDIR : errno;
    close(descriptor);
    if (data == MAP_FAILED || S_ISDIR(status.st_mode)) throwSystemError(code);
    return {data, size};
}

void Mapping::touch(std::size_t offset, std::size_t size) {
    if (!source_) madvise(data_ + offset, size, MADV_POPULATE_WRITE);
}

void Mapping::discard(std::size_t offset, std::size_t size) {
    if (source_ && source_->discard) source_->discard(data_ + offset, size);
    else if (source_ || madvise(data_ + offset, size, MADV_DONTNEED) != 0) std::memset(data_ + offset, 0, size);
}

bool nativeStackIsLow() {
    thread_local const std::uintptr_t limit = nativeStackLimit();
    // A fiber's stack lies outside the thread's, and is not taken for an overflow.
    return limit - reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0)) < kNativeStackReserve;
}

[[gnu::noinline]] void visitNativeStack(const void* top, void (*visit)(void*, const void*, const void*),
                                        void* context) {
    __builtin_unwind_init();
    visitFromHere(top, visit, context);
    asm volatile("" ::: "memory"); // A tail call would pop the registers that were just saved.
}

[[gnu::noinline, gnu::no_sanitize_address]] void clearDeadNativeStack() {
    std::byte dead[kNativeStackReserve / 8];
    explicit_bzero(dead, sizeof(dead));
}

std::vector<std::string> listFolder(const std::string& path) {
    const std::unique_ptr<DIR, int (*)(DIR*)> folder(opendir(path.c_str()), closedir);
    if (!folder) throwSystemError(errno);
    std::vector<std::string> names;
    while (const dirent* entry = readdir(folder.get())) names.emplace_back(entry->d_name);
    return names;
}

std::string programFolder() {
    std::error_code ignored;
    return std::filesystem::read_symlink("/proc/self/exe", ignored).parent_path().string();
}

std::int64_t monotonicNanoseconds() { return readClock(CLOCK_MONOTONIC); }

std::int64_t unixTimeNanoseconds() { return readClock(CLOCK_REALTIME); }

int processId() { return getpid(); }

void fillWithEntropy(std::span<std::byte> bytes) {
    while (!bytes.empty()) {
        const ssize_t count = getrandom(bytes.data(), bytes.size(), 0);
        if (count < 0 && errno != EINTR) throwSystemError(errno);
        if (count > 0) bytes = bytes.subspan(static_cast<std::size_t>(count));
    }
}

void sleepNanoseconds(std::int64_t duration) {
    const timespec time{duration / kNanosecondsPerSecond, duration % kNanosecondsPerSecond};
    nanosleep(&time, nullptr);
}

void writeStandardOutput(std::string_view text) { writeAndFlush(stdout, text); }

void writeStandardError(std::string_view text) { writeAndFlush(stderr, text); }

} // namespace codicil::vm
