// Operations that programs use beyond plain arithmetic. Each runs as a chain in one warp for each SM, which shows its
// latency, and then on full SMs, which shows its rate.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "buffers.cuh"

__constant__ double coefficients[2048];

__device__ __noinline__ float called(float x, int step) { return x * 0.5F + step; }
__device__ __noinline__ int descend(int depth) { return depth <= 0 ? 1 : descend(depth - 1) * 3 + descend(depth - 7); }

using Wide = unsigned long long;

#define OPERATION(name, Type, ...)                                            \
  __global__ void name(unsigned* out, const unsigned* in, int steps, int n) { \
    __shared__ alignas(16) unsigned cells[1024];                              \
    for (int i = threadIdx.x; i < 1024; i += blockDim.x) cells[i] = i;        \
    __syncthreads();                                                          \
    const int lane = threadIdx.x % 32;                                        \
    Type x = Type(float(lane + 1));                                           \
    _Pragma("unroll 1") for (int s = 0; s < steps; ++s) { __VA_ARGS__; }      \
    out[thread_index()] = unsigned(float(x)) + cells[lane];                   \
  }

OPERATION(wide_product, Wide, x = x * x + s; x = x * x + n; x = __umul64hi(x, x) + s)
OPERATION(wide_remainder, Wide, x = (x * 6364136223846793005ULL + s) % (Wide(n) << 31 | 1))
OPERATION(wide_remainder_of_small, int64_t, x = (x * 77 + s) % n)
OPERATION(wide_shifts, Wide, x ^= x << 13; x ^= x >> 7; x ^= x << (n % 32))
OPERATION(remainder_32, int, x = (x * 77 + s) % n; x += s / (x + 1))
OPERATION(count_bits, unsigned, x = __popc(x) + __clz(x + s) + __brev(x) + __ffs(x))
OPERATION(bytes, unsigned, x = __byte_perm(x, s, 0x5140) + __vadd4(x, s) + __dp4a(x, x, x) + __sad(x, s, 1))
OPERATION(halves, __half, x = x * __half(0.5F) + __half(1.F); x = __hmax(x, __half(0.F)); x = x * x * __half(0.1F))
OPERATION(half_functions, __half, x = hexp(-x) + hsqrt(x) + __half(1.F) / x)
OPERATION(brain_floats, __nv_bfloat16, x = __float2bfloat16(float(x) * 0.5F + s); x = x * __nv_bfloat16(0.25F))
OPERATION(conversions, float, x = float(int(x * 0.5F) + s); x = float(double(x) + 0.1); x = floorf(x) + rintf(x * 0.1F))
OPERATION(exp_and_log, float, x = logf(x + 2) + expf(-x))
OPERATION(sin_and_cos, float, x = sinf(x) + cosf(x + s))
OPERATION(power, float, x = powf(x + 1, 0.7F))
OPERATION(tanh_and_erf, float, x = tanhf(x) + erff(x * 0.3F) + lane * 0.1F)
OPERATION(angle_and_modulus, float, x = atan2f(x, lane - 9.F) + fmodf(s + x, 3.F))
OPERATION(roots, float, x = sqrtf(x + 1) + rsqrtf(x + 2) + 1 / (x + 3))
OPERATION(double_exp_and_log, double, x = log(x + 2) + exp(-x))
OPERATION(double_sin, double, x = sin(x) + cos(x + s))
OPERATION(double_power, double, x = pow(x + 1, 0.7))
OPERATION(double_roots, double, x = sqrt(x + 1) + 1 / (x + 3))
OPERATION(double_choices, double, x = fmin(fabs(x - s), 9.0) + (x > 3 ? 0.5 : x))
OPERATION(votes, unsigned, x += __popc(__ballot_sync(~0U, x & 1)) + __any_sync(~0U, x == 7))
OPERATION(matches, unsigned, x += __match_any_sync(~0U, (x + lane) % 8) % 5)
OPERATION(matches_apart, unsigned, x += __match_any_sync(~0U, x * 32 + lane) % 5)
OPERATION(warp_sums, unsigned, x += __reduce_add_sync(~0U, x))
OPERATION(double_shuffles, double, for (int by = 16; by > 0; by /= 2) x = x * 0.5 + __shfl_xor_sync(~0U, x, by))
OPERATION(counting_barriers, int, x += __syncthreads_count(x & 1))
OPERATION(warp_barriers, unsigned, cells[threadIdx.x] = x; __syncwarp(); x += cells[threadIdx.x ^ 1]; __syncwarp())
OPERATION(block_fences, unsigned, cells[threadIdx.x] = x; __threadfence_block(); x += cells[threadIdx.x])
OPERATION(shared_bytes, unsigned, auto* b = reinterpret_cast<unsigned char*>(cells); x += b[threadIdx.x * 4 + x % 4]++)
OPERATION(shared_doubles, double, x += reinterpret_cast<volatile double*>(cells)[(threadIdx.x + s) % 512])
OPERATION(shared_count, unsigned, atomicAdd(cells, 1))
OPERATION(shared_sum, unsigned, atomicAdd(cells, x + s))
OPERATION(shared_ticket, unsigned, x += atomicAdd(cells + x % 4, 1))
OPERATION(shared_maximum, unsigned, atomicMax(cells + n % 2, x + s))
OPERATION(shared_wide_sums, unsigned, atomicAdd(reinterpret_cast<Wide*>(cells) + (threadIdx.x + s) % 256, Wide(x)))
OPERATION(shared_float_sums, float, atomicAdd(reinterpret_cast<float*>(cells) + threadIdx.x, x))
OPERATION(shared_float_columns, float, atomicAdd(reinterpret_cast<float*>(cells) + lane, x))
OPERATION(shared_float_bins, float, atomicAdd(reinterpret_cast<float*>(cells) + scramble(threadIdx.x + s) % 64, x))
OPERATION(shared_float_total, float, if (lane == 0) atomicAdd(reinterpret_cast<float*>(cells), x))
OPERATION(calls, float, x = called(x, s))
OPERATION(recursion, int, x += descend(n % 4 + 2))
OPERATION(two_ways, float, if ((lane + s) % 2 == 0) x = sinf(x); else x = logf(x + 3))
OPERATION(uneven_loops, unsigned, _Pragma("unroll 1") for (int k = scramble(lane + s) % 8; k > 0; --k) x = x * 3 + k)
OPERATION(
    cases, unsigned, switch (scramble(s + lane * (n % 2)) % 6) {
      case 0: x = x * x + in[lane]; break;
      case 1: x += cells[x % 64]; break;
      case 2: x ^= x >> 3; break;
      case 3: cells[threadIdx.x] = x; break;
      case 4: x /= n; break;
      default: x += 5;
    })
