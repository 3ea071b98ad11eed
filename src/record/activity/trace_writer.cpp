#include <unistd.h>

#include "record/activity/trace_file.h"
#include "record/journal_format.h"
#include "support/files.h"

namespace warpwhy::record::activity {
namespace {

template <class... Values>
std::string encoded(const Values&... values) {
  std::string bytes;
  (record::encode(bytes, values), ...);
  return bytes;
}

}  // namespace

void TraceWriter::append(RecordKind kind, std::string_view bytes) {
  const RecordHeader header{kind, static_cast<uint32_t>(bytes.size())};
  pending_.append(reinterpret_cast<const char*>(&header), sizeof header).append(bytes);
}

uint32_t TraceWriter::add_once(RecordKind kind, std::string bytes) {
  const std::lock_guard lock(mutex_);
  std::unordered_map<std::string, uint32_t>& numbers = numbers_[kind];
  const auto [entry, is_new] = numbers.try_emplace(std::move(bytes), numbers.size() + 1);
  if (is_new) append(kind, entry->first);
  return entry->second;
}

uint32_t TraceWriter::add_text(std::string_view text) { return add_once(RecordKind::kText, std::string(text)); }

uint32_t TraceWriter::add_site(const std::vector<record::HostFrame>& frames) {
  return add_once(RecordKind::kSite, encoded(frames));
}

uint32_t TraceWriter::add_description(const record::Kernel& kernel) {
  return add_once(RecordKind::kDescription, encoded(kernel));
}

uint32_t TraceWriter::add_replay(uint64_t sampled_blocks, const record::Execution& execution) {
  return add_once(RecordKind::kReplay, encoded(sampled_blocks, execution));
}

uint32_t TraceWriter::add_graph(const std::vector<GraphKernel>& kernels) {
  return add_once(RecordKind::kGraph,
                  {reinterpret_cast<const char*>(kernels.data()), kernels.size() * sizeof(GraphKernel)});
}

void TraceWriter::add_remark(const record::Remark& remark) { add_once(RecordKind::kRemark, encoded(remark)); }

void TraceWriter::add_result(const record::Result& result) {
  const std::lock_guard lock(mutex_);
  append(RecordKind::kResult, encoded(result));
}

void TraceWriter::flush() {
  const std::lock_guard file_lock(file_mutex_);
  std::string bytes;
  {
    const std::lock_guard lock(mutex_);
    bytes.swap(pending_);
  }
  int error = file_.exists() ? 0 : file_.create(folder_ / fmt::format("{}-", ::getpid()), kTraceExtension);
  if (error == 0) error = file_.append(bytes);
  if (error != 0) fail("cannot record the run in {}: {}", folder_.string(), system_message(error));
}

}  // namespace warpwhy::record::activity
