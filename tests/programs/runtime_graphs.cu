// Graphs, made node by node and by capture, and the errors for wrong calls.
#include <thread>

#include "runtime_check.h"

__device__ int symbol[2];

__global__ void append_digit(int* number, int digit) { *number = *number * 10 + digit; }
__global__ void sum_into_first(int* values) { values[0] += values[1] + values[2]; }

static void count_call(void* calls) { ++*static_cast<int*>(calls); }

static cudaStream_t stream, other;
static cudaEvent_t fork_event, join_event;
static int* values;

/// Parameters for append_digit.
struct Digit {
  Digit(int* target, int value) : number(target), digit(value) {}
  int* number;
  int digit;
  void* arguments[2] = {&number, &digit};
  cudaKernelNodeParams parameters{reinterpret_cast<void*>(append_digit), 1, 1, 0, arguments};
};

static cudaGraph_t new_graph() {
  cudaGraph_t graph = nullptr;
  OK(cudaGraphCreate(&graph, 0));
  return graph;
}

static cudaGraphNode_t add_digit(cudaGraph_t graph, int digit, cudaGraphNode_t after = nullptr) {
  cudaGraphNode_t node = nullptr;
  const Digit launch(values, digit);
  OK(cudaGraphAddKernelNode(&node, graph, &after, after != nullptr ? 1 : 0, &launch.parameters));
  return node;
}

static cudaGraphExec_t instantiated(cudaGraph_t graph, unsigned flags = 0) {
  cudaGraphExec_t executable = nullptr;
  OK(cudaGraphInstantiate(&executable, graph, flags));
  return executable;
}

/// The first of the values, which are zero before the launch.
static int result_of(cudaGraphExec_t executable) {
  OK(cudaMemsetAsync(values, 0, 4 * sizeof(int), stream));
  OK(cudaGraphLaunch(executable, stream));
  OK(cudaStreamSynchronize(stream));
  return read_back(values);
}

static void edges_decide_the_order() {
  cudaGraph_t graph = new_graph(), clone = nullptr;
  cudaGraphNode_t late = add_digit(graph, 2), early = add_digit(graph, 1), found = nullptr;
  OK(cudaGraphAddDependencies(graph, &early, &late, nullptr, 1));
  REFUSED(cudaGraphAddDependencies(graph, &early, &late, nullptr, 1), cudaErrorInvalidValue);
  EXPECT_EQ(result_of(instantiated(graph)), 12);
  size_t count = 1;
  OK(cudaGraphGetRootNodes(graph, &found, &count));
  EXPECT(count == 1 && found == early);

  OK(cudaGraphClone(&clone, graph));
  OK(cudaGraphNodeFindInClone(&found, early, clone));
  REFUSED(cudaGraphAddDependencies(clone, &late, &found, nullptr, 1), cudaErrorInvalidValue);
  OK(cudaGraphDestroyNode(found));
  EXPECT_EQ(result_of(instantiated(clone)), 2);

  cudaGraphExec_t executable = nullptr;
  OK(cudaGraphAddDependencies(graph, &late, &early, nullptr, 1));
  REFUSED(cudaGraphInstantiate(&executable, graph, 0), cudaErrorInvalidValue);
  REFUSED(cudaGraphLaunch(nullptr, stream), cudaErrorInvalidValue);
  OK(cudaGraphDestroy(graph));
}

