"""The checks that every run makes: undefined values, masks, short grids, overflows and traps."""

import re

import pytest
from harness import SUBJECTS, line_of

VALUES = SUBJECTS / "values.cu"
RULES = {
    "unset": {"uninitialised-read"},
    "mask": {"warp-mask"},
    "short": {"unwritten-output"},
    "wraps": {"index-overflow"},
    "clean": set(),
}


def errors_by_kernel(result):
    launches = result.saved["launches"]
    errors = {launch["kernel"]: set() for launch in launches}
    for finding in result.saved["findings"]:
        for position in finding["launches"] if finding["severity"] == "error" else []:
            errors[launches[position]["kernel"]].add(finding["rule"])
    return errors


def errors_due(source):
    kernels = re.findall(r"^KERNEL\((\w+)\)", source.read_text(), re.MULTILINE)
    return {kernel: RULES[kernel.partition("_")[0]] for kernel in kernels}


@pytest.mark.parametrize("source", [VALUES, SUBJECTS / "outputs.cu"], ids=lambda source: source.stem)
def test_each_kernel_gets_the_error_in_its_name(warpwhy, source):
    result = warpwhy.run(source)
    assert result.status == 0, result.stderr
    assert errors_by_kernel(result) == errors_due(source)


def test_a_debug_build_gets_the_same_errors(warpwhy):
    due = errors_due(VALUES)
    due["unset_whole_copy"] = set()  # Without optimisation, a copied number cannot be told from a struct's padding.
    assert errors_by_kernel(warpwhy.run("--nvcc-flags=-G", VALUES)) == due


def test_a_finding_points_at_the_first_read_and_at_the_use(warpwhy):
    reads = {finding["line"]: finding for finding in warpwhy.run(VALUES).findings("uninitialised-read")}
    finding = reads[line_of(VALUES, "tile[threadIdx.x] = in[thread_number() + 1]")]
    assert "Thread 63 of block 1 reads byte 512 of the 1 KiB from cudaMalloc" in finding["evidence"][0]
    assert finding["related"][-1]["line"] == line_of(VALUES, "cudaMemcpyDeviceToHost")


def test_the_last_line_says_what_was_checked(warpwhy):
    checked, _, unchecked = warpwhy.run(VALUES).stderr.splitlines()[-1].partition("Not checked:")
    assert "races, uninitialised reads" in checked
    assert unchecked == " other inputs."

    result = warpwhy.run("--check", "none", VALUES)
    checked, _, unchecked = result.stderr.splitlines()[-1].partition("Not checked:")
    assert "bounds" in checked
    assert "races, uninitialised reads" in unchecked
    assert result.findings("uninitialised-read") == []


REPEATS = """
__global__ void add(int* values, int shift) {
  const int at = blockIdx.x * blockDim.x + threadIdx.x;
  values[at] = values[at + shift] + 1;
}
int main() {
  int* values;
  cudaMalloc(&values, 1 << 20);
  cudaMemset(values, 0, 1 << 20);
  for (int step = 0; step < 8; ++step) add<<<512, 256>>>(values, step == 7);
  return cudaDeviceSynchronize();
}
"""


FRESH_BUFFERS = """
#include <numeric>
#include <vector>

__global__ void scatter(int* out, const int* places) {
  const int thread = blockIdx.x * blockDim.x + threadIdx.x;
  out[places[thread]] = thread;
}

int main() {
  std::vector<int> places(1 << 17);
  std::iota(places.begin(), places.end(), 0);
  const size_t bytes = places.size() * sizeof(int);
  for (int step = 0; step < 8; ++step) {
    if (step == 7) places[0] = places[99];
    int *out, *on_device;
    cudaMalloc(&out, bytes);
    cudaMalloc(&on_device, bytes);
    cudaMemcpy(on_device, places.data(), bytes, cudaMemcpyHostToDevice);
    scatter<<<512, 256>>>(out, on_device);
    cudaFree(out);
    cudaFree(on_device);
  }
}
"""


def test_fresh_buffers_go_unchecked_only_with_the_same_bytes(warpwhy, tmp_path):
    source = tmp_path / "fresh.cu"
    source.write_text(FRESH_BUFFERS)
    result = warpwhy.run(source)
    executions = result.saved["executions"]
    checked = [executions[launch["execution"]]["races_checked"] for launch in result.saved["launches"]]
    assert checked == [True] * 5 + [False] * 2 + [True]
    assert [race["launches"] for race in result.findings("data-race")] == [[7]]


def test_only_repeats_of_clean_launches_go_unchecked_and_never_in_a_gate(warpwhy, tmp_path):
    source = tmp_path / "repeats.cu"
    source.write_text(REPEATS)

    def checked(*options):
        result = warpwhy.run(*options, source)
        assert [race["launches"] for race in result.findings("data-race")] == [[7]]
        executions = result.saved["executions"]
        flags = [executions[launch["execution"]]["races_checked"] for launch in result.saved["launches"]]
        return flags, " ".join(result.stderr.rpartition("Not checked:")[2].split())

    flags, last_line = checked()
    assert flags == [True] * 4 + [False] * 3 + [True]
    assert "races in 3 launches" in last_line
    assert checked("--check", "races")[0] == checked("--fail-on", "error")[0] == [True] * 8


