#include <codicil/codicil.h>

#include <cstdio>

/// Reading a Result that holds an error aborts, which fails the test.
void greet(const char* file) {
    codicil::Domain domain = *codicil::Domain::create(*codicil::Runtime::create());
    std::puts((*(*domain.loadFile(file)->function<std::string()>("Guest.Greet"))()).c_str());
}
