// The bitwise operations, which serve registers and predicates alike.
#pragma once

namespace warpwhy::sim::arithmetic {

template <class Bits>
Bits bitwise_and(Bits a, Bits b) {
  return a & b;
}

template <class Bits>
Bits bitwise_or(Bits a, Bits b) {
  return a | b;
}

template <class Bits>
Bits bitwise_xor(Bits a, Bits b) {
  return a ^ b;
}

template <class Bits>
Bits bitwise_not(Bits a) {
  return ~a;
}

}  // namespace warpwhy::sim::arithmetic
