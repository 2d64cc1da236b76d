#pragma once

#include "vm/types/type.h"

#include <map>
#include <string>
#include <vector>

namespace codicil::vm {

/// Tallies what a reload cannot carry. A reason must be a literal.
class Losses {
public:
    struct Loss {
        std::string subject;
        std::string_view reason;
        std::size_t count;
    };

    void add(const Type* type, std::string_view reason);
    void add(const Method* method, std::string_view reason);
    void add(const Field* field, std::string_view reason);
    void add(std::string subject, std::string_view reason) { list_.push_back({std::move(subject), reason, 1}); }

    /// In the order in which they were first met.
    [[nodiscard]] const std::vector<Loss>& list() const { return list_; }

private:
    template <class Record>
    void tally(const Record* record, std::string_view reason);

    std::vector<Loss> list_;
    std::map<std::pair<const void*, const char*>, std::size_t> indexes_;
};

/// "Game.Turret.range"; for the field behind a property, the property's.
std::string nameOf(const Field* field);

} // namespace codicil::vm
