// Shows the values of a stopped script. Nothing here runs script code, allocates on its heap or writes to it. A PDB
// may lie, and a `ref` that is out of scope may dangle, so every address is checked before it is followed.
#pragma once

#include "vm/runtime/domain.h"

namespace codicil::vm {

/// It is valid until the script goes on.
struct Variable {
    std::string name;
    Type* type;
    const std::byte* address;
};

/// What a variable holds, past any `ref`, reference, box or Nullable.
struct Content {
    enum class Kind : std::uint8_t { Null, Unavailable, Value, Object };

    Kind kind;
    Type* type = nullptr;            ///< The exact one.
    const std::byte* data = nullptr; ///< What the offsets of its fields count from.

    [[nodiscard]] Object* object() const { return reinterpret_cast<Object*>(const_cast<std::byte*>(data)); }
};

/// Each function may fail if a type cannot be loaded.
class Inspector {
public:
    explicit Inspector(Domain& domain) : domain_(domain) {}

    [[nodiscard]] Content contentOf(const Variable& variable) const;
    /// One line, as C# would write it.
    [[nodiscard]] std::string summaryOf(const Variable& variable, int depth = 0) const;
    /// Empty unless it is an exception.
    [[nodiscard]] std::string messageOf(const Content& exception) const;

    /// The instance fields, by their names in the source.
    [[nodiscard]] std::vector<Variable> fieldsOf(const Content& content) const;
    [[nodiscard]] std::vector<Variable> staticsOf(Type* type) const;
    /// Empty unless it is an array, a span or a well-known collection.
    [[nodiscard]] std::optional<std::size_t> countOf(const Content& content) const;
    /// Each is named as it would be indexed: "[2]", "[1, 0]" or "[\"key\"]".
    [[nodiscard]] std::vector<Variable> elementsOf(const Content& content, std::size_t first, std::size_t count) const;

private:
    /// Where the elements of a collection lie.
    struct Elements {
        enum class Order : std::uint8_t { Forward, Backward, Set, Map };

        Type* type = nullptr;
        const std::byte* data = nullptr;
        std::size_t capacity = 0, count = 0;
        std::size_t head = 0; ///< Of a ring.
        Order order = Order::Forward;
    };

    [[nodiscard]] std::optional<Elements> locate(const Content& content) const;
    [[nodiscard]] std::vector<Variable> entriesOf(const Elements& table, std::size_t first, std::size_t count) const;
    [[nodiscard]] bool isReadable(const std::byte* address, std::size_t size) const;

    Domain& domain_;
};

/// "Dictionary<string, int[]>".
std::string sourceNameOf(Type* type);
/// With C#'s escapes. Long text is cut short.
std::string quote(std::string_view text, char delimiter = '"');
/// Empty unless it is a number, a char or an enum.
std::optional<long double> numberIn(const Content& content);

} // namespace codicil::vm
