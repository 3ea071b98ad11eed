#include "support/process.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <thread>

#include "support/descriptor.h"
#include "support/environment.h"
#include "support/error.h"
#include "support/files.h"
#include "support/interrupt.h"
#include "support/process_tree.h"

namespace warpwhy {
namespace {

std::string locate_program(const std::string& name) {
  if (name.find('/') != std::string::npos) return std::filesystem::absolute(name);
  const std::optional<std::filesystem::path> found = find_on_path(name);
  if (!found) fail("cannot start {}: it is not in any folder of $PATH", name);
  return std::filesystem::absolute(*found);
}

std::vector<std::string> changed_environment(const Command& command) {
  std::vector<std::string> entries;
  for (char** inherited = environ; *inherited != nullptr; ++inherited) {
    const std::string entry = *inherited;
    if (!command.environment.contains(entry.substr(0, entry.find('=')))) entries.push_back(entry);
  }
  for (const auto& [name, value] : command.environment) {
    if (value) entries.push_back(name + "=" + *value);
  }
  return entries;
}

std::vector<char*> null_terminated(std::vector<std::string>& strings) {
  std::vector<char*> pointers(strings.size() + 1, nullptr);
  std::transform(strings.begin(), strings.end(), pointers.begin(), [](std::string& text) { return text.data(); });
  return pointers;
}

/// Runs between fork and exec, so it may not allocate.
bool prepare_child(const Command& command) {
  const auto redirect = [](int from, int to) { return from < 0 || ::dup2(from, to) >= 0; };
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  return redirect(command.input, STDIN_FILENO) && redirect(command.output, STDOUT_FILENO) &&
         redirect(command.errors, STDERR_FILENO) && (command.folder.empty() || ::chdir(command.folder.c_str()) == 0);
}

/// A file in memory. Unlike a pipe it never fills, so nobody need read while the child writes.
Descriptor capture_file() {
  Descriptor file(::memfd_create("warpwhy", MFD_CLOEXEC));
  if (!file) fail("cannot hold a program's output: {}", system_message(errno));
  return file;
}

std::string captured_text(const Descriptor& file) {
  ::lseek(file.get(), 0, SEEK_SET);
  return read_all(file.get(), "a program's output");
}

}  // namespace

Process::Process(const Command& command) {
  const std::string& name = command.arguments.at(0);
  const std::string program = locate_program(name);
  std::vector<std::string> arguments = command.arguments;
  std::vector<std::string> environment = changed_environment(command);
  const std::vector<char*> argv = null_terminated(arguments);
  const std::vector<char*> envp = null_terminated(environment);

  // A failed exec sends its errno through this pipe; one that succeeds closes it.
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) fail("cannot start {}: {}", name, system_message(errno));
  const Descriptor reader(ends[0]);
  Descriptor writer(ends[1]);

  id_ = ::fork();
  if (id_ < 0) fail("cannot start {}: {}", name, system_message(errno));
  if (id_ == 0) {
    if (prepare_child(command)) ::execve(program.c_str(), argv.data(), envp.data());
    const int cause = errno;
    ::_exit(::write(writer.get(), &cause, sizeof cause) < 0 ? 126 : 127);
  }
  writer = Descriptor();
  int cause = 0;
  if (TEMP_FAILURE_RETRY(::read(reader.get(), &cause, sizeof cause)) > 0) {
    reap(0);
    fail("cannot start {}: {}", name, system_message(cause));
  }
}

Process::~Process() { terminate(SIGKILL); }

void Process::reap(int wait_flags) {
  if (status_) return;
  int raw = 0;
  const auto ended = TEMP_FAILURE_RETRY(::waitpid(id_, &raw, wait_flags));
  if (ended == 0) return;
  if (ended < 0) {
    status_ = {127, 0};  // Someone else took its status, so success cannot be claimed.
  } else {
    status_ = WIFSIGNALED(raw) ? ExitStatus{128 + WTERMSIG(raw), WTERMSIG(raw)} : ExitStatus{WEXITSTATUS(raw), 0};
  }
}

std::optional<ExitStatus> Process::wait_for(std::chrono::milliseconds limit) {
  using Clock = std::chrono::steady_clock;
  const Clock::time_point deadline = Clock::now() + limit;
  constexpr std::chrono::microseconds kLongestPause(10000);
  std::chrono::microseconds pause(250);
  for (reap(WNOHANG); !status_ && Clock::now() < deadline; reap(WNOHANG)) {
    std::this_thread::sleep_for(pause);
    pause = std::min(2 * pause, kLongestPause);
  }
  return status_;
}

ExitStatus Process::terminate(int signal, std::chrono::milliseconds grace) {
  if (status_) return *status_;
  ProcessTree tree(id_);
  tree.send(signal);
  wait_for(grace);
  tree.kill();
  if (!status_) ::kill(id_, SIGKILL);  // The tree is empty where /proc is missing.
  reap(0);
  return *status_;
}

CapturedRun run_captured(Command command, OnInterrupt on_interrupt) {
  const Descriptor nothing = capture_file();
  const Descriptor output = capture_file();
  const Descriptor errors = capture_file();
  if (command.input < 0) command.input = nothing.get();
  command.output = output.get();
  command.errors = errors.get();

  Process process(command);
  for (;;) {
    const std::optional<ExitStatus> status = process.wait_for(std::chrono::milliseconds(50));
    if (on_interrupt == OnInterrupt::kThrow && pending_interrupt() != 0) {
      process.terminate(SIGTERM);
      throw Interrupted();
    }
    if (status) return {*status, captured_text(output), captured_text(errors)};
  }
}

}  // namespace warpwhy
