#include "binding/shape.h"

#include "binding/type_names.h"

namespace codicil::binding {
namespace {

using Form = NativeType::Form;

NativeType nativeTypeOf(const Parameter& parameter) {
    const TypeInfo& type = *parameter.declared;
    if (parameter.passing == Passing::Handle) return {Form::Handle};
    if (type.kind == Kind::Named)
        return {Form::Struct, TypeCode::Object, static_cast<std::uint32_t>(type.size), parameter.declaration->leaves};
    return type.kind <= Kind::Object ? NativeType{Form::Value, type.code, widthOf(type.code)}
                                     : NativeType{Form::Address};
}

void appendKey(std::string& key, const NativeType& type) {
    const auto letterOf = [](TypeCode code) {
        if (code == TypeCode::Void || code == TypeCode::Boolean) return code == TypeCode::Void ? 'v' : 'z';
        return static_cast<char>('a' + static_cast<int>(objectTypeOf(code)));
    };
    if (type.form != Form::Struct) {
        key += type.form == Form::Handle ? 'H' : letterOf(type.code);
        return;
    }
    key += '{' + std::to_string(type.size);
    for (const Leaf& leaf : type.leaves) key += letterOf(leaf.code) + std::to_string(leaf.offset);
    key += '}';
}

} // namespace

std::string Shape::key() const {
    std::string text = hasState ? "S" : "";
    appendKey(text, result);
    for (const NativeType& parameter : parameters) appendKey(text, parameter);
    return text;
}

Shape shapeOf(const Prototype& prototype, bool hasState) {
    Shape shape{nativeTypeOf(prototype.result), {}, hasState};
    for (const Parameter& parameter : prototype.parameters) shape.parameters.push_back(nativeTypeOf(parameter));
    if (shape.result.form == Form::Address) shape.result = {};
    if (prototype.result.declared->isPassedByAddress()) {
        shape.result = {Form::Value, TypeCode::Void};
        shape.parameters.push_back({Form::Address});
    }
    return shape;
}

} // namespace codicil::binding
