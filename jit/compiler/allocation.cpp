#include "jit/compiler/allocation.h"

#include "vm/runtime/code.h"
#include "vm/types/layout.h"
#include "vm/types/resolve.h"

#include <numeric>

namespace codicil::jit {
namespace {

constexpr float kLeastWeight = 1e-3F;

/// The positions at which a register or a place is taken.
class Occupancy {
public:
    explicit Occupancy(std::uint32_t positions) : words_(positions / 64 + 1) {}

    [[nodiscard]] bool isFree(const ir::Ranges& ranges) const {
        return forEachWord(ranges, [&](std::size_t word, U64 bits) { return (words_[word] & bits) == 0; });
    }
    void take(const ir::Ranges& ranges) {
        forEachWord(ranges, [&](std::size_t word, U64 bits) { return words_[word] |= bits, true; });
    }

private:
    template <class Visit>
    static bool forEachWord(const ir::Ranges& ranges, const Visit& visit) {
        for (const auto [from, to] : ranges)
            for (std::size_t word = from / 64; word <= to / 64; ++word)
                if (!visit(word, (word == from / 64 ? ~U64{0} << from % 64 : ~U64{0}) &
                                     (word == to / 64 ? ~U64{0} >> (63 - to % 64) : ~U64{0})))
                    return false;
        return true;
    }

    std::vector<U64> words_;
};

class Allocator {
public:
    Allocator(Function& function, const RegisterFile& registers)
        : function_(function), graph_(function.graph), registers_(registers), live_(graph_),
          facts_(function.types.size()) {}

    Allocation run() {
        scan();
        std::vector<ir::Ranges> ranges = live_.build();
        ranges.resize(facts_.size());
        result_.variableOfValue.resize(facts_.size());
        std::iota(result_.variableOfValue.begin(), result_.variableOfValue.end(), 0);
        for (std::size_t value = 0; value < facts_.size(); ++value)
            result_.variables.push_back({std::move(ranges[value]), function_.types[value]});
        coalescePhis();
        assignRegisters();
        layOutFrame();
        return std::move(result_);
    }

private:
    struct Facts {
        float gain = 0; ///< How often it is read and written.
        float birthWeight = 0;
        bool isBornOnce = true;
        bool needsPlace = false;
        RegisterId preferred = kNoRegister;
        std::vector<std::uint32_t> partners = {}; ///< Values whose register would save a move.
    };
    struct Call {
        std::uint32_t position;
        Clobber clobber;
        std::array<double, 2> weightsBefore; ///< Of the earlier calls: all, and those that clobber all.
    };
    struct Link {
        float weight;
        std::uint32_t phi, input;
    };

    static float weightOf(const ir::Block* block) { return std::max(block->weight, kLeastWeight); }

    void define(std::uint32_t value, const ir::Block* block, std::uint32_t position) {
        live_.define({value, block, position});
        facts_[value].gain += facts_[value].birthWeight = weightOf(block);
    }

    void pair(std::uint32_t a, std::uint32_t b) {
        facts_[a].partners.push_back(b);
        facts_[b].partners.push_back(a);
    }

    void scanNode(const Node& node, const ir::Block* block, std::uint32_t position) {
        for (const Operand& input : node.inputs) {
            if (input.kind != Operand::Kind::Value) continue;
            live_.use({input.id, block, position});
            facts_[input.id].gain += weightOf(block);
        }
        if (node.result != kNoValue) {
            define(node.result, block, position + 1);
            if ((!node.inst || isBinary(node.inst->op) || isUnary(node.inst->op)) &&
                node.inputs[0].kind == Operand::Kind::Value)
                pair(node.result, node.inputs[0].id);
        }
        if (node.clobber == Clobber::None) return;
        calls_.push_back({position, node.clobber, callWeights_});
        callWeights_[0] += weightOf(block);
        if (node.clobber != Clobber::All) return;
        callWeights_[1] += weightOf(block);
        const std::span<const ir::Piece> pieces = node.inst->call->pieces;
        for (std::size_t i = 0; i < pieces.size(); ++i)
            if (const Operand& input = node.inputs[i];
                input.kind == Operand::Kind::Value && travelsInRegister(pieces[i]))
                facts_[input.id].preferred = registers_.argument(pieces[i].offset / ir::kSlotSize, input.type);
    }

