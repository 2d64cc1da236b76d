#include "tests/stack_layout/subject.h"

#include <ffi.h>

namespace codicil::stack_layout {
namespace {

using binding::Kind;
using binding::kType;
using binding::TypeInfo;

struct Typed {
    const TypeInfo* info;
    ffi_type* ffi;
};

// Floats are there more than once, so that their registers run out too.
const Typed kScalars[] = {{&kType<bool>, &ffi_type_uint8},          {&kType<char16_t>, &ffi_type_uint16},
                          {&kType<std::int8_t>, &ffi_type_sint8},   {&kType<std::uint8_t>, &ffi_type_uint8},
                          {&kType<std::int16_t>, &ffi_type_sint16}, {&kType<std::uint16_t>, &ffi_type_uint16},
                          {&kType<std::int32_t>, &ffi_type_sint32}, {&kType<std::uint32_t>, &ffi_type_uint32},
                          {&kType<std::int64_t>, &ffi_type_sint64}, {&kType<std::uint64_t>, &ffi_type_uint64},
                          {&kType<Level>, &ffi_type_sint16},        {&kType<void*>, &ffi_type_pointer},
                          {&kType<float>, &ffi_type_float},         {&kType<float>, &ffi_type_float},
                          {&kType<float>, &ffi_type_float},         {&kType<double>, &ffi_type_double},
                          {&kType<double>, &ffi_type_double}};

/// libffi lays the structs out and receives the call, so that none of that is the code under test.
class Closure {
public:
    Closure(binding::Catalog& catalog, Choices& choices) : catalog_(catalog), choices_(choices) {
        const Typed result = choices.below(8) == 0 ? Typed{&kType<void>, &ffi_type_void} : value();
        types.push_back(result.info);
        hasInstance = choices.below(2) != 0;
        if (hasInstance) add({&kType<Target&>, &ffi_type_pointer});
        for (std::size_t count = choices.below(kMostArguments + 1); count != 0; --count) add(parameter());

        closure_ = static_cast<ffi_closure*>(ffi_closure_alloc(sizeof(ffi_closure), &address));
        ffi_type* returned = isNarrow(result) ? &ffi_type_uint64 : result.ffi;
        if (!closure_ ||
            ffi_prep_cif(&cif_, FFI_DEFAULT_ABI, parameters_.size(), returned, parameters_.data()) != FFI_OK ||
            ffi_prep_closure_loc(closure_, &cif_, &receive, nullptr, address) != FFI_OK)
            std::abort();
    }
    ~Closure() { ffi_closure_free(closure_); }

    std::vector<const TypeInfo*> types;
    bool hasInstance = false;
    void* address = nullptr;

private:
    static void receive(ffi_cif* cif, void* result, void** arguments, void*) {
        for (unsigned i = 0; i < cif->nargs; ++i) callee.note(arguments[i], cif->arg_types[i]->size);
        callee.finish(result, cif->rtype == &ffi_type_void ? 0 : cif->rtype->size);
    }

    static bool isNarrow(const Typed& type) {
        return (type.info->kind == Kind::Scalar || type.info->kind == Kind::Enum) && type.info->size < 8 &&
               type.ffi != &ffi_type_float;
    }

    void add(const Typed& type) {
        types.push_back(type.info);
        parameters_.push_back(isNarrow(type) ? &ffi_type_uint32 : type.ffi);
    }

    Typed scalar() { return kScalars[choices_.below(std::size(kScalars))]; }

    Typed value() {
        const std::size_t choice = choices_.below(8);
        return choice == 0 ? Typed{&kType<Object*>, &ffi_type_pointer} : choice <= 2 ? structure(true) : scalar();
    }

    Typed parameter() {
        const std::size_t choice = choices_.below(12);
        if (choice > 1) return value();
        return {choice == 0 ? &kType<Target*>
                            : catalog_.keep({.kind = Kind::Pointer, .size = 8, .elementType = scalar().info}),
                &ffi_type_pointer};
    }

    Typed structure(bool canNest) {
        std::vector<Typed> fields(1 + choices_.below(5));
        const std::optional<Typed> repeated = choices_.below(3) == 0 ? std::optional(scalar()) : std::nullopt;
        for (Typed& field : fields)
            field = canNest && choices_.below(8) == 1 ? structure(false) : repeated ? *repeated : scalar();

        std::vector<ffi_type*>& elements = elementLists_.emplace_back();
        for (const Typed& field : fields) elements.push_back(field.ffi);
        elements.push_back(nullptr);
        ffi_type& type = structs_.emplace_back(ffi_type{0, 0, FFI_TYPE_STRUCT, elements.data()});
        std::vector<std::size_t> offsets(fields.size());
        ffi_get_struct_offsets(FFI_DEFAULT_ABI, &type, offsets.data());

        const TypeInfo* info = catalog_.keep({.kind = Kind::Named, .size = type.size, .id = &type});
        auto& declaration = catalog_.declare(binding::Category::Value, 'S' + std::to_string(structs_.size()),
                                             {info, type.size, type.alignment});
        for (std::size_t i = 0; i < fields.size(); ++i)
            declaration.members.push_back({.kind = binding::MemberKind::Field,
                                           .name = 'F' + std::to_string(i),
                                           .type = fields[i].info,
                                           .offset = static_cast<std::ptrdiff_t>(offsets[i])});
        return {info, &type};
    }

    binding::Catalog& catalog_;
    Choices& choices_;
    std::deque<std::vector<ffi_type*>> elementLists_;
    std::deque<ffi_type> structs_;
    std::vector<ffi_type*> parameters_;
    ffi_cif cif_{};
    ffi_closure* closure_ = nullptr;
};

} // namespace

Subject generatedSubject(binding::Catalog& catalog, Choices& choices) {
    const auto closure = std::make_shared<Closure>(catalog, choices);
    return {{closure->types, closure->address}, closure->hasInstance, nullptr, closure};
}

} // namespace codicil::stack_layout
