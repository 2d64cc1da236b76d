// Works like byte-pair encoding: each round finds how the code would be dispatched, and wires or joins the dispatches
// that are worth most. The roots keep any one loop, and any one program, from deciding the list.
#include "bench/fusions/choose_fusions.h"

#include <algorithm>
#include <cmath>
#include <deque>
#include <map>
#include <numeric>

namespace codicil::vm::interp {
namespace {

using Gains = std::map<FusionPattern, double>;

void addGains(const ProgramProfile& program, const FusionTable& table, Gains& gains) {
    const std::span<const FusionInput> code = program.code;
    const double total = std::accumulate(program.counts.begin(), program.counts.end(), 0.0);
    const std::vector<FusionTable::Choice> choices = table.choose(code);
    const auto savingAt = [&](std::size_t index) {
        return choices[index].fusion ? savingOf(choices[index].fusion->pattern) : 0;
    };

    std::vector<double> covered(code.size() + 1); // Arrivals that need no dispatch.
    Gains own;
    for (std::size_t first = 0; first < code.size(); ++first) {
        const std::size_t length = choices[first].length, next = first + length;
        double flow = static_cast<double>(program.counts[first]) - covered[first];
        const auto propose = [&](std::size_t size, double gainBeforeWiring) {
            if (flow < 1 || size > kMaxFusedInstructions) return;
            const FusionPattern pattern = fullPatternOf(code.subspan(first, size));
            // A long sequence is less likely to turn up in other code.
            const double gain = (gainBeforeWiring + savingOf(pattern) - savingAt(first)) / static_cast<double>(size);
            if (gain > 0.01) own[pattern] += std::sqrt(flow / total) * gain;
        };
        if (length > 1) propose(length, 0);
        for (std::size_t i = first; i < next; ++i) {
            flow *= code[i].chanceOfPassing;
            if (i + 1 < next) covered[i + 1] += flow;
        }
        if (next == code.size() || !canFuse(code[next].opcode)) continue;
        propose(length + choices[next].length, 1 - savingAt(next));
        if (choices[next].length > 1) propose(length + 1, 0.3);
    }
    for (const auto& [pattern, gain] : own) gains[pattern] += std::pow(gain, 0.75);
}

} // namespace

std::vector<FusionPattern> chooseFusions(std::span<const ProgramProfile> programs, std::size_t count) {
    constexpr std::size_t kChosenPerRound = 20;
    FusionTable table(fusedPairs().size() + count + kChosenPerRound);
    for (const Fusion& pair : fusedPairs()) table.add(pair);
    std::deque<Fusion> fusions;
    std::vector<FusionPattern> chosen;
    while (chosen.size() < count) {
        Gains gains;
        for (const ProgramProfile& program : programs) addGains(program, table, gains);
        for (const Fusion& pair : fusedPairs()) gains.erase(pair.pattern);
        for (const FusionPattern& pattern : chosen) gains.erase(pattern);
        if (gains.empty()) break;
        std::vector<std::pair<FusionPattern, double>> ranked(gains.begin(), gains.end());
        std::ranges::stable_sort(ranked, std::greater{}, &std::pair<FusionPattern, double>::second);
        ranked.resize(std::min(ranked.size(), kChosenPerRound));
        for (const auto& [pattern, gain] : ranked)
            table.add(fusions.emplace_back(Fusion{chosen.emplace_back(pattern)}));
    }
    return chosen;
}

} // namespace codicil::vm::interp
