// The host's side of each version: where it keeps the field, and what it launches.
#pragma once

#include <memory>
#include <utility>
#include <vector>

#include "colours_apart.cuh"
#include "fused.cuh"
#include "half_sweeps.cuh"

/// Starts from the field in a Grid, and may then keep it elsewhere.
template <class T>
class Sweeper {
 public:
  explicit Sweeper(const Grid<T>& grid) : grid_(grid) {}
  virtual ~Sweeper() = default;
  virtual void sweep(int count) = 0;
  /// Brings the Grid's field up to date.
  virtual void write_back() {}

 protected:
  template <class Kernel, class... Views>
  void sweep_by_colour(int count, Kernel kernel, Views... views) {
    const int tiles = divide_up(grid_.size, kTile);
    for (int half = 0; half < 2 * count; ++half) {
      kernel<<<dim3(tiles, tiles), dim3(kTile, kTile)>>>(grid_, views..., Colour(half % 2));
    }
  }

  const Grid<T> grid_;
};

template <class T, void (*kKernel)(Grid<T>, Colour), cudaFuncCache kCache = cudaFuncCachePreferNone>
struct InPlace : Sweeper<T> {
  explicit InPlace(const Grid<T>& grid) : Sweeper<T>(grid) { check(cudaFuncSetCacheConfig(kKernel, kCache)); }
  void sweep(int count) override { this->sweep_by_colour(count, kKernel); }
};

template <class T>
class ThroughTexture : public Sweeper<T> {
 public:
  explicit ThroughTexture(const Grid<T>& grid) : Sweeper<T>(grid) {
    const size_t side = grid.size + 2;
    cudaResourceDesc resource{};
    resource.resType = cudaResourceTypePitch2D;
    resource.res.pitch2D = {grid.field, cudaCreateChannelDesc<Texel<T>>(), side, side, grid.pitch * sizeof(T)};
    const cudaTextureDesc unfiltered{};
    check(cudaCreateTextureObject(&texture_, &resource, &unfiltered, nullptr));
  }
  ~ThroughTexture() override { cudaDestroyTextureObject(texture_); }
  void sweep(int count) override { this->sweep_by_colour(count, sweep_texture<T>, texture_); }

 private:
  cudaTextureObject_t texture_ = 0;
};

template <class T>
class OnSurface : public Sweeper<T> {
 public:
  explicit OnSurface(const Grid<T>& grid) : Sweeper<T>(grid), row_bytes_(grid.pitch * sizeof(T)), rows_(grid.size + 2) {
    const cudaChannelFormatDesc format = cudaCreateChannelDesc<Texel<T>>();
    check(cudaMallocArray(&array_, &format, grid.pitch, rows_, cudaArraySurfaceLoadStore));
    check(cudaMemcpy2DToArray(array_, 0, 0, grid.field, row_bytes_, row_bytes_, rows_, cudaMemcpyDeviceToDevice));
    cudaResourceDesc resource{};
    resource.resType = cudaResourceTypeArray;
    resource.res.array.array = array_;
    check(cudaCreateSurfaceObject(&surface_, &resource));
  }
  ~OnSurface() override {
    cudaDestroySurfaceObject(surface_);
    cudaFreeArray(array_);
  }
  void sweep(int count) override { this->sweep_by_colour(count, sweep_surface<T>, surface_); }
  void write_back() override {
    T* const field = this->grid_.field;
    check(cudaMemcpy2DFromArray(field, row_bytes_, array_, 0, 0, row_bytes_, rows_, cudaMemcpyDeviceToDevice));
  }

 private:
  size_t row_bytes_, rows_;
  cudaArray_t array_ = nullptr;
  cudaSurfaceObject_t surface_ = 0;
};

template <class T>
class ColoursApart : public Sweeper<T> {
 public:
  explicit ColoursApart(const Grid<T>& grid) : Sweeper<T>(grid), field_(grid.elements()), source_(grid.elements()) {
    copy<true>(grid.field, field_.data());
    copy<true>(grid.source, source_.data());
  }
  void sweep(int count) override {
    Grid<T> apart = this->grid_;
    apart.field = field_.data();
    apart.source = source_.data();
    const dim3 block(64, 4), blocks(divide_up(apart.size / 2 + 1, block.x), divide_up(apart.size, block.y));
    for (int half = 0; half < 2 * count; ++half) sweep_apart<<<blocks, block>>>(apart, Colour(half % 2));
  }
  void write_back() override { copy<false>(field_.data(), this->grid_.field); }

 private:
  template <bool kSeparate>
  void copy(const T* from, T* to) {
    const Grid<T>& grid = this->grid_;
    change_layout<T, kSeparate><<<dim3(divide_up(grid.pitch, 256), grid.size + 2), 256>>>(grid, from, to);
  }

  DeviceArray<T> field_, source_;
};

/// Strips read their neighbours' old values, so each pass writes to a second copy of the field.
template <class T, int kSweeps>
class Fused : public Sweeper<T> {
 public:
  explicit Fused(const Grid<T>& grid) : Sweeper<T>(grid), now_(grid), spare_(grid.elements()), next_(spare_.data()) {
    spare_.fill_bytes(0);
  }
  void sweep(int count) override {
    for (; count >= kSweeps; count -= kSweeps) pass<kSweeps>();
    for (; count > 0; --count) pass<1>();
  }
  void write_back() override {
    if (now_.field == this->grid_.field) return;
    check(cudaMemcpy(this->grid_.field, now_.field, spare_.bytes(), cudaMemcpyDeviceToDevice));
  }

 private:
  template <int kCount>
  void pass() {
    launch_fused<kCount>(now_, next_);
    std::swap(now_.field, next_);
  }

  Grid<T> now_;
  DeviceArray<T> spare_;
  T* next_;
};

template <class T>
struct Version {
  const char* name;
  std::unique_ptr<Sweeper<T>> (*start)(const Grid<T>&);
};

template <class Kind, class T>
std::unique_ptr<Sweeper<T>> start(const Grid<T>& grid) {
  return std::unique_ptr<Sweeper<T>>(new Kind(grid));
}

template <class T>
std::vector<Version<T>> all_versions() {
  return {{"global", start<InPlace<T, sweep_global<T>>>},
          {"global-prefer-l1", start<InPlace<T, sweep_global<T>, cudaFuncCachePreferL1>>},
          {"shared-beside", start<InPlace<T, sweep_shared<T, kBeside>>>},
          {"shared-columns", start<InPlace<T, sweep_shared<T, kByColumns>>>},
          {"shared-rows", start<InPlace<T, sweep_shared<T, kByRows>>>},
          {"shared-up-down", start<InPlace<T, sweep_shared<T, kUpAndDownOnly>>>},
          {"read-only", start<InPlace<T, sweep_read_only<T>>>},
          {"texture", start<ThroughTexture<T>>},
          {"surface", start<OnSurface<T>>},
          {"colours-apart", start<ColoursApart<T>>},
          {"one-pass", start<Fused<T, 1>>},
          {"several-sweeps", start<Fused<T, kMostSweeps<T>>>}};
}
