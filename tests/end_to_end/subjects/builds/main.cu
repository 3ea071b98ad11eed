#include <dlfcn.h>

extern __constant__ int factor;
__device__ int scaled(int value);
extern "C" int count_in_library();

__managed__ int product;

__global__ void across_files() { product = scaled(factor + 1); }

static int count_in_fresh_plug_in(const char* path) {
  void* plug_in = dlopen(path, RTLD_NOW);
  const int count = reinterpret_cast<int (*)()>(dlsym(plug_in, "count_in_plug_in"))();
  dlclose(plug_in);
  return count;
}

int main(int, char** arguments) {
  across_files<<<1, 1>>>();
  if (cudaDeviceSynchronize() != cudaSuccess || product != 12) return 1;
  if (count_in_library() != 10 || count_in_fresh_plug_in(arguments[1]) != 100) return 2;
  if (count_in_library() != 20 || count_in_fresh_plug_in(arguments[1]) != 100) return 3;
  return 0;
}