static void every_kind_of_node() {
  cudaGraph_t graph = new_graph(), child = new_graph();
  add_digit(child, 7);
  int calls = 0, copied[2] = {};
  cudaGraphNode_t nodes[6];
  const cudaMemsetParams fill{values, 0, 0x102, sizeof(int), 2, 1};
  const cudaHostNodeParams host{count_call, &calls};
  OK(cudaGraphAddMemsetNode(&nodes[0], graph, nullptr, 0, &fill));
  OK(cudaGraphAddChildGraphNode(&nodes[1], graph, &nodes[0], 1, child));
  OK(cudaGraphAddMemcpyNodeToSymbol(&nodes[2], graph, &nodes[1], 1, symbol, values, 8, 0, cudaMemcpyDeviceToDevice));
  OK(cudaGraphAddMemcpyNodeFromSymbol(&nodes[3], graph, &nodes[2], 1, copied, symbol, 8, 0, cudaMemcpyDeviceToHost));
  OK(cudaGraphAddHostNode(&nodes[4], graph, &nodes[3], 1, &host));
  OK(cudaGraphAddEventRecordNode(&nodes[5], graph, &nodes[4], 1, join_event));
  OK(cudaGraphDestroy(child));
  cudaGraphExec_t executable = instantiated(graph);
  OK(cudaGraphDestroy(graph));
  OK(cudaGraphLaunch(executable, stream));
  OK(cudaGraphLaunch(executable, other));
  OK(cudaGraphExecDestroy(executable));
  OK(cudaEventSynchronize(join_event));
  EXPECT(copied[0] == 0x102 * 10 + 7 && copied[1] == 0x102);
  EXPECT_EQ(calls, 2);
}

static void updates() {
  cudaGraph_t graph = new_graph(), newer = new_graph();
  cudaGraphNode_t first = add_digit(graph, 1), second = add_digit(graph, 2, first);
  cudaGraphExec_t executable = instantiated(graph);
  const Digit three(values, 3), four(values, 4);
  OK(cudaGraphKernelNodeSetParams(first, &three.parameters));
  OK(cudaGraphExecKernelNodeSetParams(executable, second, &four.parameters));
  EXPECT_EQ(result_of(executable), 14);
  cudaKernelNodeParams read{};
  OK(cudaGraphKernelNodeGetParams(first, &read));
  EXPECT_EQ(*static_cast<int*>(read.kernelParams[1]), 3);
  cudaMemsetParams fill{};
  REFUSED(cudaGraphMemsetNodeGetParams(first, &fill), cudaErrorInvalidValue);

  cudaGraphExecUpdateResultInfo outcome{};
  cudaGraphNode_t five = add_digit(newer, 5);
  REFUSED(cudaGraphExecUpdate(executable, newer, &outcome), cudaErrorGraphExecUpdateFailure);
  EXPECT_EQ(outcome.result, cudaGraphExecUpdateErrorTopologyChanged);
  add_digit(newer, 6, five);
  OK(cudaGraphExecUpdate(executable, newer, &outcome));
  EXPECT_EQ(result_of(executable), 56);
  OK(cudaGraphNodeSetEnabled(executable, first, 0));
  EXPECT_EQ(result_of(executable), 6);
  REFUSED(cudaGraphExecKernelNodeSetParams(executable, five, &four.parameters), cudaErrorInvalidValue);
}

static void begin_capture(cudaStreamCaptureMode mode = cudaStreamCaptureModeGlobal) {
  OK(cudaStreamBeginCapture(stream, mode));
  append_digit<<<1, 1, 0, stream>>>(values, 1);
}

static void fork_capture() {
  OK(cudaEventRecord(fork_event, stream));
  OK(cudaStreamWaitEvent(other, fork_event));
  append_digit<<<1, 1, 0, other>>>(values + 1, 20);
}

static cudaGraph_t end_capture() {
  cudaGraph_t graph = nullptr;
  OK(cudaStreamEndCapture(stream, &graph));
  return graph;
}

