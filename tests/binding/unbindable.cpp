// Never built. With MISTAKES defined, each line must be refused in a sentence of its own.
#include <codicil/api.h>

struct Entity {
    std::string name;
    void update();
};

void describe([[maybe_unused]] codicil::Api& api) {
#ifdef MISTAKES
    api.statics("A").function("Letter", [](char) {});
    api.statics("A").function("Copy", [](Entity) {});
    api.statics("A").function<&Entity::update>("Update");
    api.value<Entity>("Entity");
    (void)codicil::Callback<std::string_view()>()();
#endif
}
