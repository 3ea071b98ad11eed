// A Poisson equation whose solution is known, and the CPU's answers to it.
//
// On the unit square, -(u_xx + u_yy) = 5 pi^2 sin(pi x) sin(2 pi y) with u = x y on the border is solved by
// u = sin(pi x) sin(2 pi y) + x y.
#pragma once

#include <cmath>
#include <vector>

#include "../common/host.h"
#include "grid.cuh"

template <class T>
class Problem {
 public:
  explicit Problem(int size) : size_(size), pitch_(pitch_for(size)), spacing_(1.0 / (size + 1)) {
    for (int i = 0; i <= size + 1; ++i) {
      wave_x_.push_back(std::sin(M_PI * i * spacing_));
      wave_y_.push_back(std::sin(2 * M_PI * i * spacing_));
    }
    source_ = sample([&](int x, int y) { return 5 * std::pow(M_PI * spacing_, 2) * wave_x_[x] * wave_y_[y]; });
  }

  const std::vector<T>& source() const { return source_; }

  /// The border's values around a rough first guess, in which a wrong neighbour shows at once.
  std::vector<T> first_field() const {
    return sample([&](int x, int y) {
      const bool border = x == 0 || y == 0 || x > size_ || y > size_;
      return border ? exact(x, y) : random_bits(size_t(y) * pitch_ + x) % 1024 / 1024.0;
    });
  }

  /// With the omega that converges fastest on a square.
  Grid<T> grid(T* field, const T* source) const {
    return {field, source, size_, pitch_, T(2 / (1 + std::sin(M_PI * spacing_)))};
  }

  std::vector<T> sweep_on_cpu(std::vector<T> field, int sweeps) const {
    const Grid<T> g = grid(field.data(), source_.data());
    for (int half = 0; half < 2 * sweeps; ++half) {
      in_parallel(size_, 256, [&](int begin, int end) {
        for (int y = begin + 1; y <= end; ++y) {
          for (int x = 1 + (1 + y + half) % 2; x <= size_; x += 2) {
            T* const p = g.field + g.at(x, y);
            *p = g.relax(*p, p[-1], p[1], p[-pitch_], p[pitch_], g.source[g.at(x, y)]);
          }
        }
      });
    }
    return field;
  }

  /// The largest distance from the analytic solution; NaN if any value is.
  double error_of(const std::vector<T>& field) const {
    double largest = 0;
    for (int y = 1; y <= size_; ++y) {
      for (int x = 1; x <= size_; ++x) {
        const double error = std::fabs(field[size_t(y) * pitch_ + x] - exact(x, y));
        if (std::isnan(error)) return error;
        largest = std::max(largest, error);
      }
    }
    return largest;
  }

  /// What the maximum principle allows: an eighth of the truncation error and the residual together.
  double error_bound(double residual) const {
    const double square = spacing_ * spacing_, truncation = square * 17 * std::pow(M_PI, 4) / 12;
    return (truncation + 4 * residual / square) / 8;
  }

 private:
  double exact(int x, int y) const { return wave_x_[x] * wave_y_[y] + x * spacing_ * y * spacing_; }

  template <class Function>
  std::vector<T> sample(Function value_at) const {
    std::vector<T> values(size_t(pitch_) * (size_ + 2));
    in_parallel(size_ + 2, 256, [&](int begin, int end) {
      for (int y = begin; y < end; ++y) {
        for (int x = 0; x <= size_ + 1; ++x) values[size_t(y) * pitch_ + x] = value_at(x, y);
      }
    });
    return values;
  }

  int size_, pitch_;
  double spacing_;
  std::vector<double> wave_x_, wave_y_;
  std::vector<T> source_;
};
