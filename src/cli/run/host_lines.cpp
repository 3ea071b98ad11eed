#include "cli/run/host_lines.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>
#include <span>
#include <string>

#include "profile/source_files.h"
#include "support/environment.h"
#include "support/process.h"
#include "support/text.h"

namespace warpwhy::cli {
namespace {

/// An address has several lines where functions were inlined, innermost first.
using FrameLines = std::map<profile::HostFrame, std::vector<profile::SourceLine>>;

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

/// addr2line prints each address, and then its positions. Only those in the user's own files are kept.
void look_up(const std::string& object, std::span<const uint64_t> offsets, FrameLines& found) {
  Command command{.arguments = {"addr2line", "--addresses", "--inlines", "-e", object}};
  for (const uint64_t offset : offsets) command.arguments.push_back(fmt::format("{:#x}", offset));
  const std::string output = run_captured(command, OnInterrupt::kFinish).output;
  const std::vector<std::string_view> lines = split_lines(output);

  size_t at = 0;
  for (const uint64_t offset : offsets) {
    for (++at; at < lines.size() && !lines[at].starts_with("0x"); ++at) {
      const profile::SourceLine source = parse_position(lines[at]);
      if (source.line > 0 && !profile::is_toolkit_file(source.file)) found[{object, offset}].push_back(source);
    }
  }
}

FrameLines look_up_all(const std::vector<profile::HostSite>& sites) {
  std::map<std::string, std::set<uint64_t>> wanted;
  for (const profile::HostSite& site : sites) {
    for (const profile::HostFrame& frame : site.frames) {
      if (!is_system_library(frame.object)) wanted[frame.object].insert(frame.offset);
    }
  }
  FrameLines found;
  for (const auto& [object, offset_set] : wanted) {
    const std::vector<uint64_t> offsets(offset_set.begin(), offset_set.end());
    for (size_t first = 0; first < offsets.size(); first += kAddressesPerCommand) {
      look_up(object, std::span(offsets).subspan(first, std::min(kAddressesPerCommand, offsets.size() - first)), found);
    }
  }
  return found;
}

}  // namespace

void resolve_host_lines(std::vector<profile::HostSite>& sites, const Listener& listener) {
  if (sites.empty()) return;
  if (!find_on_path("addr2line")) {
    listener.notice("warpwhy: addr2line is not in $PATH, so the report lacks host lines. Install binutils.");
    return;
  }
  FrameLines found = look_up_all(sites);
  for (profile::HostSite& site : sites) {
    for (const profile::HostFrame& frame : site.frames) {
      site.lines.insert(site.lines.end(), found[frame].begin(), found[frame].end());
    }
  }
}

}  // namespace warpwhy::cli
