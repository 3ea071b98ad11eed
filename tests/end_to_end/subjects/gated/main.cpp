#include <cstdlib>

int fill_with_stride(int stride);

int main(int count, char** arguments) { return count == 2 ? fill_with_stride(std::atoi(arguments[1])) : 2; }
