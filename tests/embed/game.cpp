#include "tests/embed/game.h"

#include <cmath>
#include <numeric>
#include <stdexcept>

namespace game {
namespace {

using codicil::Callback;
using codicil::Result;

enum class Layers : std::uint32_t { Ground = 1, Air = 0x80000000 };
enum class Undeclared : std::int16_t {};
struct Secret;

struct Wrapped {
    float value;
};
struct Bytes {
    std::uint8_t a, b, c;
};
struct Box {
    Vec3 low, high;
    bool isSolid;
};

int volume = 5;
codicil::Event<void()> onSave;

int add(int a, int b) { return a + b; }
double addReals(double a, double b) noexcept { return a + b; }
std::int8_t negate(std::int8_t value) { return static_cast<std::int8_t>(-value); }

double mixture(std::int8_t a, std::uint8_t b, std::int16_t c, std::uint16_t d, int e, unsigned f, std::int64_t g,
               std::uint64_t h, bool i, char16_t j, float k, double l, Team m, Vec3 n, Stats o, float p, float q,
               float r, double s, Bytes t) {
    double sum = 0;
    for (const double term :
         std::initializer_list<double>{double(a), double(b), double(c), double(d), double(e), double(f),  double(g),
                                       double(h), double(i), double(j), k,         l,         double(m),  n.z,
                                       o.score(), p,         q,         r,         s,         double(t.c)})
        sum = 2 * sum + term;
    return sum;
}

Box grow(const Box& box, float by) {
    return {box.low, {box.high.x + by, box.high.y + by, box.high.z + by}, !box.isSolid};
}

bool divide(int& value, int by, int* remainder) {
    *remainder = value % by;
    value /= by;
    return *remainder == 0;
}

std::string join(std::string_view view, const std::string& reference, std::string value, const char* chars) {
    return std::string(view) + '|' + reference + '|' + std::move(value) + '|' + chars;
}

int throwing(int kind) {
    const Counted guard;
    if (kind == 0) throw std::runtime_error("it broke");
    if (kind == 1) throw std::invalid_argument("bad kind");
    if (kind == 2) throw codicil::Error{codicil::ErrorKind::Misuse, "no digits", "", "System.FormatException"};
    throw kind;
}

/// The spec's examples. A type is named by a string, and a scene has only the player.
void findObjectOfType(codicil::Stack stack, int offset) {
    codicil::Object* type = stack[offset].refValue;
    const bool includeInactive = stack[offset + 1].primitive.int32 != 0;
    const bool isFound = includeInactive && type && stack.context().stringChars(type) == u"Player";
    codicil::storeResult<Entity*>(stack, offset, isFound ? &state->player : nullptr);
}

void getComponentInChildren(codicil::Stack stack, int offset) {
    const std::optional instance = codicil::loadArgument<Entity*>(stack, offset);
    const std::optional type = codicil::loadArgument<std::string>(stack, offset + 1);
    const bool includeInactive = stack[offset + 2].primitive.int32 != 0;
    if (!instance || !*instance || !type) return;
    stack[offset].refValue =
        stack.context().newString((*instance)->name + '/' + *type + (includeInactive ? "/all" : ""));
    stack[offset].type = codicil::ObjectType::Ref;
}

float scaleAtRunTime(Vec3 vector, float by, const char* text, int* length) {
    *length = static_cast<int>(std::strlen(text));
    return vector.y * by;
}

void describeValues(codicil::Api& game) {
    game.enumeration<Team>("Team")
        .value("Red", Team::Red)
        .value("Blue", Team::Blue)
        .doc("a <b> &\n\" \xE2\x80\xA8 */ \xFF");
    game.flags<Layers>("Layers").value("Ground", Layers::Ground).value("Air", Layers::Air);
    game.value<Stats>("Stats")
        .field<&Stats::speed>("Speed")
        .field<&Stats::hp>("Hp")
        .field<&Stats::team>("Team")
        .constructor<std::int16_t, Team, double>("hp", "team", "speed")
        .property<&Stats::score>("Score")
        .method("Heal", [](Stats& stats, std::int16_t by) { stats.hp += by; });
    game.value<Box>("Box").field<&Box::low>("Low").field<&Box::high>("High").field<&Box::isSolid>("IsSolid");
    game.value<Wrapped>("Wrapped").field<&Wrapped::value>("Value");
    game.value<Bytes>("Bytes").field<&Bytes::a>("A").field<&Bytes::b>("B").field<&Bytes::c>("C");
}

void describeFunctions(codicil::Api& game) {
    game.statics("Host")
        .function<&add>("Add", "a", "b")
        .function<&addReals>("Add", "class", "event")
        .function<&negate>("Negate")
        .function<&mixture>("Mixture")
        .function<&grow>("Grow")
        .function<&divide>("Divide", "value", "by", "out remainder")
        .function("Join", &join, "view", "reference", "value", "chars")
        .function<&throwing>("Throw")
        .function("Scale", reinterpret_cast<void*>(&scaleAtRunTime),
                  "float(System.Numerics.Vector3, float, string, out int)")
        .function("Length", [](std::string_view text) { return static_cast<int>(text.size()); })
        .function("Next", [count = 0]() mutable { return ++count; })
        .function("Greet",
                  [greeting = std::string("hello, ")](std::string_view name) { return greeting + std::string(name); })
        .function("Halve", [](Wrapped wrapped) { return Wrapped{wrapped.value / 2}; })
        .function("Rotate",
                  [](Bytes bytes) {
                      return Bytes{bytes.b, bytes.c, bytes.a};
                  })
        .function("Flip", [](Layers layers, Undeclared) { return Layers(~static_cast<std::uint32_t>(layers)); })
        .function("Advance", [](void* pointer) -> void* { return static_cast<char*>(pointer) + 1; })
        .function("Exclaim", [](std::string& text) { text += '!'; })
        .function("Sum",
                  [](std::span<const int> numbers) { return std::accumulate(numbers.begin(), numbers.end(), 0); })
        .function("Lift",
                  [](std::span<Vec3> points) {
                      for (Vec3& point : points) ++point.y;
                  })
        .function("Root",
                  [](std::optional<double> x) { return x && *x >= 0 ? std::optional(std::sqrt(*x)) : std::nullopt; })
        .function(
            "Twice",
            [](const std::optional<std::string>& text) { return text ? std::optional(*text + *text) : std::nullopt; })
        .function("Hook", [](int value) { return state->hook(value); })
        .function("Keep", [](codicil::Object* object, int value) { return (void)state->hook(value), object; })
        .function("After", [](Callback<void()> action) { state->scheduled.push_back(std::move(action)); })
        .function("Apply",
                  [](const Callback<std::string(Stats, std::string_view)>& describe) {
                      return describe({4, Team::Blue, 2}, "unit");
                  })
        .function("Adder",
                  [](int amount) {
                      return Callback<int(int)>(
                          [amount, held = std::make_shared<Counted>()](int x) { return x + amount; });
                  })
        .directCall("Shrink", "sbyte(int)", [](codicil::Stack stack, int offset) { stack[offset].primitive.int8 = -3; })
        .directCall("Refuse", "void()", [](codicil::Stack stack, int) { stack.context().raise("refused"); })
        .directCall("FindObjectOfType", "Game.Entity(string, bool)", &findObjectOfType)
        .field<&volume>("Volume")
        .event<&onSave>("Saving")
        .function("Save", [] { return onSave(); })
        .constant("Gravity", -9.5F)
        .constant("Lowest", std::numeric_limits<std::int64_t>::min())
        .constant("Unknown", std::nan(""))
        .constant("Home", Team::Blue)
        .constant("Motto", "say \"h\xC3\xA9\"\\\n");
}

void describeObjects(codicil::Api& game) {
    game.handle<Player>("Player").extends<Entity>().field<&Player::level>("Level").field<&Player::tag>("Tag");
    game.handle<Entity>("Entity")
        .property<&Entity::position, &Entity::setPosition>("Position")
        .field<&Entity::health>("Health")
        .field<&Entity::name>("Name")
        .field<&Entity::target>("Target")
        .method<&Entity::kind>("Kind")
        .method(
            "Damage",
            [](Entity& self, Entity& by, int amount) { return self.health -= amount, self.onHit(&by, amount); }, "by",
            "amount")
        .method("Distance",
                [](const Entity& self, const Entity* other) { return other ? other->where.x - self.where.x : -1; })
        .method("Destroy", [](Entity& self) { state->invalidate(&self); })
        .directCall("GetComponentInChildren", "string(string, bool)", &getComponentInChildren)
        .event<&Entity::onHit>("Hit");
    game.handle<Shape>("Shape").field<&Shape::corners>("Corners");
    game.handle<Square>("Square").extends<Shape>();
    game.opaque<Secret>("Secret");
    game.shared<Texture>("Texture").constructor<int>("size").property<&Texture::size>("Size");
    game.owned<Path>("Path").constructor<>().field<&Path::length>("Length").method(
        "Walk", [](Path& path) { return (void)state->hook(0), Counted::alive + path.length; });
    game.base<Behaviour>("Behaviour")
        .constructor<>()
        .field<&Behaviour::owner>("Owner")
        .overridable<void(float)>("Update", "dt")
        .overridable<&Behaviour::priority>("Priority", "bonus");

    game.statics("World")
        .function("Crate", []() -> Entity& { return state->crate; })
        .function("Player", []() -> Entity* { return &state->player; })
        .function("Shape", []() -> Shape* { return &state->square; })
        .function("Square", [] { return &state->square; })
        .function("Hide", [] { return reinterpret_cast<Secret*>(state); })
        .function("Reveal", [](Secret* secret) { return secret == reinterpret_cast<Secret*>(state); })
        .function("Loaded", [] { return state->texture; })
        .function("Load", [](std::shared_ptr<Texture> texture) { state->texture = std::move(texture); })
        .function("Plan", [] { return std::make_unique<Path>(); })
        .function("Alive", [] { return Counted::alive; });
}

} // namespace

void describe(codicil::Api& api) {
    codicil::Api game = api.ns("Game");
    describeFunctions(game);
    describeObjects(game);
    describeValues(game);
    api.alias<Vec3>("System.Numerics.Vector3");
    api.callback<void(std::string)>();
    api.ns("params").statics("Outer+static").function<&add>("int");
}

} // namespace game
