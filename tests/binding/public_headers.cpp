// Compiled, never run. The tests of compile errors choose another BOUND_FUNCTION.
#include <codicil/function.h>

#ifndef BOUND_FUNCTION
#define BOUND_FUNCTION bindable
#endif

struct Entity {
    void update();
};

std::string bindable(std::string_view text, const std::string& name, bool flag, double amount) noexcept;
void takesPointer(int* value);
std::string_view returnsView();

codicil::HostFunction describe() { return codicil::hostFunction<&BOUND_FUNCTION>(); }