ENDINGS = """
#include <cassert>
#include <cstdlib>
__device__ __noinline__ int sum_to(const int* values, int n) { return n == 0 ? 0 : values[sum_to(values, n - 1)]; }
__global__ void end(int* values, int how) {
  assert(how != 1);
  if (how == 2) __trap();
  values[1] = sum_to(values, how);
}
int main(int, char** words) {
  int* values;
  cudaMalloc(&values, 8);
  cudaMemset(values, 0, 8);
  cudaDeviceSetLimit(cudaLimitStackSize, atoi(words[2]));
  end<<<1, 1>>>(values, atoi(words[1]));
  cudaDeviceSynchronize();
  cudaGetLastError();
}
"""


def test_a_kernel_that_ends_early_fails_the_gate(warpwhy, tmp_path):
    source = tmp_path / "endings.cu"
    source.write_text(ENDINGS)

    def outcome(how, stack=1024):
        result = warpwhy.run("--fail-on", "error", source, "--", how, stack)
        errors = [finding for finding in result.saved["findings"] if finding["severity"] == "error"]
        return result.status, [(error["rule"], error["line"]) for error in errors]

    assert outcome(1) == (123, [("kernel-trap", line_of(source, "assert(how"))])
    assert outcome(2) == (123, [("kernel-trap", line_of(source, "__trap"))])
    assert outcome(500) == (123, [("stack-overflow", line_of(source, "int sum_to"))])
    assert outcome(500, stack=32768) == outcome(10) == (0, [])


HEAP = """
#include <cstdlib>

__device__ void borrow(int* out, int bytes) {
  auto* own = static_cast<volatile int*>(malloc(bytes));
  *own = 1;
  out[blockIdx.x * blockDim.x + threadIdx.x] = *own;
  free(const_cast<int*>(own));
}

__global__ void borrow_all(int* out, int bytes, bool take_turns) {
  for (int warp = 0; warp < blockDim.x / 32; ++warp) {
    if (threadIdx.x == 32 * warp) borrow(out, bytes);
    if (take_turns) __syncthreads();
  }
}

int main(int, char** words) {
  const int blocks = atoi(words[1]);
  int* out;
  cudaMalloc(&out, blocks * 1024 * sizeof(int));
  cudaDeviceSetLimit(cudaLimitMallocHeapSize, size_t(atoi(words[4])) << 20);
  borrow_all<<<blocks, 1024>>>(out, atoi(words[2]), atoi(words[3]));
  return cudaDeviceSynchronize() != cudaSuccess;
}
"""


def test_the_heap_must_hold_what_all_resident_warps_take(warpwhy, tmp_path):
    source = tmp_path / "heap.cu"
    source.write_text(HEAP)

    def needed(blocks, size, take_turns=0, heap_mib=8, jobs=2):
        result = warpwhy.run("--jobs", jobs, source, "--", blocks, size, take_turns, heap_mib)
        errors = [(one["rule"], one["line"]) for one in result.saved["findings"] if one["severity"] == "error"]
        overflow = result.saved["executions"][0]["heap_overflow"]
        assert errors == ([("heap-overflow", line_of(source, "malloc("))] if overflow else [])
        return overflow and (overflow["threads"], overflow["needed_bytes"])

    gap = 16
    assert needed(1, 1 << 20) == (32, 32 * ((1 << 20) + gap))
    assert needed(1, 1 << 20, take_turns=1) is None
    assert needed(1, 1 << 20, heap_mib=64) is None
    assert needed(64, 5_000_000, take_turns=1) == (64, 64 * (5_000_000 + gap)), "two host threads would run out here"
    # An H100 holds 264 of these blocks at a time.
    assert needed(1000, 256) is None
    assert needed(1000, 2048) == needed(1000, 2048, jobs=1) == (264 * 32, 264 * 32 * (2048 + gap))


LIBRARY = """
#include <thrust/device_vector.h>
#include <thrust/set_operations.h>
#include <thrust/sort.h>
#include <vector>
struct ByLastDigit {
  __device__ bool operator()(int a, int b) const { return a % 10 < b % 10; }
};
int main() {
  std::vector<int> host(20011);
  for (size_t at = 0; at < host.size(); ++at) host[at] = at * 7919 % 1009 / 3;
  thrust::device_vector<int> keys(host.begin(), host.end()), common(host.size());
  thrust::sort(keys.begin(), keys.end(), ByLastDigit{});  // A merge sort, with dependent launches.
  thrust::sort(keys.begin(), keys.end());
  return thrust::set_intersection(keys.begin(), keys.end(), keys.begin(), keys.end(), common.begin()) != common.end();
}
"""


def test_a_library_that_polls_and_reads_past_its_tiles_gets_no_error(warpwhy, tmp_path):
    source = tmp_path / "library.cu"
    source.write_text(LIBRARY)
    assert warpwhy.run("--fail-on", "error", source).status == 0


HALVES = """
int main() {
  constexpr int kHalf = 4096;
  char *device, *host;
  cudaMalloc(&device, 2 * kHalf);
  cudaMallocHost(&host, 2 * kHalf);
  cudaStream_t streams[2];
  for (int half = 0; half < 2; ++half) {
    cudaStreamCreate(&streams[half]);
    cudaMemcpyAsync(host + half * kHalf, device + half * kHalf, kHalf, cudaMemcpyDeviceToHost, streams[half]);
  }
  cudaStreamSynchronize(streams[0]);
  volatile char seen = static_cast<volatile char*>(host)[0];
  seen = static_cast<volatile char*>(host)[kHalf];  // Too early.
  return cudaDeviceSynchronize();
}
"""


def test_a_copy_stays_watched_after_the_host_has_used_another_part_of_its_buffer(warpwhy, tmp_path):
    source = tmp_path / "halves.cu"
    source.write_text(HALVES)
    assert [found["line"] for found in warpwhy.run(source).findings("read-before-sync")] == [
        line_of(source, "Too early")
    ]
