// The copies and reductions of the tensor memory accelerator, and its maps, against what the card gave.
// nvcc: -gencode=arch=compute_90a,code=[sm_90a,compute_90a]
#include "hopper.h"

constexpr int kTileWords = 1024, kTensorWords = 4096;

struct Copy {
  int form = 0;
  int corner[5] = {};
  uint32_t start = 0;  ///< In the tile.
  uint32_t bytes = 0;
  uint32_t *tile = nullptr, *tensor = nullptr;  ///< The tile's last word says whether the expected bytes came.
  CUtensorMap* edited = nullptr;
};

#define AT1 "[%1, {%4}]"
#define AT2 "[%1, {%4,%5}]"
#define AT3 "[%1, {%4,%5,%6}]"
#define AT4 "[%1, {%4,%5,%6,%7}]"
#define AT5 "[%1, {%4,%5,%6,%7,%8}]"
#define LOAD(N) \
  "cp.async.bulk.tensor." #N "d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], " AT##N ", [%2];"
#define STORE(N) "cp.async.bulk.tensor." #N "d.global.shared::cta.bulk_group " AT##N ", [%0];"
#define REDUCE(N, OP) "cp.reduce.async.bulk.tensor." #N "d.global.shared::cta." OP ".bulk_group " AT##N ", [%0];"
#define RANGE(OP) "cp.reduce.async.bulk.global.shared::cta.bulk_group." OP " [%3], [%0], 4096;"

#define LOADS(X) X(LOAD(1)) X(LOAD(2)) X(LOAD(3)) X(LOAD(4)) X(LOAD(5))
#define STORES(X) X(STORE(1)) X(STORE(2)) X(STORE(3)) X(STORE(4)) X(STORE(5))
#define ADDITIONS(X) X(REDUCE(1, "add")) X(REDUCE(2, "add")) X(REDUCE(3, "add")) X(REDUCE(4, "add")) X(REDUCE(5, "add"))
#define REDUCTIONS(X) \
  X(REDUCE(2, "min")) \
  X(REDUCE(2, "max")) \
  X(REDUCE(2, "inc")) \
  X(REDUCE(2, "dec")) \
  X(REDUCE(2, "and")) \
  X(REDUCE(2, "or"))  \
  X(REDUCE(2, "xor"))
#define EXTREMES(X, TYPE) X(RANGE("min." TYPE)) X(RANGE("max." TYPE))
#define RANGES(X)            \
  X(RANGE("add.u32"))        \
  X(RANGE("add.s32"))        \
  X(RANGE("add.u64"))        \
  X(RANGE("add.f32"))        \
  X(RANGE("add.f64"))        \
  X(RANGE("add.noftz.f16"))  \
  X(RANGE("add.noftz.bf16")) \
  X(RANGE("inc.u32"))        \
  X(RANGE("dec.u32"))        \
  X(RANGE("and.b32"))        \
  X(RANGE("or.b64"))         \
  X(RANGE("xor.b64"))        \
  EXTREMES(X, "u32") EXTREMES(X, "s32") EXTREMES(X, "u64") EXTREMES(X, "s64") EXTREMES(X, "f16") EXTREMES(X, "bf16")
enum Form : uint8_t { kLoad = 0, kStore = 5, kAdd = 10, kMin = 15, kInc = 17, kAnd = 19, kRange = 22 };

__global__ void copy_tile(Copy copy, const __grid_constant__ CUtensorMap given) {
  __shared__ alignas(1024) uint32_t tile[kTileWords];
  __shared__ uint64_t full;
  const CUtensorMap* map = copy.edited != nullptr ? copy.edited : &given;
  for (int at = 0; at < kTileWords; ++at) tile[at] = copy.tile[at];
  init(&full, 1);
  expect(&full, copy.form < kStore ? copy.bytes : 0);
  if (copy.edited != nullptr)
    asm volatile("fence.proxy.tensormap::generic.acquire.gpu [%0], 128;" ::"l"(map) : "memory");
  asm volatile("prefetch.tensormap [%0]; cp.async.bulk.prefetch.L2.global [%1], 64;" ::"l"(map), "l"(copy.tensor));
  int form = copy.form;
#define RUN_FORM(TEXT)                                                                                 \
  if (form-- == 0) {                                                                                   \
    asm volatile(TEXT::"r"(shared(tile) + copy.start), "l"(map), "r"(shared(&full)), "l"(copy.tensor), \
                 "r"(copy.corner[0]), "r"(copy.corner[1]), "r"(copy.corner[2]), "r"(copy.corner[3]),   \
                 "r"(copy.corner[4])                                                                   \
                 : "memory");                                                                          \
  }
  LOADS(RUN_FORM)
  STORES(RUN_FORM)
  ADDITIONS(RUN_FORM)
  REDUCTIONS(RUN_FORM)
  RANGES(RUN_FORM) asm volatile("cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;" ::: "memory");
  copy.tile[kTileWords] = passes(&full);
  for (int at = 0; at < kTileWords; ++at) copy.tile[at] = tile[at];
}

