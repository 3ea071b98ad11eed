// Blocks that work out an index, copy one word and end. Starting them takes over half of the time that the card has.
#include "buffers.cuh"

template <class Index>
__global__ void swap_axes(const float* in, float* out, Index channels, Index height, Index width) {
  const Index at = thread_index(), x = at % width, y = at / width % height;
  const Index channel = at / width / height % channels, image = at / width / height / channels;
  out[at] = in[((image * height + y) * channels + channel) * width + x];
}

int main() {
  constexpr int kSide = 56, kChannels = 64, kElements = 40 * kChannels * kSide * kSide;
  float *in = zeroed_buffer<float>(kElements), *out = zeroed_buffer<float>(kElements);
  for (const int block : {256, 512}) {
    swap_axes<int><<<kElements / block, block>>>(in, out, kChannels, kSide, kSide);
    swap_axes<int64_t><<<kElements / block, block>>>(in, out, kChannels, kSide, kSide);
  }
  return finish();
}
