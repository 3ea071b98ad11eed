"""A Triton kernel that reads one element of every 32."""

import torch
import triton
import triton.language as tl


@triton.jit
def gather(source, out, count, stride, block: tl.constexpr):
    at = tl.program_id(0) * block + tl.arange(0, block)
    value = tl.load(source + at * stride, mask=at < count)
    tl.store(out + at, value * 2, mask=at < count)


gathered = torch.empty(1 << 19, device="cuda")
gather[(512,)](torch.ones(1 << 24, device="cuda"), gathered, 1 << 19, 32, block=1024)
print(gathered.sum().item())
