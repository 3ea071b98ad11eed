#include "cli/run/host_lines.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>
#include <span>
#include <string>
#include <utility>

#include "profile/source_files.h"
#include "support/environment.h"
#include "support/process.h"
#include "support/text.h"

namespace warpwhy::cli {
namespace {

/// One level of a call stack. An address has several where functions were inlined, innermost first.
struct CallLevel {
  std::string function;  ///< Demangled.
  profile::SourceLine source;
};

using CallLevels = std::map<profile::HostFrame, std::vector<CallLevel>>;

constexpr size_t kAddressesPerCommand = 4096;

bool is_system_library(std::string_view object) {
  return object.starts_with("/lib/") || object.starts_with("/lib64/") || object.starts_with("/usr/lib/") ||
         object.starts_with("/usr/lib64/");
}

/// From "FILE:LINE", which " (discriminator N)" may follow. The line is 0 where it is unknown.
profile::SourceLine parse_position(std::string_view text) {
  const size_t colon = text.rfind(':');
  if (colon == std::string_view::npos) return {};
  const std::string_view number = text.substr(colon + 1);
  return {std::filesystem::path(text.substr(0, colon)).lexically_normal(),
          parse_number<int>(number.substr(0, number.find(' '))).value_or(0)};
}

/// addr2line prints each address, and then two lines for each level: its function and its position.
void look_up(const std::string& object, std::span<const uint64_t> offsets, CallLevels& levels) {
  Command command{.arguments = {"addr2line", "--addresses", "--inlines", "--functions", "--demangle", "-e", object}};
  for (const uint64_t offset : offsets) command.arguments.push_back(fmt::format("{:#x}", offset));
  const std::string output = run_captured(command, OnInterrupt::kFinish).output;
  const std::vector<std::string_view> lines = split_lines(output);

  size_t at = 0;
  for (const uint64_t offset : offsets) {
    for (++at; at + 1 < lines.size() && !lines[at].starts_with("0x"); at += 2) {
      levels[{object, offset}].push_back({std::string(lines[at]), parse_position(lines[at + 1])});
    }
  }
}

CallLevels look_up_all(const std::vector<profile::HostSite>& sites) {
  std::map<std::string, std::set<uint64_t>> wanted;
  for (const profile::HostSite& site : sites) {
    for (const profile::HostFrame& frame : site.frames) {
      if (!is_system_library(frame.object)) wanted[frame.object].insert(frame.offset);
    }
  }
  CallLevels levels;
  for (const auto& [object, offset_set] : wanted) {
    const std::vector<uint64_t> offsets(offset_set.begin(), offset_set.end());
    for (size_t first = 0; first < offsets.size(); first += kAddressesPerCommand) {
      look_up(object, std::span(offsets).subspan(first, std::min(kAddressesPerCommand, offsets.size() - first)),
              levels);
    }
  }
  return levels;
}

/// "scale" from "void ns::scale<float>(float*)".
std::string bare_name(std::string function) {
  constexpr std::string_view kAnonymous = "(anonymous namespace)";
  for (size_t at = 0; (at = function.find(kAnonymous)) != std::string::npos;) function.erase(at, kAnonymous.size());
  function.resize(std::min(function.size(), function.find_first_of("<(")));
  return function.substr(function.find_last_of(": ") + 1);
}

bool is_stub(const CallLevel& level) {
  return level.function.find("__device_stub_") != std::string::npos || level.source.file.ends_with(".stub.c");
}

/// nvcc turns a kernel into a host function of the same name, at the kernel's own line, which calls a stub that is
/// named after the mangled kernel. That wrapper is not where the user wrote the launch. It may have been inlined, or
/// have left no frame at all, so it is known by its name.
bool is_kernel_wrapper(const CallLevel& level, const std::vector<CallLevel>& frame, const std::string& stubs) {
  if (stubs.empty()) return false;
  // addr2line gives an inlined function that has no mangled name (static, extern "C") the name of the one around it.
  const bool nameless = &level == &frame.front() && frame.size() > 1 && level.function == frame.back().function;
  const std::string name = bare_name(level.function);
  return nameless || stubs.find(fmt::format("{}{}", name.size(), name)) != std::string::npos;
}

std::vector<profile::SourceLine> user_lines(const profile::HostSite& site, CallLevels& levels) {
  std::vector<profile::SourceLine> lines;
  std::string stubs;  // The names of those directly inside the current level.
  for (const profile::HostFrame& address : site.frames) {
    const std::vector<CallLevel>& frame = levels[address];
    for (const CallLevel& level : frame) {
      if (is_stub(level)) {
        stubs += level.function.substr(0, level.function.find('('));
        continue;
      }
      const bool generated = is_kernel_wrapper(level, frame, std::exchange(stubs, {}));
      if (!generated && level.source.line > 0 && !profile::is_toolkit_file(level.source.file)) {
        lines.push_back(level.source);
      }
    }
  }
  return lines;
}

}  // namespace

void resolve_host_lines(std::vector<profile::HostSite>& sites, const Listener& listener) {
  if (sites.empty()) return;
  if (!find_on_path("addr2line")) {
    listener.notice("warpwhy: addr2line is not in $PATH, so the report lacks host lines. Install binutils.");
    return;
  }
  CallLevels levels = look_up_all(sites);
  for (profile::HostSite& site : sites) site.lines = user_lines(site, levels);
}

}  // namespace warpwhy::cli
