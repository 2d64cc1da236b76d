// CoreCLR calls the C library for these too, so results agree wherever the C library is the same.
#include "vm/corelib/seam_table.h"

namespace codicil::vm::corelib {
namespace {

template <class T>
T fusedMultiplyAdd(T a, T b, T c) {
    return std::fma(a, b, c);
}

template <class T>
void addFunctions(SeamTable& table, std::string_view math, std::string_view number, std::string_view type) {
    const auto unary = [&](std::string_view name, auto function) {
        table.add(fmt::format("{0} {1}({0})", type, name), function);
    };
    const auto binary = [&](std::string_view name, auto function) {
        table.add(fmt::format("{0} {1}({0},{0})", type, name), function);
    };
    table.in(math);
    table.add(fmt::format("{0} ModF({0},{0}*)", type), [](T x, T* whole) { return std::modf(x, whole); });
    table.add(fmt::format("void SinCos({0},{0}*,{0}*)", type), [](T x, T* sine, T* cosine) {
        *sine = std::sin(x);
        *cosine = std::cos(x);
    });
    table.writingNothing();
    unary("Acos", [](T x) { return std::acos(x); });
    unary("Acosh", [](T x) { return std::acosh(x); });
    unary("Asin", [](T x) { return std::asin(x); });
    unary("Asinh", [](T x) { return std::asinh(x); });
    unary("Atan", [](T x) { return std::atan(x); });
    unary("Atanh", [](T x) { return std::atanh(x); });
    unary("Cbrt", [](T x) { return std::cbrt(x); });
    unary("Ceiling", [](T x) { return std::ceil(x); });
    unary("Cos", [](T x) { return std::cos(x); });
    unary("Cosh", [](T x) { return std::cosh(x); });
    unary("Exp", [](T x) { return std::exp(x); });
    unary("Floor", [](T x) { return std::floor(x); });
    unary("Log", [](T x) { return std::log(x); });
    unary("Log2", [](T x) { return std::log2(x); });
    unary("Log10", [](T x) { return std::log10(x); });
    unary("Round", [](T x) { return std::rint(x); });
    unary("Sin", [](T x) { return std::sin(x); });
    unary("Sinh", [](T x) { return std::sinh(x); });
    unary("Tan", [](T x) { return std::tan(x); });
    unary("Tanh", [](T x) { return std::tanh(x); });
    unary("Truncate", [](T x) { return std::trunc(x); });
    unary("ReciprocalEstimate", [](T x) { return 1 / x; });
    unary("ReciprocalSqrtEstimate", [](T x) { return 1 / std::sqrt(x); });
    binary("Atan2", [](T y, T x) { return std::atan2(y, x); });
    binary("Pow", [](T x, T y) { return std::pow(x, y); });
    table.add<fusedMultiplyAdd<T>>(fmt::format("{0} FusedMultiplyAdd({0},{0},{0})", type));
    // .NET fuses the estimate on hardware that can. Always fusing gives the same results on every host.
    table.in(number).writingNothing().template add<fusedMultiplyAdd<T>>(
        fmt::format("{0} MultiplyAddEstimate({0},{0},{0})", type));
}

} // namespace

void addMathSeams(SeamTable& table) {
    addFunctions<F64>(table, "System.Math", "System.Double", "double");
    addFunctions<F32>(table, "System.MathF", "System.Single", "float");
}

} // namespace codicil::vm::corelib
