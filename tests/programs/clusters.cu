// Clusters, the addresses of their shared memory and the ways into it, against what the card gave.
// nvcc: -arch=sm_90
#include "hopper.h"

constexpr int kSize = 4, kBlocks = 2 * kSize, kThreads = 32, kWords = 256;

__device__ void sync_cluster() { asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory"); }

__device__ uint32_t in_block(uint32_t address, uint32_t rank) {
  asm("mapa.shared::cluster.u32 %0, %0, %1;" : "+r"(address) : "r"(rank));
  return address;
}

__device__ uint32_t load_in_cluster(uint32_t address) {
  uint32_t value = 0;
  asm volatile("ld.shared::cluster.u32 %0, [%1];" : "=r"(value) : "r"(address) : "memory");
  return value;
}

#define PUT(TEXT, ...) asm volatile(TEXT : "=r"(*out++) : __VA_ARGS__)
#define PUT_REGISTER(NAME) PUT("mov.u32 %0, %%" NAME ";");
#define PUT_AXES(NAME) PUT_REGISTER(NAME ".x") PUT_REGISTER(NAME ".y") PUT_REGISTER(NAME ".z")

__global__ void read_registers(uint32_t* out) {
  out += 16 * ((blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x);
  PUT_AXES("clusterid")
  PUT_AXES("nclusterid")
  PUT_AXES("cluster_ctaid")
  PUT_AXES("cluster_nctaid")
  PUT_REGISTER("cluster_ctarank")
  PUT_REGISTER("cluster_nctarank") PUT("{ .reg .pred p; mov.pred p, %%is_explicit_cluster; selp.b32 %0, 1, 0, p; }");
}

/// Each block hands addresses to the next, which reads through them.
__global__ void __cluster_dims__(kSize) hand_on_addresses(uint32_t* out) {
  __shared__ struct {
    uint32_t value, own, mapped, mapped_to_self;
    uint32_t *generic, *mapped_generic;
  } mine;
  const uint32_t rank = __clusterRelativeBlockRank(), next = (rank + 1) % kSize, own = shared(&mine);
  auto* in_next = static_cast<decltype(&mine)>(__cluster_map_shared_rank(&mine, next));
  mine.value = 100 + blockIdx.x;
  sync_cluster();
  in_next->own = own;
  in_next->mapped = in_block(own, (rank + 3) % kSize);
  in_next->mapped_to_self = in_block(own, rank);
  in_next->generic = &mine.value;
  in_next->mapped_generic = &in_next->value;
  sync_cluster();
  out += 24 * blockIdx.x;
  for (const uint32_t address :
       {own, mine.own, mine.mapped, mine.mapped_to_self, own ^ 1 << 24, in_block(mine.mapped, next)}) {
    *out++ = address;
    *out++ = load_in_cluster(address);
    PUT("getctarank.shared::cluster.u32 %0, %1;", "r"(address));
  }
  for (const uint32_t* pointer : {mine.generic, mine.mapped_generic}) {
    *out++ =
        *pointer << 8 | __isShared(pointer) << 2 | __isClusterShared(pointer) << 1 | (pointer == &mine.value ? 1 : 0);
    *out++ = shared(pointer);
    *out++ = __cluster_query_shared_rank(pointer);
  }
  sync_cluster();
}

#define ASYNC(OP, TYPE, VALUES) OP ".shared::cluster.mbarrier::complete_tx::bytes" TYPE " [%0], " VALUES ", [%1];"
#define RED(TYPE, VALUE) ASYNC("red.async.relaxed.cluster", TYPE, VALUE)
#define BULK(OP, TYPE) \
  "@first " OP ".shared::cluster.shared::cta.mbarrier::complete_tx::bytes" TYPE " [%0], [%2], 512, [%1];"
#define MULTICAST ".shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster"
// Each with the bytes that the next block's mbarrier then gets. In a multicast, one block serves three.
#define FORMS(X)                                                                                             \
  X(ASYNC("st.async", ".b32", "%3"), 128)                                                                    \
  X(ASYNC("st.async", ".b64", "%4"), 256)                                                                    \
  X(ASYNC("st.async", ".v2.b64", "{%4,%4}"), 512)                                                            \
  X(ASYNC("st.async", ".v4.b32", "{%3,1,2,%3}"), 512)                                                        \
  X(RED(".add.u32", "%3"), 128)                                                                              \
  X(RED(".add.u64", "%4"), 256)                                                                              \
  X(RED(".min.s32", "%3"), 128)                                                                              \
  X(RED(".max.u32", "%3"), 128)                                                                              \
  X(RED(".inc.u32", "%3"), 128)                                                                              \
  X(RED(".dec.u32", "%3"), 128)                                                                              \
  X(RED(".and.b32", "%3"), 128)                                                                              \
  X(RED(".or.b32", "%3"), 128)                                                                               \
  X(RED(".xor.b32", "%3"), 128)                                                                              \
  X(BULK("cp.async.bulk", ""), 512)                                                                          \
  X(BULK("cp.reduce.async.bulk", ".add.u64"), 512)                                                           \
  X(BULK("cp.reduce.async.bulk", ".min.s32"), 512)                                                           \
  X(BULK("cp.reduce.async.bulk", ".inc.u32"), 512)                                                           \
  X(BULK("cp.reduce.async.bulk", ".xor.b32"), 512)                                                           \
  X("st.shared::cluster.v2.b64 [%0], {%4,%4};", 0)                                                           \
  X("red.shared::cluster.add.u64 [%0], %4;", 0)                                                              \
  X("{ .reg .b32 old; atom.shared::cluster.max.s32 old, [%0], %3; st.shared::cluster.b32 [%0+4], old; }", 0) \
  X("@first mbarrier.complete_tx.relaxed.cluster.shared::cluster.b64 [%1], 48;", 48)                         \
  X("@first mbarrier.expect_tx.relaxed.cluster.shared::cluster.b64 [%1], 0;", 0)                             \
  X("@serves cp.async.bulk" MULTICAST " [%2], [%5], 512, [%6], 0xb;", -512)                                  \
  X("@serves cp.async.bulk.tensor.2d" MULTICAST " [%2], [%7, {4, 28}], [%6], 0xb;", -256)

/// The first half of a block's words is the source of copies, and the second the target of the block before it.
__global__ void __cluster_dims__(kSize)
    send(int form, int bytes, uint32_t* all, const uint32_t* tensor, const __grid_constant__ CUtensorMap map) {
  __shared__ alignas(128) uint32_t words[kWords];
  __shared__ uint64_t full;
  const uint32_t rank = __clusterRelativeBlockRank(), next = (rank + 1) % kSize;
  all += blockIdx.x * (kWords + 1);
  for (uint32_t at = threadIdx.x; at < kWords; at += kThreads) words[at] = all[at];
  const uint32_t value = words[threadIdx.x];
  asm volatile("fence.proxy.async;" ::: "memory");
  if (threadIdx.x == 0) {
    init(&full, 2);
    expect(&full, bytes >= 0 ? bytes : rank == 2 ? 0 : -bytes);
  }
  asm volatile("barrier.cluster.arrive.release.aligned; barrier.cluster.wait.acquire.aligned;" ::: "memory");
  const uint32_t barrier = in_block(shared(&full), next);
#define RUN_FORM(TEXT, BYTES)                                                                                       \
  if (form-- == 0) {                                                                                                \
    asm volatile("{ .reg .pred first, serves; setp.eq.u32 first, %8, 0; setp.eq.and.u32 serves, %9, 1, first;" TEXT \
                 "}"                                                                                                \
                 :                                                                                                  \
                 : "r"(in_block(shared(words + kWords / 2 + 4 * threadIdx.x), next)), "r"(barrier),                 \
                   "r"(shared(words)), "r"(value), "l"(value * 0x1'0000'0003ULL), "l"(tensor), "r"(shared(&full)),  \
                   "l"(&map), "r"(threadIdx.x), "r"(rank)                                                           \
                 : "memory");                                                                                       \
  }
  FORMS(RUN_FORM)
  __syncwarp();
  if (threadIdx.x == 0)
    asm volatile("mbarrier.arrive.release.cluster.shared::cluster.b64 _, [%0];" ::"r"(barrier) : "memory");
  const uint32_t passed = passes(&full);
  sync_cluster();
  for (uint32_t at = threadIdx.x; at < kWords; at += kThreads) all[at] = words[at];
  if (threadIdx.x == 0) all[kWords] = passed;
}

__global__ void count_on(uint32_t* count) {
  asm volatile("griddepcontrol.launch_dependents; griddepcontrol.wait;" ::: "memory");
  *count = 3 * *count + 1;
}

namespace {

Words random_words(int count) {
  Words words(count);
  for (uint32_t& word : words) word = random_word();
  return words;
}

void check_shapes(Recording& card, uint32_t* out) {
  const auto launch = [&](const std::string& name, auto kernel, dim3 grid, dim3 cluster) {
    cudaLaunchAttribute attribute{cudaLaunchAttributeClusterDimension};
    attribute.val.clusterDim = {cluster.x, cluster.y, cluster.z};
    const cudaLaunchConfig_t config{grid, 1, 0, nullptr, &attribute, cluster.x == 0 ? 0U : 1U};
    OK(cudaMemset(out, 0, 4096));
    card.check_status(name, cudaLaunchKernelEx(&config, kernel, out));
    card.check(name, digests(words_at(out, 1024), 16));
  };
  launch("no cluster", read_registers, {2, 3}, 0);
  launch("cluster of one", read_registers, {2, 3}, 1);
  launch("cluster in three dimensions", read_registers, {4, 4, 4}, {2, 2, 2});
  launch("cluster of six", read_registers, {4, 6}, {2, 3});
  launch("uneven grid", read_registers, 3, 2);
  launch("cluster of sixteen", read_registers, 32, 16);
  OK(cudaFuncSetAttribute(read_registers, cudaFuncAttributeNonPortableClusterSizeAllowed, 1));
  launch("allowed cluster of sixteen", read_registers, 32, 16);
  launch("cluster of thirty-two", read_registers, 32, 32);
  launch("other than the kernel's", hand_on_addresses, 8, 2);
}

void check_dependent_launches(Recording& card) {
  uint32_t* count = to_device(Words{1});
  cudaLaunchAttribute attribute{cudaLaunchAttributeProgrammaticStreamSerialization};
  attribute.val.programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t config{1, 1, 0, nullptr, &attribute, 1};
  for (int launch = 0; launch < 4; ++launch) OK(cudaLaunchKernelEx(&config, count_on, count));
  card.check("dependent launches", words_at(count, 1));
}

}  // namespace

int main(int argc, char** argv) {
  Recording card(argc, argv, __FILE__);
  uint32_t* out = to_device(Words(1024));
  hand_on_addresses<<<kBlocks, 1>>>(out);
  card.check("addresses", words_at(out, 24 * kBlocks));
  check_shapes(card, out);
  check_dependent_launches(card);

  uint32_t* tensor = to_device(random_words(1024));
  CUtensorMap map;
  OK(Tensor().encode(map, tensor));
  int form = 0;
  const auto check_form = [&](const char* text, int bytes) {
    uint32_t* all = to_device(random_words(kBlocks * (kWords + 1)));
    send<<<kBlocks, kThreads>>>(form++, bytes, all, tensor, map);
    card.check(text, digests(words_at(all, kBlocks * (kWords + 1)), kBlocks));
  };
#define CHECK_FORM(TEXT, BYTES) check_form(TEXT, BYTES);
  FORMS(CHECK_FORM)
  return finish();
}
