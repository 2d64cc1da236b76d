// A game that gives a tower to each script that derives from Behaviour. Usage: embed_example Turrets.dll
#include "game.h"

#include <codicil/codicil.h>

#include <cstdio>

namespace {

/// A real game would show the error, and go on without the mod.
template <class T>
auto orExit(codicil::Result<T> result) {
    if (result) return *std::move(result);
    std::fprintf(stderr, "%s\n", result.error().toString().c_str());
    std::exit(1);
}

} // namespace

int main(int count, char** arguments) {
    codicil::Runtime runtime = orExit(codicil::Runtime::create());
    orExit(runtime.bind(describe));
    Entity tower{"tower"}, raider{"raider", {10, 0, 0}};

    codicil::Domain mod = orExit(codicil::Domain::create(runtime, {.heapBytes = 16 << 20, .fuelPerCall = 1'000'000}));
    const codicil::Assembly dll = orExit(mod.loadFile(count > 1 ? arguments[1] : "Turrets.dll"));
    std::vector<codicil::ScriptObject> scripts;
    for (const auto& type : orExit(dll.derivedFrom<Behaviour>())) {
        for (const codicil::ScriptField& field : orExit(type.fields()))
            if (field.isPublic)
                std::printf("%s has %s %s\n", type.name().c_str(), field.typeName.c_str(), field.name.c_str());
        scripts.push_back(orExit(type.create(&tower)));
        orExit(scripts.back().set("Speed", 6.0F));
    }

    // The signature is checked here, once.
    const auto update = orExit(mod.method<Behaviour, void(float)>("Update"));
    const auto report = [](const codicil::ScriptObject&, const codicil::Error& error) {
        std::puts(error.toString().c_str());
    };
    orExit(tower.onHit(&raider, 5));
    orExit(update.each(scripts, 0.5F, report));
    std::printf("the tower is at %g\n", tower.position.x);

    runtime.invalidate(&raider);
    orExit(update.each(scripts, 0.5F, report));

    // Whatever a script does wrong comes back as a value, and the domain goes on.
    std::puts(orExit(dll.function<void()>("Rules.Think"))().error().message.c_str());
}
