#include "jit/unwind_record.h"

#include <cstring>

// The unwinder's own entry points, which no header declares.
extern "C" void __register_frame(void* fde);
extern "C" void __deregister_frame(void* fde);

namespace codicil::jit {
namespace {

// DWARF call frame instructions. The first three carry an operand in their low six bits.
constexpr std::uint8_t kAdvance = 0x40;
constexpr std::uint8_t kSavedAt = 0x80;
constexpr std::uint8_t kRestored = 0xC0;
constexpr std::uint8_t kAdvance32 = 0x04;
constexpr std::uint8_t kCfa = 0x0C;
constexpr std::uint8_t kCfaRegister = 0x0D;
constexpr std::uint8_t kCfaOffset = 0x0E;

// DWARF register numbers.
constexpr std::uint8_t kRbp = 6;
constexpr std::uint8_t kRsp = 7;
constexpr std::uint8_t kReturnAddress = 16;

constexpr std::uint8_t kPushBytes = 1;
constexpr std::uint8_t kMovBytes = 3;
constexpr std::uint8_t kRetBytes = 1;

/// The state on entry to any function. With no augmentation, the FDE's addresses are absolute.
/// Unused instruction bytes are zero, which is DW_CFA_nop.
struct Cie {
    std::uint32_t length = sizeof(Cie) - sizeof(std::uint32_t);
    std::uint32_t id = 0;
    std::uint8_t version = 1;
    std::uint8_t augmentation = '\0';
    std::uint8_t codeAlignment = 1;
    std::uint8_t dataAlignment = 0x78; // -8 in SLEB128.
    std::uint8_t returnAddress = kReturnAddress;
    std::array<std::uint8_t, 11> onEntry{kCfa, kRsp, 8, kSavedAt | kReturnAddress, 1};
};

struct Fde {
    std::uint32_t length = sizeof(Fde) - sizeof(std::uint32_t);
    std::uint32_t distanceToCie = sizeof(Cie) + sizeof(std::uint32_t);
    const void* code = nullptr;
    std::uint64_t codeSize = 0;
    std::array<std::uint8_t, 5> afterPush{kAdvance | kPushBytes, kCfaOffset, 16, kSavedAt | kRbp, 2};
    std::array<std::uint8_t, 6> afterMov{kAdvance | kMovBytes, kCfaRegister, kRbp};
    std::uint8_t skipBody = kAdvance32;
    std::uint32_t bodySize = 0;
    std::array<std::uint8_t, 8> afterLeave{kCfa, kRsp, 8, kRestored | kRbp};
};

struct Section {
    Cie cie;
    Fde fde;
    std::uint64_t terminator = 0;
};

} // namespace

UnwindRecord::UnwindRecord(const void* code, std::size_t size) {
    static_assert(sizeof(Section) == sizeof section_);
    Section section;
    section.fde.code = code;
    section.fde.codeSize = size;
    section.fde.bodySize = static_cast<std::uint32_t>(size - kPushBytes - kMovBytes - kRetBytes);
    std::memcpy(section_.data(), &section, sizeof section);
    // libgcc reads from here to the terminator, and LLVM's libunwind reads this one FDE.
    __register_frame(&section_[sizeof(Cie)]);
}

UnwindRecord::~UnwindRecord() { __deregister_frame(&section_[sizeof(Cie)]); }

} // namespace codicil::jit
