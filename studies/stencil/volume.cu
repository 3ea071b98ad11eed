// Do 3D textures favour nearby accesses? Warps read a cube along x, y or z, from plain memory and from a texture.
#include <vector>

#include "../common/host.h"
#include "../common/ladder.cuh"

/// The cube's coordinates for element i of the output, in which coordinate `axis` changes fastest.
__host__ __device__ inline int3 turned(int i, int side, int axis) {
  const int fast = i % side, middle = i / side % side, slow = i / side / side;
  return axis == 0 ? int3{fast, middle, slow} : axis == 1 ? int3{middle, fast, slow} : int3{middle, slow, fast};
}

__host__ __device__ inline int offset_of(int3 at, int side) { return (at.z * side + at.y) * side + at.x; }

__global__ void read_plain(const float* cube, float* out, int side, int axis) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < side * side * side) out[i] = cube[offset_of(turned(i, side, axis), side)];
}

__global__ void read_texture(cudaTextureObject_t cube, float* out, int side, int axis) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const int3 at = turned(i, side, axis);
  if (i < side * side * side) out[i] = tex3D<float>(cube, at.x, at.y, at.z);
}

class CubeTexture {
 public:
  CubeTexture(float* values, size_t side) {
    const cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
    cudaMemcpy3DParms copy{};
    copy.extent = {side, side, side};
    check(cudaMalloc3DArray(&array_, &format, copy.extent));
    copy.srcPtr = {values, side * sizeof(float), side, side};
    copy.dstArray = array_;
    copy.kind = cudaMemcpyDeviceToDevice;
    check(cudaMemcpy3D(&copy));
    cudaResourceDesc resource{};
    resource.resType = cudaResourceTypeArray;
    resource.res.array.array = array_;
    const cudaTextureDesc unfiltered{};
    check(cudaCreateTextureObject(&object_, &resource, &unfiltered, nullptr));
  }
  ~CubeTexture() {
    cudaDestroyTextureObject(object_);
    cudaFreeArray(array_);
  }
  cudaTextureObject_t object() const { return object_; }

 private:
  cudaArray_t array_ = nullptr;
  cudaTextureObject_t object_ = 0;
};

struct Version {
  const char* name;
  bool texture;
  int axis;
};

int main(int argc, char** argv) {
  Flags flags(argc, argv);
  const int side = flags.integer("--size", 64, 1, 1024, "values along each side");
  const auto versions = flags.versions<Version>({{"plain-x", false, 0},
                                                 {"plain-y", false, 1},
                                                 {"plain-z", false, 2},
                                                 {"texture-x", true, 0},
                                                 {"texture-y", true, 1},
                                                 {"texture-z", true, 2}});
  Ladder ladder(flags, "G values/s");
  flags.finish();

  const int count = side * side * side, blocks = divide_up(count, 256);
  const auto values = tabulate<float>(count, [](size_t i) { return random_bits(i) % (1 << 24); });
  DeviceArray<float> cube(values), out(count);
  const CubeTexture texture(cube.data(), side);
  for (const Version& version : versions) {
    const auto run = [&] {
      if (version.texture) {
        read_texture<<<blocks, 256>>>(texture.object(), out.data(), side, version.axis);
      } else {
        read_plain<<<blocks, 256>>>(cube.data(), out.data(), side, version.axis);
      }
    };
    const auto expected = [&](size_t i) { return values[offset_of(turned(i, side, version.axis), side)]; };
    const auto judge = [&] { return against_cpu(out.download() == tabulate<float>(count, expected)); };
    ladder.measure(
        version.name, count, [&] { out.poison(); }, run, judge);
  }
  return ladder.exit_status();
}
