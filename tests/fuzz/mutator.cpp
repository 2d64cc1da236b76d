// Mutates an assembly in place, so that most mutants still load and reach the verifier.
#include "vm/metadata/failure.h"
#include "vm/runtime/class_library.h"
#include "vm/verify/il.h"

#include <random>

extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t maxSize);

namespace codicil::vm {
namespace {

std::ptrdiff_t positionOf(Bytes part, Bytes whole) {
    return std::search(whole.begin(), whole.end(), part.begin(), part.end()) - whole.begin();
}

class Mutator {
public:
    Mutator(std::span<std::byte> bytes, unsigned seed)
        : bytes_(bytes), image_(loadImage(bytes, "input")), random_(seed) {}

    void mutate() {
        switch (below(8)) {
        case 0: return mutateTableCell();
        case 1: return mutateBlob();
        case 2: return mutateHeaderOrClauses();
        default: return mutateCode();
        }
    }

private:
    using Span = std::span<std::byte>;

    std::size_t below(std::size_t limit) { return random_() % std::max<std::size_t>(limit, 1); }
    std::uint32_t anyRow(Table table) { return 1 + below(image_->metadata().rowCount(table)); }

    /// The image is a copy: this finds the same bytes in the input.
    Span writable(Bytes part) {
        const Bytes metadata = image_->pe().metadata();
        const auto start = positionOf(metadata, bytes_);
        const auto offset = static_cast<std::size_t>(start + (part.data() - metadata.data()));
        return offset <= bytes_.size() && part.size() <= bytes_.size() - offset ? bytes_.subspan(offset, part.size())
                                                                                : Span();
    }

    void nudge(Span bytes) {
        if (bytes.empty()) return;
        std::byte& byte = bytes[below(bytes.size())];
        if (below(3) == 0) byte ^= static_cast<std::byte>(1 << below(8));
        else if (below(2) == 0) byte = bytes[below(bytes.size())];
        else byte = static_cast<std::byte>(static_cast<std::size_t>(byte) + below(9) - 4);
    }

    /// Every cell is made of aligned 16-bit words, and the same column of a nearby row lies a few words away.
    void mutateTableCell() {
        const Bytes metadata = image_->pe().metadata();
        const auto name = positionOf(std::as_bytes(std::span("#~")), metadata);
        ByteReader header(metadata, "input");
        const auto offset = header.seek(name - 8).read<std::uint32_t>();
        const Span tables = writable(ByteReader(metadata, "input").seek(offset).take(header.read<std::uint32_t>()));
        const std::size_t at = 2 * below(tables.size() / 2), from = at + 2 * below(32);
        if (from + 2 > tables.size()) return;
        if (below(2) == 0) nudge(tables.subspan(at + below(4) / 3, 1));
        else std::memmove(&tables[at], &tables[from], 2);
    }

    void mutateBlob() {
        using namespace column;
        constexpr std::array kBlobs{kFieldSignature,    kMethodSignature,     kMemberRefSignature, kAttributeValue,
                                    kTypeSpecSignature, kStandAloneSignature, kMethodSpecArguments};
        const Column blobs = kBlobs[below(kBlobs.size())];
        nudge(writable(image_->metadata().blob(blobs, anyRow(blobs.table)).rest()));
    }

    std::uint32_t anyBodyAddress() { return image_->metadata().number(column::kMethodRva, anyRow(Table::MethodDef)); }

    void mutateHeaderOrClauses() {
        constexpr std::size_t kFatHeaderSize = 12, kClausesHeaderSize = 4, kSmallClauseSize = 12;
        const std::uint32_t address = anyBodyAddress();
        const MethodBody body = image_->methodBody(address);
        if (body.clauses.empty()) return nudge(writable(image_->pe().at(address).take(kFatHeaderSize)));
        const std::size_t section = alignUp(kFatHeaderSize + body.code.size(), 4);
        nudge(writable(
            image_->pe().at(address).seek(section).take(kClausesHeaderSize + kSmallClauseSize * body.clauses.size())));
    }

    std::vector<Span> instructionsOfAnyMethod() {
        IlBody body{};
        body.code = image_->methodBody(anyBodyAddress()).code;
        const Span code = writable(body.code);
        std::vector<Span> instructions;
        for (std::uint32_t offset = 0; offset < code.size();) {
            const std::uint32_t next = body.decode(offset).next;
            instructions.push_back(code.subspan(offset, next - offset));
            offset = next;
        }
        return instructions;
    }

    void mutateCode() {
        const std::vector<Span> own = instructionsOfAnyMethod();
        if (own.empty()) return;
        const std::size_t index = below(own.size());
        const Span instruction = own[index];
        const Span pair(instruction.data(), instruction.size() + (index + 1 < own.size() ? own[index + 1].size() : 0));
        switch (below(8)) {
        case 0: std::ranges::fill(below(2) == 0 ? instruction : pair, std::byte{0}); return;
        case 1: std::rotate(pair.begin(), pair.begin() + std::ssize(instruction), pair.end()); return;
        case 2: return nudge(instruction.first(1));
        case 3:
        case 4: return nudge(instruction.subspan(instruction.size() > 1 ? 1 : 0, 1));
        default: break;
        }
        const std::vector<Span> donors = below(2) == 0 ? own : instructionsOfAnyMethod();
        for (std::size_t attempt = 0; attempt < donors.size(); ++attempt) {
            const Span donor = donors[below(donors.size())];
            if (donor.size() != instruction.size()) continue;
            // The whole instruction, or only its operand.
            const std::size_t start = donor.size() > 1 ? below(2) : 0;
            std::memmove(&instruction[start], &donor[start], donor.size() - start);
            return;
        }
    }

    Span bytes_;
    std::shared_ptr<const Image> image_;
    std::minstd_rand random_;
};

} // namespace
} // namespace codicil::vm

extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t maxSize,
                                               unsigned seed) try {
    constexpr unsigned kBlindOneIn = 16;
    if (seed % kBlindOneIn == 0) return LLVMFuzzerMutate(data, size, maxSize);
    codicil::vm::Mutator(std::as_writable_bytes(std::span(data, size)), seed).mutate();
    return size;
} catch (const codicil::vm::Failure&) {
    return LLVMFuzzerMutate(data, size, maxSize);
}
