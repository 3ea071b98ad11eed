// The instructions that the simulator knows and does not run, each with the feature that it belongs to.
#include "sim/instructions/decoder.h"
#include "sim/instructions/families.h"

namespace warpwhy::sim {
namespace {

void refuse_clusters(Decoder& decoder) { decoder.unsupported("thread block clusters"); }
void refuse_warpgroups(Decoder& decoder) { decoder.unsupported("instructions for warpgroups; mma and wmma do run"); }
void refuse_tensor_maps(Decoder& decoder) { decoder.unsupported("tensor maps (TMA)"); }
void refuse_tensor_memory(Decoder& decoder) { decoder.unsupported("Blackwell's tensor memory"); }
void refuse_several_gpus(Decoder& decoder) { decoder.unsupported("memory that several GPUs share"); }
void refuse_surface_atomics(Decoder& decoder) { decoder.unsupported("reductions on a surface"); }

constexpr std::array<Opcode, 9> kRefusedOpcodes{{
    {"mapa", refuse_clusters},
    {"getctarank", refuse_clusters},
    {"clusterlaunchcontrol", refuse_clusters},
    {"wgmma", refuse_warpgroups},
    {"setmaxnreg", refuse_warpgroups},
    {"tensormap", refuse_tensor_maps},
    {"tcgen05", refuse_tensor_memory},
    {"multimem", refuse_several_gpus},
    {"sured", refuse_surface_atomics},
}};

}  // namespace

std::span<const Opcode> refused_opcodes() { return kRefusedOpcodes; }

}  // namespace warpwhy::sim
