#pragma once

#include "vm/verify/il.h"

#include <vector>

namespace codicil::vm {

/// The try blocks, handlers and filters of a method, as a tree (ECMA-335 I.12.4.2).
class Regions {
public:
    enum class Kind : std::uint8_t { Method, Try, Catch, Filter, Cleanup };

    struct Region {
        Kind kind;
        std::uint32_t begin, end;
        /// Of a try block, all of its clauses, in order.
        std::vector<const ExceptionClause*> clauses = {};
        const Region* parent = nullptr;
        std::uint32_t depth = 0;
        const Region* handler = nullptr; ///< The innermost catch, filter or cleanup that it is or lies in.
        bool mayRunInPassing = false;    ///< It is or lies in a filter or a cleanup.

        [[nodiscard]] bool holds(std::int64_t offset) const { return offset >= begin && offset < end; }
    };

    static constexpr std::uint32_t kMaxDepth = 256;

    /// Fails with Refused unless they nest properly.
    explicit Regions(const IlBody& body);
    Regions(const Regions&) = delete;

    /// The innermost.
    [[nodiscard]] const Region& at(std::uint32_t offset) const {
        return *innermost_[innermost_.size() == 1 ? 0 : offset];
    }

    /// Fails with Refused if control may not pass that way. The method is entered from -1.
    void checkEdge(std::int64_t from, std::uint32_t to, bool isLeave) const;

private:
    void link(std::uint32_t codeSize);
    void checkClauses() const;

    std::vector<Region> regions_;
    std::vector<const Region*> innermost_;
};

} // namespace codicil::vm
