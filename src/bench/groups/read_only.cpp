// The slow ways of constant memory and of textures.
#include "bench/groups.h"
#include "support/wording.h"

namespace warpwhy::bench {
namespace {

/// A small square of texels whose channels are all 1.
class OnesTexture {
 public:
  OnesTexture(int channels, cudaTextureFilterMode filter) {
    constexpr size_t kSide = 16;
    const auto bits = [channels](int channel) { return channel < channels ? 32 : 0; };
    const cudaChannelFormatDesc format{bits(0), bits(1), bits(2), bits(3), cudaChannelFormatKindFloat};
    check(cudaMallocArray(&array_, &format, kSide, kSide), "cudaMallocArray");
    const std::vector<float> ones(kSide * kSide * channels, 1);
    const size_t row_bytes = kSide * channels * sizeof(float);
    check(cudaMemcpy2DToArray(array_, 0, 0, ones.data(), row_bytes, row_bytes, kSide, cudaMemcpyHostToDevice),
          "cudaMemcpy2DToArray");
    cudaResourceDesc resource{};
    resource.resType = cudaResourceTypeArray;
    resource.res.array.array = array_;
    cudaTextureDesc reads{};
    reads.filterMode = filter;
    check(cudaCreateTextureObject(&texture_, &resource, &reads, nullptr), "cudaCreateTextureObject");
  }
  OnesTexture(const OnesTexture&) = delete;
  OnesTexture& operator=(const OnesTexture&) = delete;
  ~OnesTexture() {
    cudaDestroyTextureObject(texture_);
    cudaFreeArray(array_);
  }

  cudaTextureObject_t texture() const { return texture_; }

 private:
  cudaArray_t array_ = nullptr;
  cudaTextureObject_t texture_ = 0;
};

/// The cycles of an SM for each fetch of a warp.
Statistic cycles_per_fetch(const Harness& harness, int channels, cudaTextureFilterMode filter) {
  constexpr int kThreads = 1024, kFetchesPerRound = kThreads / 32 * kGathersPerRound;
  const OnesTexture ones(channels, filter);
  const Buffer sums(sizeof(float) * harness.sms() * kThreads);
  const Arguments arguments{
      .results = sums.data(), .texture = ones.texture(), .rounds = harness.rounds_for(16.0 * kFetchesPerRound)};
  const Statistic seconds =
      harness.time([&] { launch(sampling_kernel(channels), harness.sms(), kThreads, arguments); });
  for (const float sum : sums.read<float>())
    expect_result(sum == 1.0 * arguments.rounds * kGathersPerRound * channels, "fetches at coordinates");
  return times(seconds, harness.hertz(seconds) / (1.0 * arguments.rounds * kFetchesPerRound));
}

}  // namespace

void measure_filters(Harness& harness, double indexed_fetch_cycles) {
  harness.begin_table("A warp's texture fetch at coordinates, against the size of a texel");
  double of_a_pass = 0;
  for (const int channels : {1, 2, 4}) {
    const int bytes = channels * static_cast<int>(sizeof(float));
    const Statistic nearest = cycles_per_fetch(harness, channels, cudaFilterModePoint);
    const Statistic filtered = cycles_per_fetch(harness, channels, cudaFilterModeLinear);
    harness.report_cell(count_of(bytes, "byte"), "nearest", nearest, "cycles");
    harness.report_cell(count_of(bytes, "byte"), "linear", filtered, "cycles");
    if (channels == 1) {
      of_a_pass = nearest.median;
      harness.save("texture_sampling_passes", of_a_pass / indexed_fetch_cycles, "tex2D of a float, over tex1Dfetch");
    }
    if (channels == 4)
      harness.save("texture_filter_bytes", divided_into(bytes * of_a_pass, filtered).median, "tex2D of a float4");
  }
}

void measure_uniform_reads(Harness& harness) {
  // Blocks fall out of step only as they replace each other, so there are many waves of small ones.
  constexpr int kThreads = 128;
  const uint64_t blocks_per_sm = harness.sized(256, 1), blocks = blocks_per_sm * harness.sms();
  const std::vector<float> ones(size_t{kMostUniformLines} * kUniformLineWords, 1);
  check(cudaMemcpyToSymbol(uniform_table(), ones.data(), ones.size() * sizeof(float)), "cudaMemcpyToSymbol");
  const Buffer results(sizeof(float) * blocks * kThreads);
  harness.begin_table("A scheduler's read of a constant at a uniform index, against the lines of the table");
  for (uint32_t lines = 1; lines <= kMostUniformLines; lines *= 2) {
    const uint32_t words = lines * kUniformLineWords, rounds = harness.sized(kMostUniformLines / lines, 1);
    const Arguments arguments{.results = results.data(), .rounds = rounds, .stride = words};
    const Statistic seconds = harness.time([&] { launch(uniform_kernel(), blocks, kThreads, arguments); });
    for (const float sum : results.read<float>()) expect_result(sum == 1.0 * rounds * words, "uniform reads");
    const double reads = 1.0 * rounds * words * blocks_per_sm * kThreads / 32 / harness.gpu().schedulers_per_sm;
    const Statistic cycles = times(seconds, harness.hertz(seconds) / reads);
    harness.report(count_of(lines, "line"), cycles, "cycles");
    if (lines == kMostUniformLines)
      harness.save("uniform_miss_cycles", cycles.median, "many small blocks loop over a table of 4 KiB");
  }
}

}  // namespace warpwhy::bench