OPERATION(merge_steps, unsigned, const unsigned a = in[x % 2048], b = in[2048 + (x + s) % 2048];
          if (a == b) out[thread_index()] = a; else if (a < b)++ x; else x += 3)
OPERATION(loads_on_two_ways, unsigned, if (lane % 2 == 0) x += __ldcg(in + (x + blockIdx.x * 64) % 65536) % 2 * 32;
          else x = x * 3 + __ldcv(in + 65536 + (s * 32 + blockIdx.x * 64) % 65536))
OPERATION(constant_rows, double, for (int k = 0; k < 4; ++k) x = x * 0.5 + coefficients[(s * 40 + k * 8) % 2048])
OPERATION(constant_lanes, double, x = x * 0.5 + coefficients[(s * 32 + lane) % 2048])
OPERATION(constant_columns, double, x = x * 0.5 + coefficients[(s + lane * 64) % 2048])
OPERATION(constant_chase, int, x += int(coefficients[(x + threadIdx.x / 32 * 100 + s * 24 - lane) % 2048]))

int main() {
  const unsigned* in = random_buffer<unsigned>(1 << 17);
  unsigned* out = zeroed_buffer<unsigned>(1 << 18);
  for (const auto kernel : {wide_product,
                            wide_remainder,
                            wide_remainder_of_small,
                            wide_shifts,
                            remainder_32,
                            count_bits,
                            bytes,
                            halves,
                            half_functions,
                            brain_floats,
                            conversions,
                            exp_and_log,
                            sin_and_cos,
                            power,
                            tanh_and_erf,
                            angle_and_modulus,
                            roots,
                            double_exp_and_log,
                            double_sin,
                            double_power,
                            double_roots,
                            double_choices,
                            votes,
                            matches,
                            matches_apart,
                            warp_sums,
                            double_shuffles,
                            counting_barriers,
                            warp_barriers,
                            block_fences,
                            shared_bytes,
                            shared_doubles,
                            shared_count,
                            shared_sum,
                            shared_ticket,
                            shared_maximum,
                            shared_wide_sums,
                            shared_float_sums,
                            shared_float_columns,
                            shared_float_bins,
                            shared_float_total,
                            calls,
                            recursion,
                            two_ways,
                            uneven_loops,
                            cases,
                            merge_steps,
                            loads_on_two_ways,
                            constant_rows,
                            constant_lanes,
                            constant_columns,
                            constant_chase}) {
    kernel<<<132, 32>>>(out, in, 512, 1009);
    kernel<<<528, 256>>>(out, in, 128, 1009);
  }
  return finish();
}
