// Works like byte-pair encoding: each round finds how the code would be dispatched, and joins the neighbouring
// dispatches that are worth most. The roots keep any one loop, and any one program, from deciding the list.
#include "bench/fusions/choose_fusions.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <unordered_set>

namespace codicil::vm::interp {
namespace {

using Known = std::unordered_set<FusionKey>;

FusionKey keyOf(std::span<const Executed> row) {
    FusionKey key = 0;
    for (const Executed& executed : row) key = extend(key, representativeOf(executed.opcode));
    return key;
}

double chanceOfPassing(const Executed& executed) {
    return executed.count != 0 && canFuseOnward(executed.opcode)
               ? static_cast<double>(executed.passes) / static_cast<double>(executed.count)
               : 0;
}

/// How many instructions the handler at each would cover.
std::vector<std::size_t> coverage(std::span<const Executed> program, const Known& known) {
    std::vector<std::size_t> lengths(program.size(), 1);
    std::vector<double> costs(program.size() + 1);
    for (std::size_t first = program.size(); first-- > 0;) {
        double chance = 1;
        for (std::size_t length = 1; length <= std::min(kMaxFusedInstructions, program.size() - first) && chance > 0;
             ++length) {
            chance *= chanceOfPassing(program[first + length - 1]);
            const double cost = 1 + chance * costs[first + length];
            if (length > 1 && (cost > costs[first] || !known.contains(keyOf(program.subspan(first, length))))) continue;
            costs[first] = cost;
            lengths[first] = length;
        }
    }
    return lengths;
}

void addGains(std::span<const Executed> program, const Known& known, std::map<FusionKey, double>& gains) {
    double total = 0;
    for (const Executed& executed : program) total += static_cast<double>(executed.count);
    const std::vector<std::size_t> lengths = coverage(program, known);
    std::vector<double> covered(program.size() + 1); // Arrivals that need no dispatch.
    std::map<FusionKey, double> own;
    for (std::size_t first = 0; first < program.size(); ++first) {
        const std::size_t next = first + lengths[first];
        double flow = static_cast<double>(program[first].count) - covered[first];
        for (std::size_t i = first; i < next; ++i) {
            flow *= chanceOfPassing(program[i]);
            if (i + 1 < next) covered[i + 1] += flow;
        }
        if (flow < 1 || next == program.size() || !canFuse(program[next].opcode)) continue;
        const std::size_t whole = lengths[first] + lengths[next];
        const std::size_t length = whole <= kMaxFusedInstructions ? whole : lengths[first] + 1;
        // A long sequence is less likely to turn up in other code.
        if (length <= kMaxFusedInstructions)
            own[keyOf(program.subspan(first, length))] +=
                std::sqrt(flow / total) / static_cast<double>(length * (length == whole ? 1 : 3));
    }
    for (const auto& [key, gain] : own) gains[key] += std::pow(gain, 0.75);
}

} // namespace

std::vector<std::vector<Opcode>> chooseFusions(std::span<const ProgramProfile> programs, std::size_t count) {
    constexpr std::size_t kChosenPerRound = 10;
    Known known;
    for (const Fusion& pair : fusedPairs()) known.insert(pair.key);
    std::vector<std::vector<Opcode>> chosen;
    while (chosen.size() < count) {
        std::map<FusionKey, double> gains;
        for (const ProgramProfile& program : programs) addGains(program, known, gains);
        std::erase_if(gains, [&](const auto& entry) { return known.contains(entry.first); });
        if (gains.empty()) break;
        std::vector<std::pair<FusionKey, double>> ranked(gains.begin(), gains.end());
        std::ranges::stable_sort(ranked, std::greater{}, &std::pair<FusionKey, double>::second);
        ranked.resize(std::min(ranked.size(), kChosenPerRound));
        for (auto [key, gain] : ranked) {
            known.insert(key);
            std::vector<Opcode>& opcodes = chosen.emplace_back();
            for (; key != 0; key >>= kFusionKeyBits)
                opcodes.insert(opcodes.begin(), static_cast<Opcode>(key % (1 << kFusionKeyBits) - 1));
        }
    }
    return chosen;
}

} // namespace codicil::vm::interp
