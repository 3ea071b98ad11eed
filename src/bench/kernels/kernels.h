// The benchmark kernels, as plain C++ sees them. Each leaves a result that depends on all of its work.
#pragma once

#include <cstdint>
#include <vector>

namespace warpwhy::bench {

/// Every kernel takes these, and uses those that its comment names.
struct Arguments {
  void* data = nullptr;
  const void* source = nullptr;
  void* results = nullptr;
  int64_t* cycles = nullptr;  ///< Where the first thread leaves the length of its timed loop.
  uint64_t texture = 0;
  uint64_t size = 0;
  uint32_t rounds = 1;
  uint32_t stride = 0;
  uint32_t mask = 0;
  uint32_t salt = 0;
  // Constants that the compiler must not know.
  uint32_t zero = 0, one = 1;
};

using Kernel = void (*)(Arguments);

/// Word `i` of test data is `i * kWordFactor + salt`.
inline constexpr uint32_t kWordFactor = 2654435761U;

// arithmetic.cu

enum class Operation : uint8_t { kFp32, kFp64, kFp16, kTensor, kInteger, kMultiply, kConvert, kSpecial, kShuffle };

inline constexpr int kMostChains = 8;

/// So many that the loop's own instructions cost under 1%. Only these two need every issue slot.
constexpr int steps_per_round(Operation operation) {
  return operation == Operation::kFp32 || operation == Operation::kFp16 ? 512 : 128;
}

/// Each thread advances `chains` independent values, which start at its lane plus their number, for `rounds`. It
/// leaves their sum in `results`, as a double. `chains` is 1 or kMostChains; for FP32 also 2 or 4.
Kernel chain_kernel(Operation operation, int chains);

// products.cu and hopper.cu

inline constexpr int kProductsPerRound = 16, kMmaThreads = 512, kWgmmaThreads = 256;

/// A kernel in which each warp adds products of matrices of ones, for `rounds`. Each thread leaves what they
/// added to one of its sums, as a double.
struct Product {
  const char* type;
  int m, n, k;
  Kernel kernel;
  int chains = 1;         ///< The products go in turn to so many sets of sums.
  double largest = 1e15;  ///< A sum stops growing here, for want of bits.
};

/// The forms of mma from capability 8.0 on, and those that Hopper adds. A type's fastest shape comes last.
std::vector<Product> mma_products();
std::vector<Product> hopper_mma_products();
/// The forms of wgmma. It is f16 in each width, and then each other type.
std::vector<Product> wgmma_products(bool has_a_in_registers);
/// One that is waited for before the next begins.
Product awaited_wgmma_product();

// loads.cu

enum class Space : uint8_t { kShared, kSharedWide, kConstant, kTexture, kGlobal, kGlobalPastL1, kAtomic };

inline constexpr int kTableWords = 8192;  ///< Of the tables in shared and constant memory.
inline constexpr int kGathersPerRound = 8;
inline constexpr int kHopsPerRound = 16;

const void* constant_table();

/// In round `r`, a thread's load `j` reads element `(lane & mask) * stride + 32 * (j + r % 2)` of the table in `data`.
/// It leaves the sum of the words in `results`. For kShared, kSharedWide, kConstant, kTexture and kGlobal.
Kernel gather_kernel(Space space);

/// The block reads the first `size` bytes of `data` into the caches. Then one warp follows the links there for
/// `rounds`, and leaves the byte offset that it reached in `results`. A link is an address in global memory, an index
/// in a texture, and elsewhere a byte offset.
Kernel chase_kernel(Space space);

// read_only.cu

inline constexpr int kUniformLineWords = 16, kMostUniformLines = 64;

const void* uniform_table();

/// In each round all threads add the first `stride` floats of that table. They leave the sum in `results`.
Kernel uniform_kernel();

/// Makes kGathersPerRound fetches in each round from a 2D `texture` of 1, 2 or 4 floats, and leaves their sum.
Kernel sampling_kernel(int channels);

// stream.cu

/// What one thread moves of a tile.
inline constexpr int kTileBytesPerThread = 64;

// Sums go to a few words that stay in L2, because storing each warp's would take 2% of DRAM's time.
inline constexpr int kSumCount = 1021;
inline constexpr int kSumSpacing = 32;  ///< In words, so that each sum has a line of its own.

// `data` is a ring of `size` tiles, and block `b` takes `rounds` of them, beginning with number `b * rounds`.
Kernel read_kernel(bool through_l1);  ///< Adds its words to sum `b % kSumCount` in `results`.
Kernel write_kernel();                ///< Writes test data with `salt`.
Kernel copy_kernel();                 ///< From `source`.

// control.cu

inline constexpr int kControlStepsPerRound = 16;

/// Does nothing but count the launch in `results`, if that is given.
Kernel empty_kernel();

// These leave `rounds * kControlStepsPerRound` in `results`, as a float for each thread.
Kernel loop_kernel();     ///< A taken branch after each round.
Kernel barrier_kernel();  ///< A barrier after each step.

/// In each round a lane makes 32 trips of a loop, less its index under `mask`. It leaves their number in `results`.
Kernel split_kernel();

/// In each round, lanes match their index under `mask`. Each leaves the lanes that it matched in `results`.
Kernel match_kernel();

/// In each round a lane jumps through a table to case `lane & mask`, of four. It leaves one more than that for each.
Kernel jump_table_kernel();

/// Its loop of independent multiply-adds outgrows the instruction cache. It leaves their number in `results`.
inline constexpr int kLongLoopSteps = 3072;
Kernel long_loop_kernel();

/// A lane takes path `lane & mask`, and leaves the loop's result times one more than its path.
Kernel divergence_kernel();

enum class AtomicKind : uint8_t { kInteger, kFloat, kShared, kSharedFloat };

inline constexpr int kSharedAtomicWords = 1024;

/// One lane in `stride` adds 1, `rounds` times, to random words among the first `mask + 1` of `data`.
Kernel atomic_kernel(AtomicKind kind);

// host_memory.cu

enum class Touch : uint8_t { kRead, kWrite, kAtomic };

/// In round `r`, thread `t` of `n` touches word `(t + r * n) * stride & mask` of `data`. It writes `salt`, or it waits
/// for each word before the next round, and leaves their sum in `results`.
Kernel touch_kernel(Touch kind);

}  // namespace warpwhy::bench