/// Changes every field, to those of 3 planes of 7 rows of 44 halves.
__global__ void edit_map(CUtensorMap* map, uint32_t* tensor) {
  __shared__ alignas(128) uint32_t draft[32];
  draft[threadIdx.x] = reinterpret_cast<uint32_t*>(map)[threadIdx.x];
  __syncwarp();
#define SET(FIELD, TYPE, VALUE) "tensormap.replace.tile." FIELD ".shared::cta.b1024." TYPE " [%0], " VALUE ";"
  if (threadIdx.x == 0) {
    asm volatile(SET("global_address", "b64", "%1") SET("rank", "b32", "2") SET("elemtype", "b32", "6") SET(
                     "interleave_layout", "b32", "0") SET("swizzle_mode", "b32", "2") SET("fill_mode", "b32", "1")
                     SET("global_dim", "b32", "0, 44") SET("global_dim", "b32", "1, 7") SET("global_dim", "b32", "2, 3")
                         SET("global_stride", "b64", "0, 96") SET("global_stride", "b64", "1, 1024")
                             SET("box_dim", "b32", "0, 32") SET("box_dim", "b32", "1, 8") SET("box_dim", "b32", "2, 2")
                                 SET("element_stride", "b32", "1, 2")
                                     SET("element_stride", "b32", "2, 1")::"r"(shared(draft)),
                 "l"(tensor + 64)
                 : "memory");
  }
  __syncwarp();
  asm volatile(
      "tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.gpu.sync.aligned [%0], [%1], 128;" ::"l"(
          map),
      "r"(shared(draft))
      : "memory");
}

