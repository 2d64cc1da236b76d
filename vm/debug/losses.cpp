#include "vm/debug/losses.h"

#include "vm/debug/generated_code.h"
#include "vm/types/names.h"

namespace codicil::vm {

std::string nameOf(const Field* field) { return nameOf(field->owner).append(".").append(writtenNameOf(field->name)); }

template <class Record>
void Losses::tally(const Record* record, std::string_view reason) {
    const auto [entry, isNew] = indexes_.try_emplace({record, reason.data()}, list_.size());
    if (isNew) add(nameOf(record), reason);
    else ++list_[entry->second].count;
}

void Losses::add(const Type* type, std::string_view reason) { tally(type, reason); }
void Losses::add(const Method* method, std::string_view reason) { tally(method, reason); }
void Losses::add(const Field* field, std::string_view reason) { tally(field, reason); }

} // namespace codicil::vm