    void scan() {
        for (const LirBlock& block : function_.blocks) {
            const std::uint32_t start = positions_;
            for (const Phi& phi : block.phis) {
                live_.define({phi.result, block.source, start});
                facts_[phi.result].isBornOnce = false;
            }
            for (const Node& node : block.nodes) scanNode(node, block.source, positions_ += 2);
            live_.setExtent(block.source, result_.extents.emplace_back(ir::Range{start, positions_ + 2}));
            positions_ += 4;
        }
        calls_.push_back({positions_, Clobber::None, callWeights_});

        const auto slotTypes = registerSlotTypesOf(graph_.frames[0].method);
        for (const auto& [value, inst] : function_.parameters) {
            define(value, function_.blocks[0].source, 0);
            if (const std::optional<std::uint32_t> slot = registerSlotOf(inst, slotTypes))
                facts_[value].preferred = registers_.argument(*slot, inst->type);
        }
        for (const LirBlock& block : function_.blocks) {
            for (const Phi& phi : block.phis) {
                for (std::size_t i = 0; i < phi.inputs.size(); ++i) {
                    const ir::Block* from = block.source->predecessors[i];
                    if (phi.inputs[i].kind != Operand::Kind::Value) continue;
                    live_.use({phi.inputs[i].id, from, live_.extentOf(from).to});
                    links_.push_back({std::min(weightOf(from), weightOf(block.source)), phi.result, phi.inputs[i].id});
                }
            }
        }
    }

    std::uint32_t leaderOf(std::uint32_t value) {
        std::vector<std::uint32_t>& leaders = result_.variableOfValue;
        while (leaders[value] != value) value = leaders[value] = leaders[leaders[value]];
        return value;
    }

    void coalescePhis() {
        std::ranges::stable_sort(links_, std::greater{}, &Link::weight);
        for (const auto& [weight, phi, input] : links_) {
            const std::uint32_t a = leaderOf(phi), b = leaderOf(input);
            if (a == b) continue;
            ir::Ranges& kept = result_.variables[a].ranges;
            ir::Ranges& added = result_.variables[b].ranges;
            graph_.charge(1 + (kept.size() + added.size()) / 16);
            if (overlap(kept, added)) {
                facts_[a].gain += weight;
                facts_[b].gain += weight;
                pair(a, b);
                continue;
            }
            moveInto(kept, added);
            result_.variableOfValue[b] = a;
            facts_[a].gain += facts_[b].gain;
            facts_[a].partners.insert(facts_[a].partners.end(), facts_[b].partners.begin(), facts_[b].partners.end());
            if (facts_[a].preferred == kNoRegister) facts_[a].preferred = facts_[b].preferred;
        }
        for (std::uint32_t value = 0; value < facts_.size(); ++value) result_.variableOfValue[value] = leaderOf(value);
    }

    /// The calls that the range lives through.
    [[nodiscard]] std::pair<const Call*, const Call*> callsIn(ir::Range range) const {
        const auto from = [&](std::uint32_t position) {
            return &*std::ranges::lower_bound(calls_, position, {}, &Call::position);
        };
        return {from(range.from), from(range.to)};
    }

    bool tryAssign(std::uint32_t index, std::span<const RegisterId> choices, bool hintsOnly) {
        Variable& variable = result_.variables[index];
        const auto tryTake = [&](RegisterId id) {
            if (std::ranges::count(choices, id) == 0 || !occupancies_[id].isFree(variable.ranges)) return false;
            occupancies_[variable.id = id].take(variable.ranges);
            return true;
        };
        if (!hintsOnly) return std::ranges::any_of(choices, tryTake);
        return std::ranges::any_of(facts_[index].partners,
                                   [&](std::uint32_t partner) { return tryTake(result_.of(partner).id); }) ||
               tryTake(facts_[index].preferred);
    }

    void assign(std::uint32_t index) {
        Variable& variable = result_.variables[index];
        Facts& facts = facts_[index];
        graph_.charge(variable.ranges.size());
        std::array<double, 2> crossed{};
        for (const ir::Range& range : variable.ranges)
            for (const auto [first, last] = callsIn(range); const std::size_t kind : {0, 1})
                crossed[kind] += last->weightsBefore[kind] - first->weightsBefore[kind];
        const auto saving = [&](double calls) {
            return facts.isBornOnce ? std::min<double>(facts.birthWeight, calls) : calls;
        };
        const auto ifWorthwhile = [&](std::span<const RegisterId> choices, double calls) {
            return calls + saving(calls) <= facts.gain ? choices : std::span<const RegisterId>();
        };
        auto first = ifWorthwhile(isFloat(variable.type) ? registers_.floats : registers_.volatileIntegers, crossed[0]);
        auto second = ifWorthwhile(
            isFloat(variable.type) ? std::span<const RegisterId>() : registers_.preservedIntegers, crossed[1]);
        const bool gainsByPreserved = crossed[0] - crossed[1] > facts.gain / 16;
        if (gainsByPreserved) std::swap(first, second);
        std::ignore = tryAssign(index, first, true) || (!gainsByPreserved && tryAssign(index, second, true)) ||
                      tryAssign(index, first, false) || tryAssign(index, second, false);

        facts.needsPlace = variable.id == kNoRegister;
        if (facts.needsPlace) return;
        for (const ir::Range& range : variable.ranges) {
            for (auto [call, last] = callsIn(range); call != last; ++call) {
                if (registers_.survives(variable.id, call->clobber)) continue;
                result_.endangered[call - calls_.data()].push_back(index);
                facts.needsPlace = true;
            }
        }
        variable.isSavedAtBirth =
            facts.needsPlace && facts.isBornOnce &&
            facts.birthWeight <= crossed[registers_.survives(variable.id, Clobber::Volatile) ? 1 : 0];
    }

