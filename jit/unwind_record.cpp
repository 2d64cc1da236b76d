#include "jit/unwind_record.h"

#include "binding/architecture.h"

#include <cstring>

// The unwinder's own entry points, which no header declares.
extern "C" void __register_frame(void* fde);
extern "C" void __deregister_frame(void* fde);

namespace codicil::jit {
namespace {

// DWARF call frame instructions. The first two carry an operand in their low six bits.
constexpr std::uint8_t kAdvance = 0x40;
constexpr std::uint8_t kSavedAt = 0x80;
constexpr std::uint8_t kCfa = 0x0C;
constexpr std::uint8_t kCfaRegister = 0x0D;
constexpr std::uint8_t kCfaOffset = 0x0E;

constexpr bool kIsArm = binding::kHostArchitecture == binding::Architecture::AArch64;

// DWARF register numbers.
constexpr std::uint8_t kFramePointer = kIsArm ? 29 : 6;
constexpr std::uint8_t kStackPointer = kIsArm ? 31 : 7;
constexpr std::uint8_t kReturnAddress = kIsArm ? 30 : 16;

constexpr std::uint8_t kPushBytes = kIsArm ? 4 : 1;
constexpr std::uint8_t kMovBytes = kIsArm ? 4 : 3;

/// The state on entry to any function. With no augmentation, the FDE's addresses are absolute.
/// Unused instruction bytes are zero, which is DW_CFA_nop.
struct Cie {
    using Instructions = std::array<std::uint8_t, 11>;

    std::uint32_t length = sizeof(Cie) - sizeof(std::uint32_t);
    std::uint32_t id = 0;
    std::uint8_t version = 1;
    std::uint8_t augmentation = '\0';
    std::uint8_t codeAlignment = 1;
    std::uint8_t dataAlignment = 0x78; // -8 in SLEB128.
    std::uint8_t returnAddress = kReturnAddress;
    Instructions onEntry = kIsArm ? Instructions{kCfa, kStackPointer, 0}
                                  : Instructions{kCfa, kStackPointer, 8, kSavedAt | kReturnAddress, 1};
};

struct Fde {
    std::uint32_t length = sizeof(Fde) - sizeof(std::uint32_t);
    std::uint32_t distanceToCie = sizeof(Cie) + sizeof(std::uint32_t);
    const void* code = nullptr;
    std::uint64_t codeSize = 0;
    std::array<std::uint8_t, 16> instructions{
        kAdvance | kPushBytes, kCfaOffset,   16,           kSavedAt | kFramePointer, 2, kSavedAt | kReturnAddress, 1,
        kAdvance | kMovBytes,  kCfaRegister, kFramePointer};
};

struct Section {
    Cie cie;
    Fde fde;
    std::uint64_t terminator = 0;
};

} // namespace

UnwindRecord::UnwindRecord(const void* code, std::size_t size, Frame frame) {
    static_assert(sizeof(Section) == sizeof section_);
    Section section;
    section.fde.code = code;
    section.fde.codeSize = size;
    if (frame == Frame::Session)
        section.fde.instructions = {kCfa, kFramePointer, 16, kSavedAt | kFramePointer,
                                    2,    kSavedAt | 3,  3,  kSavedAt | 12,
                                    4,    kSavedAt | 13, 5,  kSavedAt | 14,
                                    6,    kSavedAt | 15, 7};
    std::memcpy(section_.data(), &section, sizeof section);
    // libgcc reads from here to the terminator, and LLVM's libunwind reads this one FDE.
    __register_frame(&section_[sizeof(Cie)]);
}

UnwindRecord::~UnwindRecord() { __deregister_frame(&section_[sizeof(Cie)]); }

} // namespace codicil::jit
