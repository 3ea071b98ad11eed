// Ctrl-C and its kin as a flag, so that work can be wound up: children ended, results saved, folders removed.
#pragma once

#include <exception>

namespace warpwhy {

/// Unwinds work that a signal has cut short.
class Interrupted : public std::exception {
 public:
  const char* what() const noexcept override { return "interrupted"; }
};

/// From now on SIGINT, SIGTERM and SIGHUP only set the flag, and a write to a closed pipe fails instead of killing.
/// For the warpwhy executable alone: a library in the user's program must leave its signals be.
void catch_interrupts();

/// From now on a write past `ulimit -f` fails instead of killing. Likewise for the executable alone.
void survive_file_size_limit();

/// The first signal that was caught, or 0.
int pending_interrupt();

}  // namespace warpwhy
