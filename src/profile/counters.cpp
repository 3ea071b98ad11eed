#include "profile/counters.h"

#include "profile/fields.h"

namespace warpwhy::profile {

Counters& Counters::operator+=(const Counters& other) {
  describe(Type<Counters>{}, [&](Key /*key*/, uint64_t Counters::*counter) { this->*counter += other.*counter; });
  return *this;
}

void Counters::add(const Counters& other, uint64_t times) {
  describe(Type<Counters>{},
           [&](Key /*key*/, uint64_t Counters::*counter) { this->*counter += other.*counter * times; });
}

}  // namespace warpwhy::profile
