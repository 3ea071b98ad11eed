#include <cstring>
#include <fstream>

#include "record/activity/trace_file.h"
#include "record/journal_format.h"

namespace warpwhy::record::activity {
namespace {

using record::Decoder;

template <class Record>
Record plain_record(std::string_view bytes) {
  Record record;
  Decoder::check(bytes.size() == sizeof record);
  std::memcpy(&record, bytes.data(), sizeof record);
  return record;
}

std::vector<GraphKernel> graph_kernels(std::string_view bytes) {
  std::vector<GraphKernel> kernels;
  for (size_t at = 0; at < bytes.size(); at += sizeof(GraphKernel))
    kernels.push_back(plain_record<GraphKernel>(bytes.substr(at, sizeof(GraphKernel))));
  return kernels;
}

void add_record(Trace& trace, RecordKind kind, std::string_view bytes) {
  Decoder decoder(bytes);
  switch (kind) {
    case RecordKind::kCall: trace.calls.push_back(plain_record<CallRecord>(bytes)); break;
    case RecordKind::kKernel: trace.kernels.push_back(plain_record<KernelRecord>(bytes)); break;
    case RecordKind::kTransfer: trace.transfers.push_back(plain_record<TransferRecord>(bytes)); break;
    case RecordKind::kOverhead: trace.overheads.push_back(plain_record<OverheadRecord>(bytes)); break;
    case RecordKind::kPause: trace.pauses.push_back(plain_record<PauseRecord>(bytes)); break;
    case RecordKind::kSpan: trace.spans.push_back(plain_record<SpanRecord>(bytes)); break;
    case RecordKind::kMarker: trace.markers.push_back(plain_record<MarkerRecord>(bytes)); break;
    case RecordKind::kEnd: trace.end = plain_record<EndRecord>(bytes); break;
    case RecordKind::kGraph: trace.graphs.push_back(graph_kernels(bytes)); break;
    case RecordKind::kText: trace.texts.emplace_back(bytes); break;
    case RecordKind::kSite: trace.sites.push_back({decoder.take<std::vector<record::HostFrame>>()}); break;
    case RecordKind::kDescription: trace.descriptions.push_back(decoder.take<record::Kernel>()); break;
    case RecordKind::kReplay:
      trace.replays.push_back({decoder.take<uint64_t>(), decoder.take<record::Execution>()});
      break;
    case RecordKind::kRemark: trace.remarks.push_back(decoder.take<record::Remark>()); break;
    case RecordKind::kResult: trace.results.push_back(decoder.take<record::Result>()); break;
    default: Decoder::check(false);
  }
}

}  // namespace

const std::string& Trace::text(uint32_t number) const {
  Decoder::check(number > 0 && number <= texts.size());
  return texts[number - 1];
}

Trace read_trace(const std::filesystem::path& file) {
  std::ifstream stream(file, std::ios::binary);
  if (!stream) fail("cannot read {}", file.string());
  const uintmax_t file_bytes = std::filesystem::file_size(file);
  Trace trace;
  std::string bytes(kTraceMagic.size(), '\0');
  if (!stream.read(bytes.data(), std::ssize(bytes))) return trace;
  Decoder::check(bytes == kTraceMagic);
  for (RecordHeader header;
       stream.read(reinterpret_cast<char*>(&header), sizeof header) && header.bytes < file_bytes;) {
    bytes.resize(header.bytes);
    if (!stream.read(bytes.data(), std::ssize(bytes))) break;
    add_record(trace, header.kind, bytes);
  }
  return trace;
}

}  // namespace warpwhy::record::activity
