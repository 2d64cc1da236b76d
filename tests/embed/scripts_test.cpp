// What the host can do with a script's types, objects and methods.
#include "tests/embed/world.h"

namespace codicil {
namespace {

using namespace game;
using namespace std::string_literals;

class ScriptsTest : public WorldTest {
protected:
    ScriptObject create(std::size_t index) { return must(must(dll.derivedFrom<Behaviour>()).at(index).create(&crate)); }
    ScriptObject newTurret() { return create(0); }
};
INSTANTIATE_TEST_SUITE_P(Routes, ScriptsTest, kRoutes, nameOfRoute);

TEST_P(ScriptsTest, DeriveFromAHostClass) {
    const auto types = must(dll.derivedFrom<Behaviour>());
    ASSERT_EQ(types.size(), 2U);
    EXPECT_EQ(types[0].name() + ' ' + types[1].name(), "Turret Idle");

    const ScriptObject turret = newTurret();
    EXPECT_EQ(must(turret.get<std::string>("OwnerName")), "nameless");
    Behaviour* native = must(turret.native<Behaviour>());
    EXPECT_EQ(native->owner, &crate);
    EXPECT_TRUE(must(domain->objectFor(native)) == turret);
    EXPECT_EQ(messageOf(turret.native<Entity>()), "a Turret is no Game.Entity");

    const auto priority = must(domain->method<Behaviour, int(int)>("Priority"));
    EXPECT_EQ(must(priority(turret, 1)), 22);
    EXPECT_EQ(must(priority(create(1), 1)), 11);
    EXPECT_EQ(must(priority(must(call<ScriptObject>("Turret.Make")), 0)), 20);
    EXPECT_EQ(priority(must(domain->objectFor(&crate)), 1).error().kind, ErrorKind::Misuse);
    EXPECT_EQ(priority({}, 1).error().kind, ErrorKind::Misuse);
    EXPECT_PRED2(contains, messageOf(domain->method<Behaviour, void(int)>("Update")),
                 "only:\n  void Game.Behaviour::Update(float)");
    domain.reset();
    EXPECT_EQ(Counted::alive, 0);
    EXPECT_FALSE(turret);
}

TEST(Each, GoesOnAfterAnExceptionAndStopsAtALimit) {
    World world(runtimeFor(describe, Route::Trampoline), {.fuelPerCall = 500'000});
    const auto types = must(world.dll.derivedFrom<Behaviour>());
    std::vector<ScriptObject> scripts;
    for (const float range : {1.0F, -1.0F, 2.0F, 2000.0F, 3.0F})
        must(scripts.emplace_back(must(types[0].create())).set("Range", range));
    scripts.insert(scripts.begin() + 1, {must(types[1].create()), ScriptObject()});

    std::vector<std::pair<std::ptrdiff_t, ErrorKind>> errors;
    const auto update = must(world.domain->method<Behaviour, void(float)>("Update"));
    const Result<> outcome = update.each(scripts, 0.5F, [&](ScriptObject& script, const Error& error) {
        errors.emplace_back(&script - scripts.data(), error.kind);
    });
    EXPECT_EQ(outcome.error().kind, ErrorKind::OutOfFuel);
    EXPECT_TRUE(
        (errors == decltype(errors){{2, ErrorKind::Misuse}, {3, ErrorKind::Exception}, {5, ErrorKind::OutOfFuel}}));
    for (const auto& [index, range] : {std::pair(0, 1.5F), {4, 2.5F}, {6, 3.0F}})
        EXPECT_EQ(must(scripts[index].get<float>("Range")), range);
}

TEST_P(ScriptsTest, ListFieldsAndAttributes) {
    const ScriptType type = must(newTurret().type());
    EXPECT_TRUE(type == must(dll.type("Turret")));
    const std::vector<ScriptField> fields = must(type.fields());
    std::string list;
    for (const ScriptField& field : std::span(fields).first(4))
        list += (field.isPublic ? "+" : "-") + std::string(field.isStatic ? "static " : "") + field.typeName + ' ' +
                field.name;
    EXPECT_EQ(list, "-int steps+static string Faction+float Range+Game.Team Team");

    const ScriptObject range = fields[2].attributes.at(0);
    EXPECT_EQ(must(range.type()).name(), "RangeAttribute");
    EXPECT_EQ(must(range.get<float>("High")), 50);
    EXPECT_EQ(must(must(type.attributes()).at(0).get<float>("Low")), 1);
    EXPECT_EQ(dll.type("Nowhere").error().kind, ErrorKind::Missing);
    EXPECT_EQ(must(dll.type("Mover")).create().error().kind, ErrorKind::Misuse);
    const std::vector<ScriptType> types = must(dll.types());
    EXPECT_EQ(std::count(types.begin(), types.end(), type), 1);
}

TEST_P(ScriptsTest, ReadWriteAndCallByName) {
    const ScriptObject turret = newTurret(), note = must(must(dll.type("Note")).create({"hi", 2}));
    const std::pair<const char*, ScriptValue> values[] = {
        {"Range", 2.5}, {"Team", 200}, {"Ammo", 3}, {"Ammo", {}}, {"OwnerName", "x"}, {"Note", note}, {"steps", -4}};
    for (const auto& [name, value] : values) {
        must(turret.write(name, value));
        must(domain->collectAll());
        EXPECT_TRUE(must(turret.read(name)) == value) << name;
    }
    const std::pair<const char*, ScriptValue> misfits[] = {{"Team", 256},  {"Range", "far"}, {"steps", {}},
                                                           {"steps", 0.5}, {"Note", turret}, {"Aim", 1}};
    for (const auto& [name, value] : misfits)
        EXPECT_EQ(turret.write(name, value).error().kind, ErrorKind::Misuse) << name;
    EXPECT_EQ(messageOf(turret.read("Colour")), "Turret has no field or property Colour");

    must(turret.set("Aim", Vec3{1, 2, 3}));
    EXPECT_EQ(must(std::get<ScriptObject>(must(turret.read("Aim"))).get<float>("Z")), 3);
    EXPECT_EQ(messageOf(turret.get<int>("Range")), "Range is a float, not a int");
    EXPECT_EQ(messageOf(turret.set("Note", turret)), "Note: expected Note, got Turret");

    const std::pair<ScriptValue, const char*> overloads[] = {{1, "byte"}, {300, "long"}, {1.5, "double"}};
    for (const auto& [argument, chosen] : overloads)
        EXPECT_EQ(std::get<std::string>(must(turret.invoke("Describe", {argument}))), chosen);
    EXPECT_PRED2(contains, messageOf(turret.invoke("Describe", {true})), "string Turret::Describe(byte)");

    const ScriptType type = must(turret.type());
    must(type.write("Faction", "north"));
    EXPECT_TRUE(must(type.read("Faction")) == ScriptValue("north"));
    EXPECT_TRUE(std::holds_alternative<ScriptObject>(must(type.invoke("Make", {}))));
    Scripts other(runtime);
    EXPECT_EQ(messageOf(other.call<std::string>("Signatures.Read", note)), "arg0: it belongs to another domain");
}

TEST_P(ScriptsTest, SubscribeToAScriptsEvent) {
    const ScriptObject turret = newTurret();
    const auto fire = must(must(turret.type()).method<void()>("Fire"));
    std::string heard;
    const Callback<void(std::string)> listen = [&](const std::string& sound) { heard += sound; };
    must(turret.subscribe("Fired", listen));
    must(domain->collectAll());
    must(fire(turret));
    must(turret.unsubscribe("Fired", listen));
    must(fire(turret));
    EXPECT_EQ(heard, "bang");
}

TEST_P(ScriptsTest, PassEveryKindOfValueToAScript) {
    const Stats stats = must(call<Stats>("Signatures.Boost", Stats{-5, Team::Red, 2}, Vec3{0, 3, 0}, Team::Blue));
    EXPECT_TRUE(stats.hp == -2 && stats.team == Team::Blue && stats.speed == 2);
    crate.target = &player;
    EXPECT_EQ(must(call<Entity*, Entity&>("Signatures.TargetOf", crate)), &player);
    EXPECT_EQ(must(call<std::optional<int>>("Signatures.Parse", "12")), 12);
    EXPECT_EQ(must(call<std::optional<int>>("Signatures.Parse", "x"s)), std::nullopt);

    int number = 1234, numbers[2] = {};
    std::string text = "ab";
    must(call<void, int&, std::string*>("Signatures.Swap", number, &text));
    EXPECT_TRUE(number == 2 && text == "1234");
    must(call("Signatures.Fill", std::span<int>(numbers)));
    EXPECT_EQ(numbers[1], 7);

    EXPECT_EQ(messageOf(call<std::string>("Signatures.Nothing")), "result: expected a string, got null");
    EXPECT_EQ(messageOf(dll.function<int()>("Signatures.Nothing")),
              "there is no static int Signatures::Nothing(); there is only:\n  static string Signatures::Nothing()");
    EXPECT_EQ(messageOf(dll.function<void(Tagged*)>("Signatures.Read")), "arg0: game::Tagged is not declared");
}

} // namespace
} // namespace codicil