static void capture() {
  int source = 0, calls = 0;
  OK(cudaMemset(values, 0, sizeof(int)));
  begin_capture();
  fork_capture();
  OK(cudaMemcpyAsync(values + 2, &source, sizeof source, cudaMemcpyHostToDevice, stream));
  OK(cudaEventRecord(join_event, other));
  OK(cudaStreamWaitEvent(stream, join_event));
  sum_into_first<<<1, 1, 0, stream>>>(values);
  OK(cudaLaunchHostFunc(stream, count_call, &calls));
  cudaStreamCaptureStatus status{};
  OK(cudaStreamIsCapturing(other, &status));
  EXPECT_EQ(status, cudaStreamCaptureStatusActive);
  cudaGraph_t graph = end_capture();
  EXPECT_EQ(read_back(values), 0);

  size_t nodes = 0, edges = 0;
  OK(cudaGraphGetNodes(graph, nullptr, &nodes));
  OK(cudaGraphGetEdges(graph, nullptr, nullptr, nullptr, &edges));
  EXPECT(nodes == 5 && edges == 5);
  cudaGraphExec_t executable = instantiated(graph);
  source = 300;
  EXPECT_EQ(result_of(executable), 321);
  EXPECT_EQ(calls, 1);
  REFUSED(cudaEventSynchronize(fork_event), cudaErrorInvalidValue);
  REFUSED(cudaStreamWaitEvent(other, fork_event), cudaErrorInvalidValue);
}

/// The call is refused during a capture, whose end then gives `at_end`.
#define DURING_CAPTURE(call, error, at_end)                \
  do {                                                     \
    cudaGraph_t ended = nullptr;                           \
    begin_capture();                                       \
    REFUSED(call, error);                                  \
    REFUSED(cudaStreamEndCapture(stream, &ended), at_end); \
  } while (false)

static void wrong_captures() {
  constexpr cudaError_t kUnsupported = cudaErrorStreamCaptureUnsupported, kSpoiled = cudaErrorStreamCaptureInvalidated;
  cudaGraph_t graph = nullptr;
  void* memory = nullptr;
  cudaGraphExec_t executable = instantiated(new_graph());
  OK(cudaEventRecord(join_event, other));
  REFUSED(cudaStreamBeginCapture(cudaStreamLegacy, cudaStreamCaptureModeGlobal), kUnsupported);
  REFUSED(cudaStreamEndCapture(stream, &graph), cudaErrorIllegalState);
  DURING_CAPTURE(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal), cudaErrorIllegalState, cudaSuccess);
  DURING_CAPTURE(cudaStreamSynchronize(stream), kUnsupported, kSpoiled);
  DURING_CAPTURE(cudaStreamSynchronize(other), kUnsupported, kSpoiled);
  DURING_CAPTURE(cudaDeviceSynchronize(), kUnsupported, kSpoiled);
  DURING_CAPTURE(cudaEventQuery(join_event), kUnsupported, kSpoiled);
  DURING_CAPTURE(cudaMalloc(&memory, 4), kUnsupported, kSpoiled);
  DURING_CAPTURE(cudaMemset(values, 0, 4), cudaErrorStreamCaptureImplicit, kSpoiled);
  DURING_CAPTURE(cudaStreamWaitEvent(stream, join_event), cudaErrorStreamCaptureIsolation, kSpoiled);
  DURING_CAPTURE(cudaStreamAddCallback(
                     stream, [](cudaStream_t, cudaError_t, void*) {}, nullptr, 0),
                 kUnsupported, kSpoiled);
  DURING_CAPTURE(cudaGraphLaunch(executable, stream), kUnsupported, kSpoiled);
  DURING_CAPTURE(cudaFreeAsync(values, stream), cudaErrorInvalidValue, cudaSuccess);
  DURING_CAPTURE((fork_capture(), cudaSuccess), cudaSuccess, cudaErrorStreamCaptureUnjoined);
  DURING_CAPTURE((fork_capture(), cudaEventQuery(fork_event)), cudaErrorCapturedEvent, kSpoiled);
  DURING_CAPTURE((fork_capture(), cudaStreamEndCapture(other, &graph)), cudaErrorStreamCaptureUnmatched, kSpoiled);

  begin_capture(cudaStreamCaptureModeRelaxed);
  OK(cudaMalloc(&memory, 4));
  OK(cudaFree(memory));
  end_capture();
  begin_capture();
  std::thread([&] { REFUSED(cudaStreamEndCapture(stream, &graph), cudaErrorStreamCaptureWrongThread); }).join();
  REFUSED(cudaStreamEndCapture(stream, &graph), cudaErrorIllegalState);
}

