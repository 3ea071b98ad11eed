// What the CPU needs to make large inputs and references quickly: threads, and random numbers without a sequence.
#pragma once

#include <algorithm>
#include <cstdint>
#include <thread>
#include <vector>

/// Calls `work(begin, end)` on all cores, for ranges that together are 0 to `count`, and no shorter than `grain`.
template <class Work>
void in_parallel(size_t count, size_t grain, Work work) {
  const size_t parts = std::max<size_t>(1, std::min<size_t>(count / grain, std::thread::hardware_concurrency()));
  std::vector<std::thread> threads;
  for (size_t part = 1; part < parts; ++part) {
    threads.emplace_back(work, count * part / parts, count * (part + 1) / parts);
  }
  work(size_t{0}, count / parts);
  for (std::thread& thread : threads) thread.join();
}

/// 64 random bits that depend on `index` alone, so inputs are the same for any number of threads. This is SplitMix64.
inline uint64_t random_bits(uint64_t index) {
  uint64_t bits = (index + 1) * 0x9e3779b97f4a7c15;
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31);
}

/// The values `make(0)` to `make(count - 1)`.
template <class T, class Make>
std::vector<T> tabulate(size_t count, Make make) {
  std::vector<T> values(count);
  T* const data = values.data();
  in_parallel(count, 1 << 16, [&](size_t begin, size_t end) {
    for (size_t i = begin; i < end; ++i) data[i] = make(i);
  });
  return values;
}
