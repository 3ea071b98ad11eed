// Kernels of every linkage, each launched with too large a block so that a finding names the launch's line.
__global__ void plain(int* out) { *out = 1; }
static __global__ void internal(int* out) { *out = 2; }
extern "C" __global__ void unmangled(int* out) { *out = 3; }

namespace {
__global__ void anonymous(int* out) { *out = 4; }
}  // namespace

namespace space {
template <class T>
__global__ void generic(T* out) {
  *out = 5;
}
}  // namespace space

static void launch_from_helper() { plain<<<1, 2048>>>(nullptr); }

int main() {
  void (*volatile pointer)(int*) = plain;
  launch_from_helper();
  internal<<<1, 2048>>>(nullptr);
  unmangled<<<1, 2048>>>(nullptr);
  anonymous<<<1, 2048>>>(nullptr);
  space::generic<float><<<1, 2048>>>(nullptr);
  pointer<<<1, 2048>>>(nullptr);
}