static void memory_nodes() {
  int *scratch = nullptr, *kept = nullptr;
  begin_capture();
  OK(cudaMallocAsync(&scratch, sizeof(int), stream));
  OK(cudaMallocAsync(&kept, sizeof(int), stream));
  OK(cudaMemcpyAsync(scratch, values, sizeof(int), cudaMemcpyDefault, stream));
  append_digit<<<1, 1, 0, stream>>>(scratch, 2);
  OK(cudaMemcpyAsync(kept, scratch, sizeof(int), cudaMemcpyDefault, stream));
  OK(cudaFreeAsync(scratch, stream));
  cudaGraph_t graph = end_capture(), clone = nullptr;
  REFUSED(cudaGraphClone(&clone, graph), cudaErrorNotSupported);

  cudaGraphExec_t executable = instantiated(graph);
  result_of(executable);
  REFUSED(cudaGraphLaunch(executable, stream), cudaErrorInvalidValue);
  OK(cudaFreeAsync(kept, stream));
  result_of(executable);
  OK(cudaFree(kept));
  OK(cudaGraphExecDestroy(executable));

  executable = instantiated(graph, cudaGraphInstantiateFlagAutoFreeOnLaunch);
  result_of(executable);
  result_of(executable);
  // The allocation outlives the graph.
  OK(cudaGraphExecDestroy(executable));
  OK(cudaGraphDestroy(graph));
  EXPECT_EQ(read_back(kept), 12);
  OK(cudaFree(kept));
}

static void user_objects() {
  static volatile int destroyed = 0;
  cudaGraph_t graph = new_graph();
  add_digit(graph, 1);
  cudaUserObject_t object = nullptr;
  OK(cudaUserObjectCreate(
      &object, nullptr, [](void*) { destroyed = 1; }, 1, cudaUserObjectNoDestructorSync));
  OK(cudaGraphRetainUserObject(graph, object, 1, cudaGraphUserObjectMove));
  cudaGraphExec_t executable = instantiated(graph);
  OK(cudaGraphDestroy(graph));
  result_of(executable);
  EXPECT_EQ(destroyed, 0);
  OK(cudaGraphExecDestroy(executable));
  for (int i = 0; i < 5000 && destroyed == 0; ++i) std::this_thread::sleep_for(std::chrono::milliseconds(1));
  EXPECT_EQ(destroyed, 1);
}

static void stream_attributes() {
  cudaStreamAttrValue value{}, read{};
  value.accessPolicyWindow = {values, 16, 0.5f, cudaAccessPropertyPersisting, cudaAccessPropertyStreaming};
  OK(cudaStreamSetAttribute(stream, cudaStreamAttributeAccessPolicyWindow, &value));
  OK(cudaStreamCopyAttributes(other, stream));
  OK(cudaStreamGetAttribute(other, cudaStreamAttributeAccessPolicyWindow, &read));
  EXPECT(read.accessPolicyWindow.hitRatio == 0.5f);
  REFUSED(cudaStreamSetAttribute(stream, cudaLaunchAttributeCooperative, &value), cudaErrorInvalidValue);
  OK(cudaCtxResetPersistingL2Cache());
}

int main() {
  OK(cudaStreamCreate(&stream));
  OK(cudaStreamCreate(&other));
  OK(cudaEventCreate(&fork_event));
  OK(cudaEventCreate(&join_event));
  OK(cudaMalloc(&values, 4 * sizeof(int)));
  edges_decide_the_order();
  every_kind_of_node();
  updates();
  capture();
  memory_nodes();
  user_objects();
  stream_attributes();
  wrong_captures();
  return finish();
}
