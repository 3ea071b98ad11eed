#pragma once

#include "support/error.h"

namespace warpwhy::sim {

/// A kernel called an address that is none of its functions'. On a real GPU's memory that is no fault of the program.
class StrayCall : public Error {
 public:
  using Error::Error;
};

}  // namespace warpwhy::sim
