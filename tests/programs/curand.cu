// cuRAND's sequences and statuses, against those of an H100.
// nvcc: -lcurand
// needs: curand.h
#include <curand.h>

#include "recording.h"

#define WORKS(call) EXPECT_EQ(call, CURAND_STATUS_SUCCESS)

constexpr size_t kMostBytes = 8 * 10'000;

static Recording* recording;
static cudaStream_t stream;
static void* output;

struct Generator {
  Generator(curandRngType_t type, const std::string& case_name) : name(std::to_string(type) + " " + case_name) {
    WORKS(curandCreateGenerator(&handle, type));
    WORKS(curandSetStream(handle, stream));
  }
  ~Generator() { WORKS(curandDestroyGenerator(handle)); }

  template <class Call, class... Arguments>
  void set(const char* what, Call call, Arguments... arguments) {
    recording->check(name + " " + what, {uint32_t(call(handle, arguments...))});
  }

  /// With no tolerance, a hash holds every bit. Logarithms and sines may round in another way than a card's.
  template <class T, class... Parameters>
  void check(const char* what, size_t count, float tolerance,
             curandStatus_t (*generate)(curandGenerator_t, T*, size_t, Parameters...), Parameters... parameters) {
    OK(cudaMemset(output, 0, kMostBytes));
    const curandStatus_t status = generate(handle, static_cast<T*>(output), count, parameters...);
    const Words words = words_at(output, (count + 1) * sizeof(T) / 4);
    Words kept{bits_of(float(status))};
    if (tolerance == 0) {
      uint32_t hash = 0;
      for (const uint32_t word : words) hash = (hash ^ word) * 16777619 + 1;
      kept.insert(kept.end(), {words[0], hash});
    }
    for (size_t at = 0; tolerance != 0 && at < 8; ++at) {
      T value;
      std::memcpy(&value, &words[at * (count - 1) / 7 * sizeof(T) / 4], sizeof value);
      kept.push_back(bits_of(float(value)));
    }
    recording->check(name + " " + what + " " + std::to_string(count), kept, tolerance);
  }

  /// Each call goes on where the last one stopped, also within a round of the generator's threads.
  void check_all() {
    check("bits", 6, 0, curandGenerate);
    check("bits", 0, 0, curandGenerate);
    check("bits", 9000, 0, curandGenerate);
    check("long", 4098, 0, curandGenerateLongLong);
    check("uniform", 5002, 0, curandGenerateUniform);
    check("uniform double", 5002, 0, curandGenerateUniformDouble);
    check("normal", 9002, 1e-4F, curandGenerateNormal, 5.0F, 2.0F);
    check("normal double", 1002, 1e-5F, curandGenerateNormalDouble, -1.0, 0.5);
    check("log-normal", 102, 1e-4F, curandGenerateLogNormal, 0.0F, 0.5F);
    check("log-normal double", 102, 1e-5F, curandGenerateLogNormalDouble, 0.0, 0.5);
    check("normal", 3, 1e-4F, curandGenerateNormal, 0.0F, 1.0F);
    check("bits", 7, 0, curandGenerate);
    for (const double lambda : {-1.0, 3.5, 500.0}) check("poisson", 1000, 0, curandGeneratePoisson, lambda);
  }

  std::string name;
  curandGenerator_t handle;
};

int main(int argc, char** argv) {
  Recording file(argc, argv, __FILE__);
  recording = &file;
  OK(cudaStreamCreate(&stream));
  OK(cudaMalloc(&output, kMostBytes));
  for (const curandRngType_t type :
       {CURAND_RNG_PSEUDO_DEFAULT, CURAND_RNG_PSEUDO_MRG32K3A, CURAND_RNG_PSEUDO_MTGP32, CURAND_RNG_PSEUDO_MT19937,
        CURAND_RNG_PSEUDO_PHILOX4_32_10, CURAND_RNG_QUASI_SOBOL32, CURAND_RNG_QUASI_SCRAMBLED_SOBOL32,
        CURAND_RNG_QUASI_SOBOL64, CURAND_RNG_QUASI_SCRAMBLED_SOBOL64}) {
    Generator generator(type, "set");
    generator.set("seed", curandSetPseudoRandomGeneratorSeed, 1234);
    generator.set("offset", curandSetGeneratorOffset, 4101);
    generator.set("no dimensions", curandSetQuasiRandomGeneratorDimensions, 0);
    generator.set("dimensions", curandSetQuasiRandomGeneratorDimensions, 2);
    generator.set("wrong ordering", curandSetGeneratorOrdering, curandOrdering_t(7));
    generator.check_all();
  }
  Generator(CURAND_RNG_PSEUDO_XORWOW, "unset").check("uniform", 100, 0, curandGenerateUniform);
  for (const curandRngType_t type :
       {CURAND_RNG_PSEUDO_XORWOW, CURAND_RNG_PSEUDO_MRG32K3A, CURAND_RNG_PSEUDO_PHILOX4_32_10}) {
    for (const curandOrdering_t order :
         {CURAND_ORDERING_PSEUDO_BEST, CURAND_ORDERING_PSEUDO_SEEDED, CURAND_ORDERING_PSEUDO_LEGACY}) {
      Generator generator(type, std::to_string(order));
      generator.set("ordering", curandSetGeneratorOrdering, order);
      generator.check("uniform", 9000, 0, curandGenerateUniform);
    }
  }
  curandGenerator_t none;
  file.check("wrong type", {uint32_t(curandCreateGenerator(&none, curandRngType_t(5)))});
  OK(cudaFree(output));
  return finish();
}