    void assignRegisters() {
        occupancies_.assign(kMaxRegisters, Occupancy(positions_));
        result_.endangered.resize(calls_.size());
        std::vector<std::uint32_t> order;
        for (std::uint32_t index = 0; index < facts_.size(); ++index)
            if (!result_.variables[index].ranges.empty()) order.push_back(index);
        // Among equals, going by position packs short lives into few registers.
        std::ranges::sort(order, {}, [&](std::uint32_t index) {
            return std::tuple(-facts_[index].gain, result_.variables[index].ranges[0].from, index);
        });
        for (const std::uint32_t index : order) assign(index);
    }

    void layOutFrame() {
        vm::FrameLayout frame(graph_.fixedSize);
        std::vector<std::pair<std::uint32_t, Occupancy>> places;
        for (std::size_t index = 0; index < facts_.size(); ++index) {
            if (!facts_[index].needsPlace) continue;
            Variable& variable = result_.variables[index];
            graph_.charge(places.size());
            auto place =
                std::ranges::find_if(places, [&](const auto& known) { return known.second.isFree(variable.ranges); });
            if (place == places.end()) {
                // A slot holds two.
                const std::uint32_t offset =
                    places.size() % 2 == 0 ? frame.grow(ir::kSlotSize) : places.back().first + sizeof(U64);
                place = places.emplace(place, offset, Occupancy(positions_));
            }
            place->second.take(variable.ranges);
            variable.place = place->first;
        }
        const auto placeLocals = [&](std::span<const Operand> operands) {
            for (const Operand& operand : operands)
                if (operand.kind == Operand::Kind::Local) frame.place(graph_.locals[operand.id]);
        };
        for (const ir::Region* region : graph_.regions) frame.place(region->state);
        for (const LirBlock& block : function_.blocks) {
            for (const Phi& phi : block.phis) placeLocals(phi.inputs);
            for (const Node& node : block.nodes) {
                placeLocals(node.inputs);
                if (node.clobber != Clobber::All) continue;
                if (node.inst->call->resultBuffer) frame.place(node.inst->call->resultBuffer);
                else if (result_.resultPlace == 0) result_.resultPlace = frame.grow(ir::kSlotSize) + sizeof(U64);
            }
        }
        result_.windowOffset = frame.windowOffset();
    }

    Function& function_;
    ir::Graph& graph_;
    const RegisterFile& registers_;
    ir::LiveRanges live_;
    std::vector<Facts> facts_;
    std::vector<Call> calls_; ///< The last only marks the end.
    std::array<double, 2> callWeights_{};
    std::vector<Link> links_;
    std::vector<Occupancy> occupancies_;
    std::uint32_t positions_ = 0;
    Allocation result_;
};

} // namespace

bool Variable::isLiveAt(std::uint32_t position) const {
    const auto range = std::ranges::lower_bound(ranges, position, {}, &ir::Range::to);
    return range != ranges.end() && range->from <= position;
}

Allocation allocate(Function& function, const RegisterFile& registers) { return Allocator(function, registers).run(); }

std::array<ValueType, kRegisterSlots> registerSlotTypesOf(vm::Method* method) {
    std::array<ValueType, kRegisterSlots> types{};
    types.fill(ValueType::Void);
    const vm::Signature& signature = signatureOf(method);
    std::size_t slot = 0;
    if (signature.hasThis) types[slot++] = ValueType::I64;
    for (vm::Type* parameter : signature.parameters) {
        if (slot >= kRegisterSlots) break;
        types[slot] = ir::valueTypeOf(storageOf(parameter));
        slot += vm::alignUp(valueSizeOf(parameter), ir::kSlotSize) / ir::kSlotSize;
    }
    return types;
}

std::optional<std::uint32_t> registerSlotOf(const ir::Inst* parameter, std::span<const ValueType> slotTypes) {
    const std::uint32_t slot = parameter->local->offset / ir::kSlotSize;
    return parameter->value == 0 && slot < kRegisterSlots && slotTypes[slot] == parameter->type ? std::optional(slot)
                                                                                                : std::nullopt;
}

} // namespace codicil::jit
