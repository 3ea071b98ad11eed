// Runs speed.cl, which it reads from standard input, as speed.cu runs its kernels. See run.py.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <array>
#include <iostream>
#include <iterator>
#include <string>

#include "workloads.h"

namespace {

void check(cl_int status, const char* step) {
  if (status == CL_SUCCESS) return;
  std::fprintf(stderr, "OpenCL error %d in %s\n", status, step);
  std::exit(1);
}

struct Device {
  cl_context context = nullptr;
  cl_command_queue queue = nullptr;
  cl_program program = nullptr;
};

Device open_device() {
  cl_platform_id platform = nullptr;
  cl_device_id id = nullptr;
  check(clGetPlatformIDs(1, &platform, nullptr), "finding a platform");
  check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &id, nullptr), "finding a device");

  Device opened;
  cl_int status = CL_SUCCESS;
  opened.context = clCreateContext(nullptr, 1, &id, nullptr, nullptr, &status);
  check(status, "creating a context");
  opened.queue = clCreateCommandQueue(opened.context, id, 0, &status);
  check(status, "creating a queue");
  const std::string source(std::istreambuf_iterator<char>(std::cin), {});
  const char* text = source.c_str();
  opened.program = clCreateProgramWithSource(opened.context, 1, &text, nullptr, &status);
  check(status, "reading the kernels");
  check(clBuildProgram(opened.program, 1, &id, "", nullptr, nullptr), "compiling the kernels");
  return opened;
}

const Device& device() {
  static const Device opened = open_device();
  return opened;
}

class Buffer {
 public:
  explicit Buffer(size_t count) : Buffer(std::vector<float>(count)) {}
  explicit Buffer(std::vector<float> values) : count_(values.size()) {
    cl_int status = CL_SUCCESS;
    memory_ = clCreateBuffer(device().context, CL_MEM_COPY_HOST_PTR, count_ * sizeof(float), values.data(), &status);
    check(status, "creating a buffer");
  }
  Buffer(const Buffer&) = delete;
  ~Buffer() { clReleaseMemObject(memory_); }

  cl_mem get() const { return memory_; }

  std::vector<float> download() const {
    std::vector<float> values(count_);
    check(clEnqueueReadBuffer(device().queue, memory_, CL_TRUE, 0, count_ * sizeof(float), values.data(), 0, nullptr,
                              nullptr),
          "reading a buffer");
    return values;
  }

 private:
  size_t count_;
  cl_mem memory_ = nullptr;
};

std::array<size_t, 2> shape(size_t x, size_t y = 1) { return {x, y}; }

template <class... Arguments>
void launch(const char* name, std::array<size_t, 2> threads, std::array<size_t, 2> block, Arguments... arguments) {
  cl_int status = CL_SUCCESS;
  cl_kernel kernel = clCreateKernel(device().program, name, &status);
  check(status, name);
  cl_uint index = 0;
  // NOLINTNEXTLINE(bugprone-sizeof-expression): a cl_mem is a pointer, and its own size is what OpenCL wants.
  (check(clSetKernelArg(kernel, index++, sizeof(Arguments), &arguments), name), ...);
  check(clEnqueueNDRangeKernel(device().queue, kernel, 2, nullptr, threads.data(), block.data(), 0, nullptr, nullptr),
        name);
  check(clFinish(device().queue), name);
  clReleaseKernel(kernel);
}

}  // namespace

int main(int argc, char** argv) {
  const Workloads w(read_shrink(argc, argv));
  const Buffer input(w.field);

  race<Buffer>("arithmetic", w, &Workloads::arithmetic, w.threads, [&](cl_mem out, int round) {
    launch("arithmetic", shape(w.threads), shape(kBlock), out, kScale, kSteps + round);
  });
  race<Buffer>("divergent", w, &Workloads::divergent, w.divergent_threads(kRounds), [&](cl_mem out, int round) {
    launch("divergent", shape(w.divergent_threads(round)), shape(kBlock), out);
  });
  race<Buffer>("stencil", w, &Workloads::stencil, w.side * w.side, [&](cl_mem out, int round) {
    launch("stencil", shape(w.side, w.side), shape(32, 8), input.get(), kShift * round, out, w.side);
  });
  race<Buffer>("scattered", w, &Workloads::scattered, w.scattered_threads(), [&](cl_mem out, int round) {
    launch("scattered", shape(w.scattered_threads()), shape(kBlock), input.get(), out, w.mask, round);
  });
  race<Buffer>("tiled", w, &Workloads::tiled, w.order * w.order, [&](cl_mem out, int round) {
    launch("tiled", shape(w.order, w.order), shape(kTile, kTile), input.get(), kShift * round, out, w.order);
  });
}
