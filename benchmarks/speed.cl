// speed.cu's kernels in OpenCL. It has no pointers into the middle of a buffer, so an offset is an argument.
uint scramble(uint x) {
  x = (x ^ (x >> 16)) * 0x45d9f3bu;
  x = (x ^ (x >> 16)) * 0x45d9f3bu;
  return x ^ (x >> 16);
}

kernel void arithmetic(global float* out, float scale, int steps) {
  const int i = get_global_id(0);
  float a = i % 97, b = a + 1, c = a + 2, d = a + 3, e = a + 4, f = a + 5, g = a + 6, h = a + 7;
  for (int s = 0; s < steps; ++s) {
    a = a * scale + 1, b = b * scale + 1, c = c * scale + 1, d = d * scale + 1;
    e = e * scale + 1, f = f * scale + 1, g = g * scale + 1, h = h * scale + 1;
  }
  out[i] = a + b + c + d + e + f + g + h;
}

kernel void divergent(global float* out) {
  const uint i = get_global_id(0);
  uint value = i;
  for (uint trips = scramble(i) % 128; trips > 0; --trips) value = scramble(value);
  out[i] = value % 1024;
}

kernel void stencil(global const float* v, int offset, global float* out, int side) {
  const int x = get_global_id(0), y = get_global_id(1), at = offset + y * side + x;
  if (x > 0 && y > 0 && x < side - 1 && y < side - 1) {
    out[y * side + x] = 0.2f * (v[at] + v[at - 1] + v[at + 1] + v[at - side] + v[at + side]);
  }
}

kernel void scattered(global const float* v, global float* out, uint mask, int pass) {
  const uint i = get_global_id(0);
  out[i] = v[scramble(i + pass) & mask];
}

kernel void tiled(global const float* v, int offset, global float* c, int n) {
  local float as[16][16], bs[16][16];
  const int tx = get_local_id(0), ty = get_local_id(1), row = get_global_id(1), col = get_global_id(0);
  float sum = 0;
  for (int base = 0; base < n; base += 16) {
    as[ty][tx] = v[row * n + base + tx];
    bs[ty][tx] = v[offset + (base + ty) * n + col];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = 0; k < 16; ++k) sum += as[ty][k] * bs[k][tx];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  c[row * n + col] = sum;
}
