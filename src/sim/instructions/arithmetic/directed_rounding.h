// Runs one op under a rounding mode other than the default.
#pragma once

#include <array>
#include <cfenv>

#include "sim/instructions/arithmetic/modifiers.h"

namespace warpwhy::sim::arithmetic {

/// The compiler cannot move the arithmetic out from between the two calls, because it loads its sources after the
/// first and stores its result before the second.
template <auto Function, bool Vectorised>
struct UnderRounding {
  template <class Isa>
  static void run(const Step& step) {
    static constexpr std::array kHostModes = {FE_TONEAREST, FE_TOWARDZERO, FE_DOWNWARD, FE_UPWARD};
    std::fesetround(kHostModes[step.op->flags]);
    Lanewise<Function, Vectorised>::template run<Isa>(step);
    std::fesetround(FE_TONEAREST);
  }
};

/// Emits an op with handlers of its own, and the operand forms of a scalar function.
template <class Result, class... Sources>
void emit_handlers(Decoder& decoder, Handlers handlers, Result (*function)(Sources...),
                   const std::array<Value, 1 + sizeof...(Sources)>& values, uint32_t flags,
                   Operation operation = Operation::kNone) {
  const Typed destination{values[0], form_of<Result>()};
  size_t next = 1;
  const std::array<Typed, sizeof...(Sources)> sources{Typed{values[next++], form_of<Sources>()}...};
  decoder.emit_op({.handlers = handlers,
                   .destinations = {&destination, 1},
                   .sources = sources,
                   .flags = flags,
                   .pure = true,
                   .primitive = primitive_of(operation, function)});
}

/// As Decoder::emit, for a function that rounds once. `FastWhenDirected` vectorises the other modes too.
template <auto Function, Operation Named = Operation::kNone, bool FastWhenDirected = false, class... Values>
void emit_rounded(Decoder& decoder, Rounding rounding, Values... values) {
  if (rounding == Rounding::kNearestEven) return decoder.emit<Function, Named>({values...});
  const auto flags = static_cast<uint32_t>(rounding);
  if constexpr (FastWhenDirected) {
    emit_handlers(decoder, vector_handlers<UnderRounding<Function, true>>(), Function, {values...}, flags, Named);
  } else {
    emit_handlers(decoder, scalar_handlers<UnderRounding<Function, false>>(), Function, {values...}, flags, Named);
  }
}

}  // namespace warpwhy::sim::arithmetic