namespace {

/// Whatever their type, many are zeros, subnormal, infinite, NaN, small integers, or halfway between two of tf32.
Words awkward_words(int count) {
  constexpr uint32_t kKept[] = {~0U, ~0U, 0x80ff'ffff, 0x83ff'83ff, 0x8000'8000, 7, 0xffff'f000, 0x8000'3fff};
  constexpr uint32_t kSet[] = {0, 0, 0, 0, 0, 0x7f80'0000, 0x7ff0'7c00, 0x7f7f'f000};
  Words words(count);
  for (uint32_t& word : words) word = random_word();
  for (uint32_t& word : words) word &= kKept[random_word() >> 29];
  for (uint32_t& word : words) word |= kSet[random_word() >> 29];
  return words;
}

void check_copy(Recording& card, const std::string& name, const Tensor& tensor, Copy copy) {
  copy.tile = to_device(awkward_words(kTileWords + 1));
  copy.tensor = to_device(awkward_words(kTensorWords));
  CUtensorMap map;
  OK(tensor.encode(map, copy.tensor));
  if (copy.bytes == 0) copy.bytes = tensor.tile_bytes();
  if (copy.edited != nullptr) {
    OK(cudaMemcpy(copy.edited, &map, sizeof map, cudaMemcpyHostToDevice));
    edit_map<<<1, 32>>>(copy.edited, copy.tensor);
  }
  copy_tile<<<1, 1>>>(copy, map);
  card.check(
      name, digests(copy.form < kStore ? words_at(copy.tile, kTileWords + 1) : words_at(copy.tensor, kTensorWords), 8));
}

void check_shapes(Recording& card) {
  for (int rank = 1; rank <= 5; ++rank) {
    Tensor tensor{CU_TENSOR_MAP_DATA_TYPE_UINT16, 2, {21, 5, 4, 3, 3}, {16, 4, 3, 2, 2}};
    tensor.sizes.resize(rank);
    tensor.box.resize(rank);
    const std::string name = std::to_string(rank) + "d ";
    check_copy(card, name + "load before the start", tensor, {kLoad + rank - 1, {-8, -1, -2, 0, -1}});
    check_copy(card, name + "load past the end", tensor, {kLoad + rank - 1, {8, 3, 2, 1, 2}});
    check_copy(card, name + "store", tensor, {kStore + rank - 1, {8, 3, 2, 1, 2}});
    tensor.type = CU_TENSOR_MAP_DATA_TYPE_FLOAT16;
    check_copy(card, name + "addition", tensor, {kAdd + rank - 1, {8, 3, 2, 1, 2}});
    tensor.steps = {1, 3, 2, 1, 2};
    check_copy(card, name + "load in steps", tensor, {kLoad + rank - 1, {0, 1, 0, 1, 1}});
    check_copy(card, name + "store in steps", tensor, {kStore + rank - 1, {0, 1, 0, 1, 1}});
  }
}

void check_swizzles(Recording& card) {
  for (int swizzle = 1; swizzle <= 3; ++swizzle) {
    for (uint32_t width = 4 << swizzle; width >= 4; width /= 2) {
      Tensor tensor;
      tensor.box = {width, 12};
      tensor.swizzle = swizzle;
      for (const uint32_t start : {0, 384}) {
        const std::string name =
            "swizzle " + std::to_string(swizzle) + " width " + std::to_string(width) + " at " + std::to_string(start);
        check_copy(card, name + " load", tensor, {kLoad + 1, {4, 3}, start});
        check_copy(card, name + " store", tensor, {kStore + 1, {4, 3}, start});
      }
    }
  }
}

void check_types(Recording& card) {
  // In the order of CUtensorMapDataType, with the forms that each has from kAdd + 1 on.
  const std::vector<std::pair<uint32_t, std::vector<int>>> types{{1, {}},
                                                                 {2, {}},
                                                                 {4, {11, 15, 16, 17, 18, 19, 20, 21}},
                                                                 {4, {11, 15, 16}},
                                                                 {8, {11, 15, 16, 19, 20, 21}},
                                                                 {8, {15, 16}},
                                                                 {2, {11, 15, 16}},
                                                                 {4, {11}},
                                                                 {8, {}},
                                                                 {2, {11, 15, 16}},
                                                                 {4, {11}},
                                                                 {4, {}},
                                                                 {4, {}}};
  for (int type = 0; type < static_cast<int>(types.size()); ++type) {
    const auto& [bytes, reductions] = types[type];
    Tensor tensor{static_cast<CUtensorMapDataType>(type), bytes, {128 / bytes - 1, 30}, {128 / bytes, 32}};
    const std::string name = "type " + std::to_string(type);
    tensor.fill = type >= CU_TENSOR_MAP_DATA_TYPE_FLOAT16 ? 1 : 0;
    check_copy(card, name + " load", tensor, {kLoad + 1});
    check_copy(card, name + " store", tensor, {kStore + 1});
    for (const int form : reductions) check_copy(card, name + " form " + std::to_string(form), tensor, {form});
  }
}

void check_refusals(Recording& card) {
  Words codes;
  char* address = reinterpret_cast<char*>(to_device(Words(kTensorWords)));
  const auto attempt = [&](auto change, int offset = 0) {
    Tensor tensor;
    change(tensor);
    CUtensorMap map;
    codes.push_back(tensor.encode(map, address + offset));
  };
  attempt([](Tensor&) {}, 16);
  attempt([](Tensor&) {}, 8);
  attempt([](Tensor& tensor) { tensor.box[0] = 3; });
  attempt([](Tensor& tensor) { tensor.box[1] = 257; });
  attempt([](Tensor& tensor) { tensor.box[1] = 0; });
  attempt([](Tensor& tensor) { tensor.box = {64, 64}; });
  attempt([](Tensor& tensor) { tensor.box = {256, 227}; });
  attempt([](Tensor& tensor) { tensor.box = {256, 228}; });
  attempt([](Tensor& tensor) { tensor.box = {256, 229}; });
  attempt([](Tensor& tensor) { tensor.sizes[1] = 0; });
  attempt([](Tensor& tensor) { tensor.sizes[1] = (1ULL << 32) + 1; });
  attempt([](Tensor& tensor) { tensor.steps[1] = 9; });
  attempt([](Tensor& tensor) { tensor.steps[0] = 2; });
  attempt([](Tensor& tensor) { tensor.fill = 1; });
  attempt([](Tensor& tensor) { tensor = {tensor.type, 4, {32, 32}, {16, 8}, {1, 1}, 1}; });
  attempt([](Tensor& tensor) {
    tensor = {tensor.type, 4, {4, 1, 1, 1, 1, 1}, {4, 1, 1, 1, 1, 1}, {1, 1, 1, 1, 1, 1}};
  });
  card.check("refusals", codes);
}

}  // namespace

int main(int argc, char** argv) {
  Recording card(argc, argv, __FILE__);
  check_refusals(card);
  check_shapes(card);
  int form = kRange;
#define CHECK_RANGE(TEXT) check_copy(card, TEXT, {}, {form++});
  RANGES(CHECK_RANGE)
  Copy edited{kLoad + 2, {16, 1, 1}, 0, 512};
  OK(cudaMalloc(&edited.edited, sizeof(CUtensorMap)));
  check_copy(card, "edited map", {}, edited);
  check_types(card);
  check_swizzles(card);
  return finish();
}
