// The host's instructions for each Primitive, as far as AVX2 and AVX-512 have the same.
#pragma once

#include <functional>

#include "sim/jit/run.h"

#ifdef WARPWHY_AVX2
namespace warpwhy::sim::jit {

[[noreturn]] void no_translation();

class OpTranslator {
 public:
  OpTranslator(const ListedOp& listed, RegisterCache& registers, Xbyak::CodeGenerator& code);
  OpTranslator(const OpTranslator&) = delete;
  OpTranslator& operator=(const OpTranslator&) = delete;
  virtual ~OpTranslator() = default;

  void translate();

 protected:
  virtual void extract_upper(const Xbyak::Xmm& half, const Vector& whole) = 0;
  virtual void insert_upper(const Vector& whole, const Xbyak::Xmm& half) = 0;
  /// Keeps the low word of each lane.
  virtual void truncate(const Xbyak::Xmm& half, const Vector& wide) = 0;
  virtual void unsigned_to_float(const Vector& result, const Vector& a) = 0;
  virtual void multiply_wide(const Vector& result, const Vector& a, const Vector& b) = 0;
  /// The even lanes of `result` get the odd ones of `from`.
  virtual void move_odd_to_even(const Vector& result, const Vector& from) = 0;
  /// Where the double in `value` is a NaN, `result` becomes that NaN, made quiet.
  virtual void pass_on_nans(const Vector& result, const Vector& value) = 0;
  virtual void bitwise(Operation operation, const Vector& result, const Vector& a, const Vector& b) = 0;
  virtual void select(const Vector& result) = 0;
  virtual void set_predicate() = 0;
  /// Where this part's lanes lie in a Row.
  virtual Xbyak::RegExp in_row(const Xbyak::RegExp& row) const = 0;

  Part part_of(int index, int part) const { return {op_.slots[index], listed_.width_of(index), part}; }
  Vector source(int index) { return registers_.read(part_of(index, part_)); }
  Vector number(int index) { return registers_.read_number(part_of(index, part_)); }
  Xbyak::Xmm rounded(const Xbyak::Xmm& result) const;
  /// The host's code for the op's Relation of floats.
  uint8_t float_test() const;

  const ListedOp& listed_;
  const Op& op_;
  Primitive primitive_;
  bool is_wide_;
  RegisterCache& registers_;
  Xbyak::CodeGenerator& code_;
  int part_ = 0;

 private:
  using Narrow = std::function<void(const Xbyak::Xmm& half, const Vector& wide)>;

  Xbyak::Xmm half_of(int index);
  void extend(const Vector& result, int index, bool is_signed);
  Vector widened(int index);
  void from_two_parts(const Vector& result, const Narrow& narrow);
  void convert(const Vector& result);
  void fuse(const Vector& result, const Vector& a, const Vector& b, const Vector& c);
  void compute_single(const Vector& result);
  void compute_double(const Vector& result);
  void multiply(const Vector& result);
  void multiply_high(const Vector& result);
  void extreme(const Vector& result, const Vector& a, const Vector& b);
  void shift(const Vector& result, const Vector& a, const Vector& count);
  void add(const Vector& result, const Vector& a, const Vector& b);
  void subtract(const Vector& result, const Vector& a, const Vector& b);
  void take_word(const Vector& result);
  void read_index(const Vector& result);
  void compute_integer(const Vector& result);
};

}  // namespace warpwhy::sim::jit
#endif
