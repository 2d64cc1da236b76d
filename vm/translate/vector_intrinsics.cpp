// Vector2, Vector3, Vector4, Quaternion and Vector128<float>, as one operation on each lane. The lanes then live in
// slots like any other floats. The library builds everything else on these, and its own versions loop over generic
// lanes.
#include "vm/translate/intrinsics.h"
#include "vm/types/layout.h"
#include "vm/types/names.h"
#include "vm/types/resolve.h"

namespace codicil::vm {
namespace {

using ir::Inst;
using ir::Op;
using Call = const IntrinsicCall&;
using Result = std::optional<Value>;
using Lanes = std::vector<Inst*>;

constexpr std::size_t kMaxLanes = 4;

/// One for a float; zero for anything that is not made of floats alone.
std::size_t laneCountOf(Type* type) {
    if (storageOf(type) != Storage::Struct) return storageOf(type) == Storage::F32 ? 1 : 0;
    const bool isVector =
        type->isFlat && type->leaves.size() <= kMaxLanes &&
        std::ranges::all_of(type->leaves, [](const Leaf& leaf) { return leaf.storage == Storage::F32; });
    return isVector ? type->leaves.size() : 0;
}

Lanes loadLanes(Emitter& emitter, Inst* address, std::size_t count, Storage storage = Storage::F32) {
    Lanes lanes;
    for (std::size_t i = 0; i < count; ++i)
        lanes.push_back(emitter.load(storage, address, static_cast<I64>(i * sizeof(F32))));
    return lanes;
}

void storeLanes(Emitter& emitter, Inst* address, const Lanes& lanes) {
    for (std::size_t i = 0; i < lanes.size(); ++i)
        emitter.store(ir::storageOf(lanes[i]->type), address, static_cast<I64>(i * sizeof(F32)), lanes[i]);
}

/// The lanes of `this`, unless it is being constructed, and of the first `count` parameters. Nothing if any has none.
std::optional<std::vector<Lanes>> operandsOf(Call call, std::size_t count = SIZE_MAX) {
    Emitter& emitter = call.emitter;
    const Signature& signature = signatureOf(call.method);
    const TypeList parameters = signature.parameters.first(std::min(count, signature.parameters.size()));
    if (std::ranges::count(parameters, 0, laneCountOf) != 0) return std::nullopt;

    std::vector<Lanes> operands;
    const Value* argument = call.arguments.data();
    if (signature.hasThis) emitter.checkNull(emitter.coerce(*argument++, ValueType::I64));
    if (signature.hasThis && call.method->name != ".ctor")
        operands.push_back(loadLanes(emitter, call.arguments[0].inst, laneCountOf(call.method->owner)));
    for (Type* type : parameters) {
        if (type->storage == Storage::Struct && argument->structType != type)
            emitter.invalid("a value has the wrong type");
        operands.push_back(argument->structType ? loadLanes(emitter, argument->inst, laneCountOf(type))
                                                : Lanes{emitter.coerce(*argument, ValueType::F32)});
        ++argument;
    }
    return operands;
}

Type* resultTypeOf(Call call) {
    return call.method->name == ".ctor" ? call.method->owner : signatureOf(call.method).result;
}

Value resultOf(Call call, const Lanes& lanes) {
    const Value result = call.method->name == ".ctor" ? Value() : call.emitter.temporary(resultTypeOf(call));
    storeLanes(call.emitter, result.inst ? result.inst : call.arguments[0].inst, lanes);
    return result;
}

/// A single float stands for all lanes.
Lanes combine(Call call, Op op, const Lanes& a, const Lanes& b) {
    Lanes lanes;
    for (std::size_t i = 0; i < std::max(a.size(), b.size()); ++i)
        lanes.push_back(call.emitter.binary(op, a[i % a.size()], b[i % b.size()]));
    return lanes;
}

/// In pairs, and over four lanes. Adding the missing ones matters only to a negative zero, which no square is.
Inst* dotOf(Call call, const Lanes& a, const Lanes& b) {
    const Lanes products = combine(call, Op::MulF32, a, b);
    const auto add = [&](Inst* x, Inst* y) { return call.emitter.binary(Op::AddF32, x, y); };
    Inst* sum = add(products[0], products[1]);
    if (products.size() > 2) sum = add(sum, products.size() == kMaxLanes ? add(products[2], products[3]) : products[2]);
    return products.size() == kMaxLanes || a == b ? sum : add(sum, call.emitter.graph.constant(ValueType::F32, 0));
}

Inst* lengthOf(Call call, const Lanes& lanes, bool isSquared) {
    Inst* squared = dotOf(call, lanes, lanes);
    return isSquared ? squared : call.emitter.unary(Op::SqrtF32, squared);
}

template <Value (*kExpand)(Call, std::vector<Lanes>&)>
Result withOperands(Call call) {
    std::optional<std::vector<Lanes>> operands = operandsOf(call);
    return operands && !operands->empty() ? Result(kExpand(call, *operands)) : std::nullopt;
}

template <Op kOp>
Value eachPair(Call call, std::vector<Lanes>& v) {
    return resultOf(call, combine(call, kOp, v[0], v[1]));
}

template <Op kOp>
Value each(Call call, std::vector<Lanes>& v) {
    for (Inst*& lane : v[0]) lane = call.emitter.unary(kOp, lane);
    return resultOf(call, v[0]);
}

Value create(Call call, std::vector<Lanes>& v) {
    Lanes lanes;
    for (const Lanes& part : v) lanes.insert(lanes.end(), part.begin(), part.end());
    lanes.resize(laneCountOf(resultTypeOf(call)), lanes.front());
    return resultOf(call, lanes);
}

/// Drops lanes, or adds zeros.
Value convert(Call call, std::vector<Lanes>& v) {
    v[0].resize(laneCountOf(resultTypeOf(call)), call.emitter.graph.constant(ValueType::F32, 0));
    return resultOf(call, v[0]);
}

Value dot(Call call, std::vector<Lanes>& v) { return dotOf(call, v[0], v[1]); }
template <bool kSquared>
Value length(Call call, std::vector<Lanes>& v) {
    return lengthOf(call, v[0], kSquared);
}
template <bool kSquared>
Value distance(Call call, std::vector<Lanes>& v) {
    return lengthOf(call, combine(call, Op::SubF32, v[0], v[1]), kSquared);
}
Value normalize(Call call, std::vector<Lanes>& v) {
    return resultOf(call, combine(call, Op::DivF32, v[0], {lengthOf(call, v[0], false)}));
}
Value clamp(Call call, std::vector<Lanes>& v) {
    return resultOf(call, combine(call, Op::MinF32, combine(call, Op::MaxF32, v[0], v[1]), v[2]));
}

Value cross(Call call, std::vector<Lanes>& v) {
    const auto rotated = [](const Lanes& lanes, std::size_t by) {
        return Lanes{lanes[by], lanes[(by + 1) % 3], lanes[(by + 2) % 3]};
    };
    const Lanes first = combine(call, Op::MulF32, rotated(v[0], 1), rotated(v[1], 2));
    return resultOf(call,
                    combine(call, Op::SubF32, first, combine(call, Op::MulF32, rotated(v[0], 2), rotated(v[1], 1))));
}

Value equals(Call call, std::vector<Lanes>& v) {
    Inst* all = call.emitter.graph.int32(-1);
    for (std::size_t i = 0; i < v[0].size(); ++i)
        all = call.emitter.binary(Op::AndI32, call.emitter.compare(Condition::Eq, v[0][i], v[1][i]), all);
    return all;
}

Value multiplyAdd(Call call, std::vector<Lanes>& v) {
    Method* scalar = requireMethod(call.emitter.types.primitive(ElementType::R4), "MultiplyAddEstimate");
    const NativeTarget target = call.emitter.environment.nativeFor(scalar);
    for (std::size_t i = 0; i < v[0].size(); ++i)
        v[0][i] = call.emitter.callNative(target, scalar, std::array<Value, 3>{v[0][i], v[1][i], v[2][i]}).inst;
    return resultOf(call, v[0]);
}

/// The indices of a shuffle are made like this.
Result createAny(Call call) {
    const TypeList parameters = signatureOf(call.method).parameters;
    if (parameters.size() != kMaxLanes || parameters[0]->elementType != ElementType::I4)
        return withOperands<create>(call);
    Lanes lanes;
    for (const Value& argument : call.arguments) lanes.push_back(call.emitter.coerce(argument, ValueType::I32));
    return resultOf(call, lanes);
}

/// The lane that a constant names, if it is one.
std::optional<std::size_t> laneIndex(const Inst* index) {
    return index->isConstant() && static_cast<U64>(index->value) < kMaxLanes ? std::optional(index->value)
                                                                             : std::nullopt;
}

Result shuffle(Call call) {
    // The last instructions have made the indices, or else they are not constant.
    const auto& body = call.emitter.block->body;
    if (body.size() < kMaxLanes || laneCountOf(resultTypeOf(call)) != kMaxLanes) return std::nullopt;
    std::vector<std::size_t> indices;
    for (const Inst* store : std::span(body).last(kMaxLanes)) {
        if (store->op != Op::Store || store->inputs[0] != call.arguments[1].inst || !laneIndex(store->inputs[1]))
            return std::nullopt;
        indices.push_back(*laneIndex(store->inputs[1]));
    }
    const Lanes source = operandsOf(call, 1)->front();
    Lanes lanes;
    for (const std::size_t index : indices) lanes.push_back(source[index]);
    return resultOf(call, lanes);
}

Result element(Call call) {
    const std::optional<std::size_t> index = call.arguments.size() == 1 ? 0 : laneIndex(call.arguments[1].inst);
    const auto operands = index ? operandsOf(call, 1) : std::nullopt;
    if (!operands) return std::nullopt;
    Lanes lanes = operands->front();
    if (call.arguments.size() < 3) return lanes[*index];
    lanes[*index] = call.emitter.coerce(call.arguments[2], ValueType::F32);
    return resultOf(call, lanes);
}

/// The product and the quotient of two quaternions are not by lane.
template <Op kOp>
Result scale(Call call) {
    const TypeList parameters = signatureOf(call.method).parameters;
    return parameters[0] == parameters[1] && simpleNameOf(parameters[0]) == "Quaternion"
               ? std::nullopt
               : withOperands<eachPair<kOp>>(call);
}

Result crossOfThree(Call call) {
    return laneCountOf(call.method->owner) == 3 ? withOperands<cross>(call) : std::nullopt;
}

template <Intrinsic kIntrinsic>
Result ifResultHasLanes(Call call) {
    return laneCountOf(resultTypeOf(call)) != 0 ? kIntrinsic(call) : std::nullopt;
}

// clang-format off
constexpr std::pair<std::string_view, Intrinsic> kOperations[] = {
    {".ctor", withOperands<create>}, {"Create", createAny},
    {"op_Addition", withOperands<eachPair<Op::AddF32>>}, {"op_Subtraction", withOperands<eachPair<Op::SubF32>>},
    {"op_Multiply", scale<Op::MulF32>}, {"op_Division", scale<Op::DivF32>}, {"op_Equality", withOperands<equals>},
    {"op_UnaryNegation", withOperands<each<Op::NegF32>>}, {"Abs", withOperands<each<Op::AbsF32>>},
    {"Sqrt", withOperands<each<Op::SqrtF32>>}, {"SquareRoot", withOperands<each<Op::SqrtF32>>},
    {"Min", withOperands<eachPair<Op::MinF32>>}, {"Max", withOperands<eachPair<Op::MaxF32>>}, {"Clamp", withOperands<clamp>},
    {"Dot", withOperands<dot>}, {"Cross", crossOfThree}, {"Normalize", withOperands<normalize>},
    {"Length", withOperands<length<false>>}, {"LengthSquared", withOperands<length<true>>},
    {"Distance", withOperands<distance<false>>}, {"DistanceSquared", withOperands<distance<true>>},
    {"MultiplyAddEstimate", withOperands<multiplyAdd>}, {"FusedMultiplyAdd", withOperands<multiplyAdd>},
};
constexpr std::pair<std::string_view, Intrinsic> kVector128Operations[] = {
    {"Shuffle", shuffle}, {"GetElement", element}, {"WithElement", element}, {"ToScalar", element},
};
constexpr std::string_view kConversions[] = {
    "AsVector128", "AsVector128Unsafe", "AsVector2", "AsVector3", "AsVector3Unsafe", "AsVector4", "AsVector4Unsafe",
    "AsQuaternion", "AsPlane"};
// clang-format on

} // namespace

Intrinsic findVectorIntrinsic(TypeName type, std::string_view method) {
    const bool isVector128 =
        type.space == "System.Runtime.Intrinsics" && (type.name == "Vector128" || type.name == "Vector128`1");
    if (!isVector128 && type.space != "System.Numerics") return nullptr;
    if ((isVector128 || type.name == "Vector") && std::ranges::count(kConversions, method) != 0)
        return ifResultHasLanes<withOperands<convert>>;
    if (!isVector128 && type.name != "Vector2" && type.name != "Vector3" && type.name != "Vector4" &&
        type.name != "Quaternion")
        return nullptr;
    for (const auto& [name, intrinsic] : kVector128Operations)
        if (isVector128 && name == method) return intrinsic;
    for (const auto& [name, intrinsic] : kOperations)
        if (name == method) return intrinsic;
    return nullptr;
}

} // namespace codicil::vm
