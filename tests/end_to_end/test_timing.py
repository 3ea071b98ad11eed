"""Predictions against what real cards did."""

import json

import pytest
from harness import ROOT

CHAIN = """
template <class T>
__global__ void chain(T* out, T factor, int steps) {
  T value = threadIdx.x;
#pragma unroll 128
  for (int step = 0; step < steps; ++step) value = value * factor + factor;
  out[blockIdx.x * blockDim.x + threadIdx.x] = value;
}

int main() {
  double* out;
  cudaMalloc(&out, 200 * 256 * sizeof(double));
  chain<<<200, 256>>>(reinterpret_cast<float*>(out), -1.F, 12800);
  chain<<<200, 256>>>(out, -1.0, 12800);
  return cudaDeviceSynchronize();
}
"""

READ_TWICE = """
__global__ void read(const float4* in, float* out) {
  __shared__ float tile[16][16];
  tile[threadIdx.y][threadIdx.x] = in[blockIdx.x * 256 + threadIdx.y * 16 + threadIdx.x].x;
  __syncthreads();
  float sum = 0;
  for (int k = 0; k < 16; ++k) sum += tile[threadIdx.y][k];
  if (sum > 0) *out = sum;
}

int main() {
  float4* in;
  cudaMalloc(&in, 8 << 20);
  for (int round = 0; round < 2; ++round) read<<<2048, dim3(16, 16)>>>(in, &in->x);
  return cudaDeviceSynchronize();
}
"""


WAITS_AND_READS_BACK = """
#include <cuda/barrier>
#pragma nv_diag_suppress static_var_with_dynamic_init

__global__ void meet() {
  __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
  if (threadIdx.x == 0) init(&barrier, blockDim.x);
  __syncthreads();
  barrier.arrive_and_wait();
}

__global__ void sum_many(float* out) {
  __shared__ __align__(16) float tile[256];
  tile[threadIdx.x] = threadIdx.x;
  __syncthreads();
  float sum = threadIdx.x;
#pragma unroll
  for (int k = 0; k < 256; ++k) sum = sum * sum + tile[k];
  out[threadIdx.x] = sum;
}

__global__ void fill(float* out) { out[blockIdx.x * 256 + threadIdx.x] = 1; }

__global__ void fill_and_double(float* out) {
  out[blockIdx.x * 256 + threadIdx.x] = 1;
  __syncthreads();
  out[blockIdx.x * 256 + threadIdx.x] *= 2;
}

int main() {
  float* out;
  cudaMalloc(&out, 4 << 20);
  meet<<<1, 64>>>();
  sum_many<<<1, 256>>>(out);
  fill<<<4096, 256>>>(out);
  fill_and_double<<<4096, 256>>>(out);
  return cudaDeviceSynchronize();
}
"""


def launches_of(warpwhy, folder, program, *options):
    source = folder / "program.cu"
    source.write_text(program)
    result = warpwhy.run(*options, source)
    assert result.status == 0, result.stderr
    return result.saved["launches"]


def run_recorded(warpwhy, program, *options, gpu="h100"):
    """The run, and each launch's error against the card."""
    folder = ROOT / "benchmarks/accuracy"
    recorded = json.loads((folder / f"recorded/{gpu}.json").read_text())["programs"][program]
    result = warpwhy.run("--gpu", gpu, "--cache-control", "all", *options, folder / f"programs/{program}.cu")
    pairs = zip(result.saved["launches"], recorded, strict=True)
    return result, [abs(ours["time_ns"] / real["cold_ns"] - 1) for ours, real in pairs]


