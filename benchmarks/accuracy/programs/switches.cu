// Switches, which ptxas turns into tables of jumps or into chains of branches.
#include "buffers.cuh"
#include "chain.cuh"

constexpr int kSms = 132;

// `together` lanes take the same one of `ways` cases, which lie `kApart` from each other.
template <int kApart, int kSteps>
__global__ void choose_case(float* out, unsigned ways, unsigned together, int trips) {
  float x = threadIdx.x;
  const unsigned own = threadIdx.x / together;
#pragma unroll 1
  for (int trip = 0; trip < trips; ++trip) {
    switch (((own + trip) & (ways - 1)) * kApart) {
      case 0: x = chain<kSteps>(x, 1); break;
      case 1 * kApart: x = chain<kSteps + 1>(x + 2, 2); break;
      case 2 * kApart: x = chain<kSteps + 2>(x * 3, 3); break;
      case 3 * kApart: x = chain<kSteps + 3>(fminf(x, 4), 4); break;
      case 4 * kApart: x = chain<kSteps>(x, 5) * 5; break;
      case 5 * kApart: x = chain<kSteps + 1>(x, 6) + 6; break;
      case 6 * kApart: x = fmaxf(chain<kSteps + 2>(x, 7), 7); break;
      case 7 * kApart: x = chain<kSteps + 3>(x, 8) * x; break;
      default: x = 0;
    }
  }
  out[thread_index()] = x;
}

template <int kApart, int kSteps>
void run(float* out) {
  for (const int blocks : {0, 8}) {
    const auto launch = [&](unsigned ways, unsigned together) {
      choose_case<kApart, kSteps><<<std::max(blocks, 1) * kSms, blocks == 0 ? 32 : 256>>>(out, ways, together, 256);
    };
    launch(1, 32);
    launch(8, 32);
    for (const unsigned ways : {2, 4, 8}) launch(ways, 1);
  }
}

int main() {
  float* out = zeroed_buffer<float>(8 * kSms * 256);
  run<1, 4>(out);
  run<1, 24>(out);
  run<100, 4>(out);
  return finish();
}
