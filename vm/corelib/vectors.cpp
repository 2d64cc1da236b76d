// The operations of System.Numerics that are made of fused multiply-adds. Each rounds just where the library's own
// does.
#include "vm/corelib/seam_table.h"

// Without the instruction, each fused multiply-add is a call.
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__)
#define CODICIL_WITH_FMA [[gnu::target_clones("fma", "default")]]
#else
#define CODICIL_WITH_FMA
#endif

namespace codicil::vm::corelib {
namespace {

template <std::size_t kSize>
using Vector = std::array<F32, kSize>;
using Quaternion = Vector<4>;
using Matrix = std::array<Vector<4>, 4>;

CODICIL_WITH_FMA void lerp(const F32* from, const F32* to, F32 amount, F32* result, std::size_t size) {
    for (std::size_t i = 0; i < size; ++i) result[i] = std::fma(from[i], 1 - amount, to[i] * amount);
}

/// A vector of under four lanes is a position, unless `isNormal`.
CODICIL_WITH_FMA Vector<4> transform(const F32* vector, std::size_t size, const Matrix& matrix, bool isNormal) {
    Vector<4> result;
    for (std::size_t lane = 0; lane < 4; ++lane) result[lane] = matrix[0][lane] * vector[0];
    for (std::size_t row = 1; row < size; ++row)
        for (std::size_t lane = 0; lane < 4; ++lane)
            result[lane] = std::fma(matrix[row][lane], vector[row], result[lane]);
    if (size < 4 && !isNormal)
        for (std::size_t lane = 0; lane < 4; ++lane) result[lane] += matrix[3][lane];
    return result;
}

/// The library multiplies each product by one or minus one as it adds it, which rounds as a plain sum does.
Quaternion multiply(const Quaternion& a, const Quaternion& b) {
    return {
        b[0] * a[3] + b[3] * a[0] + b[2] * a[1] - b[1] * a[2], b[1] * a[3] - b[2] * a[0] + b[3] * a[1] + b[0] * a[2],
        b[2] * a[3] + b[1] * a[0] - b[0] * a[1] + b[3] * a[2], b[3] * a[3] - b[0] * a[0] - b[1] * a[1] - b[2] * a[2]};
}

template <std::size_t kSize>
void addVector(SeamTable& table) {
    const std::string type = fmt::format("System.Numerics.Vector{}", kSize);
    using V = Vector<kSize>;
    table.in(type)
        .add(fmt::format("{0} Lerp({0},{0},float)", type),
             [](const V& from, const V& to, F32 amount, V& result) {
                 lerp(from.data(), to.data(), amount, result.data(), kSize);
             })
        .add(fmt::format("{0} Transform({0},System.Numerics.Matrix4x4)", type),
             [](const V& vector, const Matrix& matrix, V& result) {
                 std::copy_n(transform(vector.data(), kSize, matrix, false).data(), kSize, result.data());
             })
        .add(fmt::format("{0} Transform({0},System.Numerics.Quaternion)", type),
             [](const V& vector, const Quaternion& rotation, V& result) {
                 Quaternion value{0, 0, 0, 1};
                 std::ranges::copy(vector, value.begin());
                 const Quaternion conjugate{-rotation[0], -rotation[1], -rotation[2], rotation[3]};
                 std::copy_n(multiply(rotation, multiply(value, conjugate)).data(), kSize, result.data());
             });
    if constexpr (kSize < 4)
        table.add(fmt::format("{0} TransformNormal({0},System.Numerics.Matrix4x4)", type),
                  [](const V& vector, const Matrix& matrix, V& result) {
                      std::copy_n(transform(vector.data(), kSize, matrix, true).data(), kSize, result.data());
                  });
}

} // namespace

void addVectorSeams(SeamTable& table) {
    addVector<2>(table);
    addVector<3>(table);
    addVector<4>(table);
    const auto productOf = [](std::string_view type) { return fmt::format("{0} op_Multiply({0},{0})", type); };
    table.in("System.Numerics.Quaternion")
        .add(productOf("System.Numerics.Quaternion"),
             [](const Quaternion& a, const Quaternion& b, Quaternion& result) { result = multiply(a, b); });
    table.in("System.Numerics.Matrix4x4")
        .add(productOf("System.Numerics.Matrix4x4"), [](const Matrix& a, const Matrix& b, Matrix& result) {
            for (std::size_t row = 0; row < 4; ++row) result[row] = transform(a[row].data(), 4, b, false);
        });
}

} // namespace codicil::vm::corelib
