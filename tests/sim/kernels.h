// Wraps a few lines of PTX into a kernel, so that a test shows only what it is about.
#pragma once

#include <string>
#include <vector>

#include "sim/kernel_runner.h"

namespace warpwhy::sim {

/// The body starts with `t` as the thread's index in the grid, `v` as zero, and `g` as the address of 1024 zeroed
/// words. The thread's result is `v`. It may use the registers a to d, x and y (64 bits), and p and q.
inline std::string kernel_text(const std::string& body, const std::string& before = "") {
  return ".version 8.0\n.target sm_90\n.address_size 64\n" + before + R"(
.entry test(.param .u64 out, .param .u64 scratch) {
  .reg .b32 t, v, a, b, c, d;  .reg .b64 g, x, y, result;  .reg .pred p, q;
  mov.u32 a, %ctaid.x;  mov.u32 b, %ntid.x;  mov.u32 t, %tid.x;  mad.lo.u32 t, a, b, t;
  ld.param.u64 g, [scratch];  ld.param.u64 result, [out];  mad.wide.u32 result, t, 4, result;
  mov.u32 v, 0;
)" + body +
         "\n  st.global.u32 [result], v;\n  ret;\n}\n";
}

struct Outcome {
  std::vector<uint32_t> values, scratch;
  KernelRun run;
};

struct TestShape {
  uint32_t blocks = 1, threads = 32;
  RunnerOptions options;
};

inline Outcome run_body(const std::string& body, TestShape shape = {}, const std::string& before = "") {
  KernelRunner runner(kernel_text(body, before), shape.options);
  const Region out = runner.allocate(uint64_t{4} * shape.blocks * shape.threads);
  const Region scratch = runner.allocate(4096);
  KernelRun run = runner.run("test", {shape.blocks}, {shape.threads}, {out.address, scratch.address});
  return {KernelRunner::download<uint32_t>(out), KernelRunner::download<uint32_t>(scratch), std::move(run)};
}

template <class Value>
std::vector<uint32_t> for_threads(uint32_t count, Value value) {
  std::vector<uint32_t> values(count);
  for (uint32_t thread = 0; thread < count; ++thread) values[thread] = value(thread);
  return values;
}

/// The message of the Error that the body ends with; empty if it ends well.
inline std::string failure_of(const std::string& body, TestShape shape = {}) {
  try {
    run_body(body, shape);
  } catch (const Error& error) {
    return error.what();
  }
  return {};
}

}  // namespace warpwhy::sim
