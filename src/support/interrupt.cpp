#include "support/interrupt.h"

#include <atomic>
#include <csignal>
#include <initializer_list>

namespace warpwhy {
namespace {

std::atomic<int> caught_signal = 0;

void note_signal(int signal) {
  int none = 0;
  caught_signal.compare_exchange_strong(none, signal);
}

void disregard_signal(int /*signal*/) {}

/// A handler, unlike SIG_IGN, is not inherited by children. What our parent ignores (nohup) stays ignored.
void handle_unless_ignored(int signal, void (*handler)(int)) {
  struct sigaction action {};
  ::sigaction(signal, nullptr, &action);
  if (action.sa_handler == SIG_IGN) return;
  action = {};
  action.sa_handler = handler;
  ::sigaction(signal, &action, nullptr);
}

}  // namespace

void catch_interrupts() {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) handle_unless_ignored(signal, note_signal);
  handle_unless_ignored(SIGPIPE, disregard_signal);
  ::signal(SIGCHLD, SIG_DFL);  // If our parent ignores it, children would vanish without a status.
}

void survive_file_size_limit() { handle_unless_ignored(SIGXFSZ, disregard_signal); }

int pending_interrupt() { return caught_signal; }

}  // namespace warpwhy
