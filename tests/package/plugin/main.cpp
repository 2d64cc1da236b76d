void greet(const char* file);

int main(int count, char** arguments) {
    if (count != 2) return 2;
    greet(arguments[1]);
}