def test_mechanisms_take_the_time_that_they_took_on_an_h100(warpwhy):
    errors = sorted(run_recorded(warpwhy, "mechanisms")[1])
    assert errors[len(errors) // 2] <= 0.1
    assert errors[len(errors) * 9 // 10] <= 0.3


def errors_by_kernel(warpwhy, program):
    result, errors = run_recorded(warpwhy, program, "--check", "none")
    by_kernel = {}
    for launch, error in zip(result.saved["launches"], errors, strict=True):
        by_kernel.setdefault(launch["kernel"], []).append(error)
    return by_kernel


@pytest.mark.parametrize(
    ("program", "kernels"),
    [
        ("partial_stores", ["fill<float>", "add_one<float>", "transpose"]),
        ("crowded_memory", ["use_stack<24>", "use_stack<128>", "add_to_few<float>", "store_alike<float>"]),
        ("operations", ["shared_sum", "shared_maximum", "shared_ticket", "constant_columns", "calls", "matches_apart"]),
        ("l2_traffic", ["store_groups<float>", "store_groups<float4>", "fill_stack<8>"]),
        ("unseen_mixed", ["pair_forces", "total_of_blocks", "filter_along_row", "deposit"]),
        (
            "textures",
            [
                "filter_by_index<float, 16>",
                "filter_by_index<float4, 16>",
                *(f"filter_by_coordinates<{texel}, 16>" for texel in ("float", "float4")),
            ],
        ),
    ],
)
def test_stores_atomics_and_calls_take_the_time_that_they_took_on_an_h100(warpwhy, program, kernels):
    by_kernel = errors_by_kernel(warpwhy, program)
    assert {kernel: max(by_kernel[kernel]) for kernel in kernels if max(by_kernel[kernel]) > 0.35} == {}


def test_streams_take_the_time_that_they_took_on_an_h100(warpwhy):
    by_kernel = errors_by_kernel(warpwhy, "streams")
    errors = sorted(error for errors in by_kernel.values() for error in errors)
    assert errors[len(errors) * 9 // 10] <= 0.15
    assert max(by_kernel["uneven"]) <= 0.2


def test_a_lone_warp_waits_for_each_conflict_and_for_the_guards_of_a_loop(warpwhy):
    by_kernel = errors_by_kernel(warpwhy, "lone_warps")
    assert max(by_kernel["chase_in_shared<8>"][:4] + by_kernel["work_between_stores"][:3]) <= 0.08


def test_filters_of_wide_texels_and_of_volumes_take_more_passes(warpwhy):
    errors = run_recorded(warpwhy, "texture_filters", "--check", "none")[1]
    assert max(errors[1::3]) <= 0.2  # Those with a linear filter, between the centres of texels.


def test_a_constant_table_that_warps_evict_is_slow_and_unsure(warpwhy):
    result, errors = run_recorded(warpwhy, "constant_tables", "--check", "none")
    launches = [launch["metrics"] for launch in result.saved["launches"]]
    assert max(error for error, launch in zip(errors, launches, strict=True) if not launch["unsure"]) <= 0.3
    for thrashing in (51, 57, 74, 75, 76):
        assert launches[thrashing]["doubts"] == ["uniform_constants"]
        assert errors[thrashing] <= 0.5


def test_second_passes_and_gathered_rows_go_to_dram_as_on_an_h100(warpwhy):
    by_kernel = errors_by_kernel(warpwhy, "l2_reuse")
    assert {kernel: max(errors) for kernel, errors in by_kernel.items() if max(errors) > 0.2} == {}


def test_a_jump_table_runs_only_the_cases_taken_and_can_split_warps(warpwhy):
    result, errors = run_recorded(warpwhy, "switches", "--check", "none", gpu="h200")
    assert max(errors) <= 0.22
    divergent = {launch for finding in result.findings("divergence") for launch in finding["launches"]}
    assert divergent & {15, 16, 17} == {17}  # Only the last takes two cases of one table in each warp.


def test_calls_and_recursion_take_the_time_that_they_took_on_an_h200(warpwhy):
    errors = run_recorded(warpwhy, "calls", "--check", "none", gpu="h200")[1]
    assert max(errors[launch] for launch in (0, 3, 8)) <= 0.15
    assert max(errors) <= 0.35


def test_a_narrow_store_leaves_nothing_in_l1_for_a_later_load(warpwhy):
    by_kernel = errors_by_kernel(warpwhy, "own_rows")
    for narrow in ("unsigned char", "unsigned short"):
        errors = by_kernel[f"recur<{narrow}>"]
        assert max(errors[:3] + errors[7:10]) <= 0.12  # One lane and one warp, that read back within a sector.


def test_an_sm_writes_to_l2_slowly_and_its_loads_wait_behind_that(warpwhy):
    by_kernel = errors_by_kernel(warpwhy, "rows")
    with_few_blocks = by_kernel["store_again"][:2] + by_kernel["fill_rows"][-2:]
    assert max(with_few_blocks + by_kernel["copy_rows"][:8]) <= 0.15
    assert max(by_kernel["raise_each<double>"] + by_kernel["add_to_each<int>"]) <= 0.15


def test_warps_contend_for_shared_floats_and_blocks_for_common_lines(warpwhy):
    result, errors = run_recorded(warpwhy, "contention", "--check", "none")
    assert max(errors[24:27]) <= 0.1  # Blocks of 32 warps, all at the same words.
    for launch in result.saved["launches"]:
        if launch["kernel"].startswith("work_and_store_alike<8>"):
            assert launch["metrics"]["doubts"] == ["common_lines"]
        elif not launch["kernel"].startswith("work_and_store_alike"):
            assert not launch["metrics"]["unsure"]


MOVING_SUM = """
__global__ void sum_in_turn(float* out, int stride) {
  __shared__ float sums[16];
  if (threadIdx.x < 16) sums[threadIdx.x] = 0;
  __syncthreads();
  for (int k = 0; k < 16; ++k) {
    atomicAdd(&sums[k * stride], 1.5f);
    __syncthreads();
  }
  out[threadIdx.x] = sums[0];
}
int main() {
  float* out;
  cudaMalloc(&out, 4096);
  for (int stride : {0, 1}) sum_in_turn<<<1, 1024>>>(out, stride);
}
"""


def test_warps_contend_for_a_shared_float_that_changes_from_trip_to_trip(warpwhy, tmp_path):
    fixed, moving = launches_of(warpwhy, tmp_path, MOVING_SUM)
    assert moving["time_ns"] == pytest.approx(fixed["time_ns"], rel=0.02)
    assert moving["time_ns"] == pytest.approx(16 * 1024 * 43.9 / 1.98, rel=0.1)


def test_a_table_of_twice_the_size_of_l1_does_not_stay_in_it(warpwhy):
    fitting, too_large = errors_by_kernel(warpwhy, "l2_traffic")["gather"][0:7:6]
    assert max(fitting, too_large) <= 0.2


def test_l1_keeps_a_table_that_fits_and_looks_lines_up_by_their_banks(warpwhy):
    by_kernel = errors_by_kernel(warpwhy, "l1_lines")
    assert max(by_kernel["look_up_lines<float>"] + by_kernel["look_up_lines<double>"]) <= 0.05
    assert max(by_kernel["gather_lines"][:2] + by_kernel["gather_lines"][12:]) <= 0.2


def test_the_blocks_of_a_search_do_not_keep_in_step_in_l1(warpwhy):
    assert max(errors_by_kernel(warpwhy, "unseen_discrete")["binary_search"]) <= 0.2


def test_split_warps_and_uneven_blocks_take_the_time_that_they_took_on_an_h100(warpwhy):
    by_kernel = errors_by_kernel(warpwhy, "uneven_work")
    assert max(by_kernel["leave_in_turn"][:3] + by_kernel["leave_in_turn"][-1:]) <= 0.1
    assert max(by_kernel["take_sides"] + by_kernel["uneven_blocks"]) <= 0.25


def test_an_update_in_place_is_slow_where_warps_share_lines(warpwhy):
    errors = sorted(run_recorded(warpwhy, "in_place", "--check", "none")[1])
    assert errors[len(errors) // 2] <= 0.1
    assert errors[-1] <= 0.4


def test_an_update_in_place_is_slower_after_other_loads(warpwhy):
    by_kernel = errors_by_kernel(warpwhy, "late_updates")
    assert max(by_kernel["update_fields"]) <= 0.15
    assert max(error for errors in by_kernel.values() for error in errors) <= 0.3


def test_dram_is_slower_on_small_pieces_and_on_writes_with_a_few_reads(warpwhy):
    by_kernel = errors_by_kernel(warpwhy, "dram_pieces")
    assert max(by_kernel["read_columns"]) <= 0.15
    assert max(by_kernel["fan_out"]) <= 0.08
    assert max(by_kernel["push_to_neighbours"]) <= 0.25
    assert sorted(by_kernel["walk_rows<8, true>"])[-2] <= 0.25


def test_a_wide_access_takes_all_its_passes_whatever_its_lanes_do(warpwhy):
    assert max(run_recorded(warpwhy, "wide_accesses", "--check", "none")[1]) <= 0.08


def test_blocks_that_end_together_on_one_sm_are_replaced_together(warpwhy):
    assert max(run_recorded(warpwhy, "short_blocks", "--check", "none")[1]) <= 0.12


KEPT_IN_REGISTERS = """
__global__ void __launch_bounds__(128) halve(float* out, int step, int trips) {
  float cells[8], sum = 0;
  for (int k = 0; k < 8; ++k) cells[k] = threadIdx.x * 0.5F + k;
  for (int trip = 0; trip < trips; ++trip)
    out[(trip * gridDim.x + blockIdx.x) * 128 + threadIdx.x] = sum = sum * 0.5F + (cells[trip * step & 7] *= 0.5F);
}
int main() {
  float* out;
  cudaMalloc(&out, 4 * 8192 * 128 * sizeof(float));
  halve<<<8192, 128>>>(out, 1001, 4);
}
"""


def test_an_array_that_ptxas_keeps_in_registers_is_not_called_local(warpwhy, tmp_path):
    source = tmp_path / "program.cu"
    source.write_text(KEPT_IN_REGISTERS)
    saved = warpwhy.run(source).saved
    assert saved["launches"][0]["metrics"]["local_load_requests"] > 0
    assert "local-memory" not in [finding["rule"] for finding in saved["findings"]]


RECURSIVE_ARRAY = """
__device__ int descend(int depth, const int* in) {
  int own[32];
  for (int i = 0; i < 32; ++i) own[i] = in[i] + depth;
  return own[(depth > 0 ? descend(depth - 1, in) + threadIdx.x : in[threadIdx.x]) % 32];
}

__global__ void start(int* data, int depth) { data[256 + blockIdx.x * 256 + threadIdx.x] = descend(depth, data); }

int main() {
  int* data;
  cudaMalloc(&data, 4 << 20);
  cudaMemset(data, 0, 4 << 20);
  start<<<1024, 256>>>(data, 3);
  return cudaDeviceSynchronize();
}
"""


def test_an_array_in_a_recursive_function_is_local_and_of_unknown_size(warpwhy, tmp_path):
    source = tmp_path / "program.cu"
    source.write_text(RECURSIVE_ARRAY)
    findings = warpwhy.run(source).findings("local-memory")
    assert findings
    assert " 0 B" not in json.dumps(findings)


BLOCK_SORT = """
#include <cub/block/block_radix_sort.cuh>

__global__ void sort(const float* in, const unsigned* keys, float* out) {
  using Sort = cub::BlockRadixSort<unsigned, 256, 4>;
  __shared__ Sort::TempStorage storage;
  const int at = blockIdx.x * blockDim.x + threadIdx.x;
  unsigned own[4] = {keys[at], keys[at + 1], keys[at + 9], keys[at + 77]};
  Sort(storage).Sort(own);
  out[at] = in[at] + (own[0] + own[3]);
}

int main() {
  float* data;
  cudaMalloc(&data, 3 << 20);
  cudaMemset(data, 0, 3 << 20);
  sort<<<100, 256>>>(data, reinterpret_cast<unsigned*>(data + (1 << 18)), data + (2 << 18));
  return cudaDeviceSynchronize();
}
"""


def test_a_loop_that_ptxas_has_turned_around_runs_in_every_trip(warpwhy, tmp_path):
    counted_on_an_h200 = 1_090_400
    launch = launches_of(warpwhy, tmp_path, BLOCK_SORT)[0]
    assert launch["metrics"]["machine_instructions"] == pytest.approx(counted_on_an_h200, rel=0.15)


IDLE_WARPS = """
__global__ void sum_columns(const float* in, float* out, int width) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  if (x >= width) return;
  float sum = 0;
#pragma unroll 1
  for (int z = 0; z < 100; ++z) sum += in[(z * gridDim.y + blockIdx.y) * 256 + x];
  out[blockIdx.y * 256 + x] = sum;
}
int main() {
  float* data;
  cudaMalloc(&data, 101 * 160 * 256 * sizeof(float));
  cudaMemset(data, 0, 101 * 160 * 256 * sizeof(float));
  for (const int width : {160, 256}) sum_columns<<<dim3(2, 160), 128>>>(data + 160 * 256, data, width);
}
"""


def test_blocks_with_idle_warps_do_not_make_the_others_longer(warpwhy, tmp_path):
    partly, wholly = launches_of(warpwhy, tmp_path, IDLE_WARPS, "--cache-control", "all")
    assert partly["time_ns"] == pytest.approx(wholly["time_ns"], rel=0.15)


SMALLEST = """
__global__ void keep_smallest(int* smallest) {
  const int own = blockIdx.x * blockDim.x + threadIdx.x;
  for (int seen = *smallest, expected = ~seen; own < seen && seen != expected;)
    seen = atomicCAS(smallest, expected = seen, own);
}
int main() {
  int* smallest;
  cudaMalloc(&smallest, sizeof(int));
  cudaMemset(smallest, 0x7f, sizeof(int));
  keep_smallest<<<1024, 256>>>(smallest);
}
"""


def test_each_thread_of_the_first_wave_tries_to_swap_in_its_value(warpwhy, tmp_path):
    (launch,) = launches_of(warpwhy, tmp_path, SMALLEST)
    assert launch["metrics"]["atomic_operations"] < 1000
    assert launch["time_ns"] == pytest.approx(1024 * 256 * 0.734, rel=0.1)


def test_constants_long_loops_and_stacks_take_the_time_that_they_took_on_an_h100(warpwhy):
    by_kernel = errors_by_kernel(warpwhy, "l1_paths")
    for kernel in (
        "set_wide_fields<char, 16>",
        "load_what_was_stored",
        "sweep_stack<256>",
        "sweep_uniform_constants",
        "constant_operands<64>",
        "long_loop<3072>",
        "chase_quads<4>",
    ):
        assert max(by_kernel[kernel]) <= 0.35, kernel


def test_stores_to_a_small_struct_merge_unless_something_comes_between(warpwhy):
    result, errors = run_recorded(warpwhy, "struct_stores")
    names = [launch["kernel"] for launch in result.saved["launches"]]
    warnings = [finding for finding in result.findings("uncoalesced-access") if finding["severity"] == "warning"]
    warned = {launch for finding in warnings for launch in finding["launches"]}
    merging = {names.index(name) for name in ("set_fields<2>", "set_fields<3>", "raise_fields<3>")}
    apart = {names.index(name) for name in ("raise_fields<12>", "set_in_a_loop", "copy_in_turns")}
    assert warned & (merging | apart) == apart
    assert max(errors[launch] for launch in merging | apart) <= 0.25


@pytest.mark.parametrize(("gpu", "posted_gflops"), [("gtx650", [542, 34.3]), ("nvs4200m", [103])])
def test_a_chain_reaches_what_the_owners_of_old_cards_saw(warpwhy, tmp_path, gpu, posted_gflops):
    for launch, posted in zip(launches_of(warpwhy, tmp_path, CHAIN, "--gpu", gpu), posted_gflops, strict=False):
        operations = launch["metrics"]["fp32_operations"] + launch["metrics"]["fp64_operations"]
        assert operations / launch["time_ns"] == pytest.approx(posted, rel=0.1)


def test_l2_stays_warm_unless_it_is_flushed(warpwhy, tmp_path):
    def mib_read(*options):
        launches = launches_of(warpwhy, tmp_path, READ_TWICE, *options)
        return [round(launch["metrics"]["dram_read_bytes"] / 2**20) for launch in launches]

    assert mib_read() == [8, 0]
    assert mib_read("--cache-control", "all") == [8, 8]


def test_each_launch_saves_its_trace_where_asked(warpwhy, tmp_path):
    folder = tmp_path / "new" / "traces"
    warpwhy.environment["WARPWHY_TRACES"] = str(folder)
    launches_of(warpwhy, tmp_path, READ_TWICE)
    assert sorted(file.name for file in folder.iterdir()) == ["000001.trace", "000002.trace"]


def test_shared_loads_count_as_ptxas_merged_them(warpwhy, tmp_path):
    metrics = launches_of(warpwhy, tmp_path, READ_TWICE)[0]["metrics"]
    # A store, and four 16-byte loads of two passes each.
    assert (metrics["shared_requests"], metrics["shared_wavefronts"]) == (5 * 2048 * 8, 9 * 2048 * 8)


def test_only_what_passes_through_the_banks_or_leaves_the_chip_counts(warpwhy, tmp_path):
    meet, sum_many, fill, fill_and_double = launches_of(warpwhy, tmp_path, WAITS_AND_READS_BACK)
    assert meet["metrics"]["shared_wavefronts"] == 0
    # A store and 64 merged loads of two passes, although the PTX is too long for one segment.
    assert sum_many["metrics"]["shared_wavefronts"] == 8 * (1 + 64 * 2)
    assert fill_and_double["floor_ns"] == pytest.approx(fill["floor_ns"], rel=0.05)
