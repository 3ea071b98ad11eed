/* Calls libcudart.so.12 as CUDA 12's headers would, which the build does not have. The offsets are from CUDA 12.6. */
#include <stdio.h>
#include <string.h>

int cudaGetDeviceProperties_v2(void* properties, int device);
int cudaMallocManaged(void** result, size_t bytes, unsigned flags);
int cudaMemPrefetchAsync(const void* pointer, size_t bytes, int device, void* stream);
int cudaMemRangeGetAttribute(int* result, size_t result_bytes, int attribute, const void* pointer, size_t bytes);
int cudaPointerGetAttributes(void* attributes, const void* pointer);
int cudaThreadSynchronize(void);
void** __cudaRegisterFatBinary(void* wrapper);
int cudaFuncSetCacheConfig(const void* kernel, int config);
int cudaSetDoubleForHost(double* value);

enum { kLastPrefetchLocation = 4, kCpu = -1, kUntouched = 0x55555555 };

int main(void) {
  int words[300], place = 0;
  void* managed = NULL;
  memset(words, kUntouched, sizeof words);
  cudaGetDeviceProperties_v2(words, 0);
  printf("major %d SMs %d bus %d cluster %d end %d\n", words[360 / 4], words[388 / 4], words[612 / 4], words[772 / 4],
         words[1032 / 4 - 1] == 0 && words[1032 / 4] == kUntouched);

  cudaMallocManaged(&managed, 4096, 1);
  memset(words, kUntouched, sizeof words);
  cudaPointerGetAttributes(words, managed);
  printf("type %d end %d\n", words[0], words[24 / 4] == kUntouched);

  cudaMemPrefetchAsync(managed, 4096, kCpu, NULL);
  cudaMemRangeGetAttribute(&place, sizeof place, kLastPrefetchLocation, managed, 4096);
  printf("place %d wait %d\n", place, cudaThreadSynchronize());
  __cudaRegisterFatBinary(words);
  printf("no kernel %d\n", cudaFuncSetCacheConfig(words, 0));
  fflush(stdout);
  return cudaSetDoubleForHost(NULL);
}
