// A host that lends a script one function, and calls two of the script's. Usage: embed_example Rules.dll
#include <codicil/codicil.h>

#include <iostream>

namespace {

int armourOf(int level) { return 3 * level; }

int report(const codicil::Error& error) {
    std::cerr << error.toString() << '\n';
    return 1;
}

} // namespace

int main(int count, char** arguments) {
    auto runtime = codicil::Runtime::create();
    if (!runtime) return report(runtime.error());
    if (auto bound = runtime->bind<&armourOf>("Game.Host", "ArmourOf"); !bound) return report(bound.error());

    auto mod = codicil::Domain::create(*runtime, {.heapBytes = 16 << 20, .fuelPerCall = 1'000'000});
    if (!mod) return report(mod.error());
    auto rules = mod->loadFile(count > 1 ? arguments[1] : "Rules.dll");
    if (!rules) return report(rules.error());

    // Signatures are checked here, once.
    auto damage = rules->function<int(std::string_view, int)>("Game.Rules.Damage");
    if (!damage) return report(damage.error());
    auto think = rules->function<void()>("Game.Rules.Think");
    if (!think) return report(think.error());

    // Whatever the script does wrong comes back as a value, and the domain goes on.
    std::cout << (*think)().error().message << '\n';
    std::cout << (*damage)("spoon", 2).error().message << '\n';
    std::cout << "an axe deals " << *(*damage)("axe", 2) << '\n';
}
