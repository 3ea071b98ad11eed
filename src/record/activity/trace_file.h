// A process's trace, as the tracer writes it and as warpwhy reads it.
#pragma once

#include <deque>
#include <filesystem>
#include <mutex>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "record/activity/records.h"
#include "record/profile.h"
#include "support/guest_file.h"

namespace warpwhy::record::activity {

/// Gathers records in memory, as a system call for each would slow launches. Safe for several threads.
class TraceWriter {
 public:
  /// This process's file in `folder` is created by the first flush.
  explicit TraceWriter(std::filesystem::path folder) : folder_(std::move(folder)), pending_(kTraceMagic) {}

  template <class Record>
  void add(const Record& record) {
    const std::lock_guard lock(mutex_);
    append(Record::kKind, {reinterpret_cast<const char*>(&record), sizeof record});
  }

  /// These return the number by which other records name it.
  uint32_t add_text(std::string_view text);
  uint32_t add_site(const std::vector<record::HostFrame>& frames);
  uint32_t add_description(const record::Kernel& kernel);
  uint32_t add_replay(uint64_t sampled_blocks, const record::Execution& execution);
  uint32_t add_graph(const std::vector<GraphKernel>& kernels);
  void add_remark(const record::Remark& remark);
  void add_result(const record::Result& result);

  /// Throws Error if the file cannot be written.
  void flush();

 private:
  void append(RecordKind kind, std::string_view bytes);
  uint32_t add_once(RecordKind kind, std::string bytes);

  std::filesystem::path folder_;
  std::mutex file_mutex_;
  GuestFile file_;

  std::mutex mutex_;  ///< For all below.
  std::string pending_;
  std::unordered_map<RecordKind, std::unordered_map<std::string, uint32_t>> numbers_;
};

struct Replay {
  uint64_t sampled_blocks = 0;
  record::Execution execution;
};

/// The long lists are deques, which grow without holding two copies.
struct Trace {
  std::deque<CallRecord> calls;
  std::deque<KernelRecord> kernels;
  std::deque<TransferRecord> transfers;
  std::vector<OverheadRecord> overheads;
  std::vector<PauseRecord> pauses;
  std::vector<SpanRecord> spans;
  std::vector<MarkerRecord> markers;
  std::optional<EndRecord> end;
  std::vector<std::string> texts;
  std::vector<record::HostSite> sites;
  std::vector<record::Kernel> descriptions;
  std::vector<Replay> replays;
  std::vector<std::vector<GraphKernel>> graphs;
  std::vector<record::Remark> remarks;
  std::vector<record::Result> results;

  /// Throws Error for a number that names none.
  const std::string& text(uint32_t number) const;
};

/// A last record that a crash has torn is left out. Throws Error for any other damage.
Trace read_trace(const std::filesystem::path& file);

}  // namespace warpwhy::record::activity
