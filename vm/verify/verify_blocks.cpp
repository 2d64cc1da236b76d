// Safe C# makes spans over `localloc` blocks and over the constant data of its image, through constructors that take a
// pointer. Those are accepted where the span provably fits.
#include "vm/verify/method_verifier.h"

namespace codicil::vm {

void MethodVerifier::verifyLocalloc() {
    const Item size = pop();
    if (!size.isIndex()) refuse("{} is used as an index or a size", describe(size));
    if (regions_->at(offset_).handler) refuse("stackalloc is inside a handler");
    push({.kind = Kind::Block, .number = {0}, .extent = size.number, .origin = offset_});
}

void MethodVerifier::useBlock(const Item& block, Type* type, Quantity count) {
    const Quantity size = Quantity::sizeOf(type);
    if (!(block.number + count * size).isAtMost(block.extent) || !(count * size).isKnown())
        refuse("it cannot be shown to stay within its stackalloc block");
    // Bytes written as one type and read as another could forge a struct's private state.
    BlockUse& use = blockUses_[block.origin];
    const bool isAligned =
        block.number.factor == 0 || (block.number.unit == size.unit && block.number.factor % size.factor == 0);
    use.isMixed |= !isAligned || (use.type && use.type != type);
    use.isPlain &= isPlainData(type);
    use.type = type;
    if (use.isMixed && !use.isPlain) refuse("a stackalloc block is used as two types");
}

void MethodVerifier::verifyBlockCopy(Il op) {
    const Item size = pop();
    const Item source = pop();
    const Item target = pop();
    if (target.kind != Kind::Block || !size.isIndex() ||
        !(op == Il::Initblk ? source.kind == Kind::Int32
                            : source.kind == Kind::Address && size.number.isAtMost(source.extent)))
        refuse("untrusted code can use cpblk and initblk only to fill a stackalloc block with constants");
    useBlock(target, types_.primitive(ElementType::U1), size.number);
}

bool MethodVerifier::verifySpanOverBlock(Method* constructor) {
    Type* span = constructor->owner;
    const bool isReadOnly = span->definition == types_.core("System.ReadOnlySpan`1");
    if (!isReadOnly && span->definition != types_.core("System.Span`1")) return false;
    const TypeList parameters = signatureOf(constructor).parameters;
    if (parameters.size() != 2 || parameters[0]->kind != TypeKind::Pointer) return false;

    const Item length = pop();
    const Item data = pop();
    Type* element = span->arguments[0];
    if (length.kind != Kind::Int32) refuse("{} is used as an index or a size", describe(length));
    if (data.kind == Kind::Block) useBlock(data, element, length.number);
    else if (data.kind != Kind::Address || !isReadOnly || !isPlainData(element) || !data.extent.isKnown() ||
             !(length.number * Quantity::sizeOf(element)).isAtMost(data.extent))
        refuse("untrusted code cannot use pointers: a span is made over memory that cannot be shown to hold it");
    push({.kind = Kind::Value, .type = span, .scope = data.kind == Kind::Block ? Scope::Local : Scope::Anywhere});
    return true;
}

/// Roslyn fills a block from `ref RuntimeHelpers.CreateSpan<T>(field)[0]`.
void MethodVerifier::noteConstantData(Field* field, std::uint32_t next) {
    std::array<IlInstruction, 5> steps{};
    constexpr std::array kPattern{Il::Call, Il::Stloc, Il::Ldloca, Il::LdcI4, Il::Call};
    std::uint32_t last = next;
    for (std::size_t i = 0; i < steps.size(); ++i) {
        if (body_.has(next, IlBody::kBlockStart) || (steps[i] = body_.decode(next)).op != kPattern[i]) return;
        last = std::exchange(next, steps[i].next);
    }
    const Method* create = methodOperand(steps[0]);
    const Method* index = methodOperand(steps[4]);
    if (create->owner == types_.core("System.Runtime.CompilerServices.RuntimeHelpers") &&
        create->name == "CreateSpan" && index->owner->definition == types_.core("System.ReadOnlySpan`1") &&
        index->name == "get_Item" && steps[1].operand == steps[2].operand && steps[3].operand == 0)
        constantData_ = {last, Quantity::sizeOf(typeOf(field))};
}

} // namespace codicil::vm
