// Check, push and assign: the three operations on a TypeInfo tree, for every script language.
#pragma once

#include "binding/script_values.h"

namespace codicil::binding {

/// Owns a default value of any type, and the rows that are then put in it.
class Temporary {
public:
    explicit Temporary(const TypeInfo& type);
    /// `construct` is given the address, and may throw.
    Temporary(const TypeInfo& type, FunctionRef<void(void* at)> construct);
    ~Temporary();
    Temporary(const Temporary&) = delete;
    Temporary& operator=(const Temporary&) = delete;

    [[nodiscard]] void* get() { return large_ ? large_.get() : small_; }

private:
    const TypeInfo& type_;
    std::unique_ptr<std::byte[]> large_;
    alignas(std::max_align_t) std::byte small_[64];
};

/// Moves values across. What it copies for the host counts against the script's limits for as long as it lives. Each
/// function returns false on a failure, and the transfer must then be asked only for the error.
class Transfer {
public:
    explicit Transfer(ScriptValues& values) : values_(values) {}
    ~Transfer() {
        if (charged_ != 0) values_.refund(charged_);
    }
    Transfer(const Transfer&) = delete;
    Transfer& operator=(const Transfer&) = delete;

    /// Converts a script's value into `native`, which holds a default one.
    bool check(const TypeInfo& type, Place from, void* native);
    /// Makes a script value that is a snapshot of `native`.
    bool push(const TypeInfo& type, const void* native, Place to);
    /// Checks all of a script's value, and only then changes `native`.
    bool assign(const TypeInfo& type, Place from, void* native);

    /// Such as "groups[3][1]: expected 4 elements, got 5", for the root "groups".
    [[nodiscard]] Error error(std::string_view root) const;

    /// Pushes a result or an argument that is no struct into a slot, widened and tagged.
    bool pushToSlot(const Parameter& parameter, const void* native, StackData& slot);

private:
    bool charge(std::size_t bytes);
    bool checkText(const TypeInfo& type, Place from, void* native);
    bool checkPointer(const TypeInfo& type, Place from, void* native);
    bool checkContainer(const TypeInfo& type, Place from, void* native);
    bool checkEntry(const TypeInfo& type, std::size_t index, Place key, Place value, void* native);
    bool pushPointer(const TypeInfo& type, const void* native, Place to);
    bool pushContainer(const TypeInfo& type, const void* native, Place to);
    /// Adds a step to the front of the path of a failure. `key` may be null.
    bool failAt(const TypeInfo& container, std::size_t index, const void* key);

    ScriptValues& values_;
    std::size_t charged_ = 0;
    std::size_t keyDepth_ = 0;
    std::size_t rowDepth_ = 0;
    std::string path_;
    const Error* returned_ = nullptr; ///< The error in a Result that was pushed.
};

} // namespace codicil::binding
