#include "workflow/run/generated_sources.h"

#include <algorithm>
#include <map>
#include <set>

#include "record/fields.h"
#include "record/run_settings.h"
#include "source/quoted_lines.h"
#include "source/saved_text.h"
#include "workflow/compile/cache.h"

namespace warpwhy::workflow {
namespace {

namespace fs = std::filesystem;

constexpr const char* kFolderName = "generated";

fs::path generated_folder() {
  return cache_folder().empty() ? fs::path() : fs::absolute(cache_folder() / kFolderName).lexically_normal();
}

/// The files that called CUDA, and the CUDA sources beside them, which they may have read.
std::vector<source::NamedText> read_possible_origins(const record::Profile& profile) {
  std::set<std::string> files;
  std::set<fs::path> folders;
  for (const record::HostSite& site : profile.host_sites) {
    for (const record::SourceLine& line : site.lines) {
      if (files.insert(line.file).second) folders.insert(fs::path(line.file).parent_path());
    }
  }
  for (const fs::path& folder : folders) {
    std::error_code ignored;
    for (const fs::path& file : fs::directory_iterator(folder, ignored)) {
      if (file.extension() == ".cu" || file.extension() == ".cuh") files.insert(file);
    }
  }
  std::vector<source::NamedText> origins;
  origins.reserve(files.size());
  for (const std::string& file : files) origins.push_back({file, source::read_source_file(file)});
  return origins;
}

class LineTracer {
 public:
  explicit LineTracer(const record::Profile& profile) : profile_(profile) {}

  void trace(record::SourceLine& source) {
    if (root_.empty() || !source.file.starts_with(root_)) return;
    const auto [known, is_new] = traced_.try_emplace({source.file, source.line});
    if (is_new) known->second = origin_of(source.file, source.line);
    const record::SourceLine& origin = known->second;
    source = {origin.file, origin.line, source.column > 0 && origin.column > 0 ? source.column + origin.column - 1 : 0};
  }

 private:
  struct Generated {
    std::string text;
    std::optional<std::string> original;  ///< The user's file, if the text is all of one.
  };

  const Generated& read_generated(const std::string& file) {
    const auto [known, is_new] = generated_.try_emplace(file);
    if (!is_new) return known->second;
    known->second.text = source::read_source_file(file);
    const std::string path = source::read_source_file(fs::path(file).replace_filename(record::kOriginalPathFile));
    if (source::read_source_file(path) == known->second.text) known->second.original = path;
    return known->second;
  }

  /// Its column is where the generated line's first would lie, or 0 if the two lines differ.
  record::SourceLine origin_of(const std::string& file, int line) {
    const auto& [text, original] = read_generated(file);
    if (original) return {*original, line, 1};
    if (origins_.empty()) origins_ = read_possible_origins(profile_);
    if (const auto quoted = source::find_quoted_line(text, line, origins_)) return *quoted;
    // CuPy and PyCUDA write their own kernels in the same way, and a library's kernel is reported at the host's call.
    const bool is_librarys =
        text.find("#include <cupy/") != std::string::npos || text.find("#include <pycuda-") != std::string::npos;
    return is_librarys ? record::SourceLine() : record::SourceLine{file, line, 1};
  }

  const record::Profile& profile_;
  std::string root_ = generated_folder();
  std::map<std::string, Generated> generated_;
  std::vector<source::NamedText> origins_;
  std::map<std::pair<std::string, int>, record::SourceLine> traced_;
};

}  // namespace

fs::path prune_generated_folder() {
  std::error_code ignored;
  return fs::exists(generated_folder(), ignored) ? folder_in_cache(kFolderName) : generated_folder();
}

void trace_generated_lines(record::Profile& profile) {
  LineTracer tracer(profile);
  for (record::Kernel& kernel : profile.kernels) {
    for (int& number : kernel.lines_with_code) {
      record::SourceLine source{kernel.source.file, number};
      tracer.trace(source);
      number = source.line;
    }
    std::ranges::sort(kernel.lines_with_code);
  }
  record::for_each_of_type<record::SourceLine>(profile, [&](record::SourceLine& source) { tracer.trace(source); });
}

}  // namespace warpwhy::workflow
