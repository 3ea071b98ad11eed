#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <map>

#include "profile/indices.h"
#include "profile/journal.h"
#include "profile/journal_format.h"
#include "support/descriptor.h"
#include "support/files.h"

namespace warpwhy::profile {
namespace {

/// What one process has recorded so far.
class ProcessJournal {
 public:
  void read_new_records(const std::filesystem::path& path) {
    const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
    if (!file || ::lseek(file.get(), offset_, SEEK_SET) < 0) {
      fail("cannot read {}: {}", path.string(), system_message(errno));
    }
    const std::string bytes = read_all(file.get(), path.string());
    std::string_view rest = bytes;
    const auto consume = [&](size_t count) {
      rest.remove_prefix(count);
      offset_ += static_cast<off_t>(count);
    };
    if (offset_ == 0) {
      if (rest.size() < kJournalMagic.size()) return;
      Decoder::check(rest.starts_with(kJournalMagic));
      consume(kJournalMagic.size());
    }
    while (rest.size() >= sizeof(RecordLength)) {
      RecordLength length = 0;
      std::memcpy(&length, rest.data(), sizeof length);
      if (rest.size() - sizeof length < length) return;  // Still being written, or torn by a crash.
      apply(Decoder(rest.substr(sizeof length, length)));
      consume(sizeof length + length);
    }
  }

  Progress progress() const {
    Progress progress = progress_;
    progress.launches_finished = profile_.launches.size();
    return progress;
  }

  /// With the launches in the host's order, which is not the order in which they finished.
  Profile take_profile() {
    std::stable_sort(launch_order_.begin(), launch_order_.end(),
                     [](const auto& a, const auto& b) { return a.first < b.first; });
    std::vector<Launch> launches;
    launches.reserve(launch_order_.size());
    for (const auto& entry : launch_order_) launches.push_back(profile_.launches[entry.second]);
    profile_.launches = std::move(launches);
    check_indices(profile_);
    return std::move(profile_);
  }

 private:
  void apply(Decoder record) {
    switch (static_cast<RecordType>(record.take<uint8_t>())) {
      case RecordType::kHostSite: profile_.host_sites.push_back({record.take<std::vector<HostFrame>>()}); break;
      case RecordType::kKernel: profile_.kernels.push_back(record.take<Kernel>()); break;
      case RecordType::kExecution: profile_.executions.push_back(record.take<Execution>()); break;
      case RecordType::kLaunch:
        launch_order_.emplace_back(record.take<uint64_t>(), profile_.launches.size());
        profile_.launches.push_back(record.take<Launch>());
        progress_ = {};
        break;
      case RecordType::kApiError: profile_.api_errors.push_back(record.take<ApiError>()); break;
      case RecordType::kApiErrorAgain: {
        ApiError& error = take_api_error(record);
        error.count += record.take<uint64_t>();
        break;
      }
      case RecordType::kApiErrorNoticed: take_api_error(record).noticed = true; break;
      case RecordType::kHostFault: profile_.host_fault = record.take<HostFault>(); break;
      case RecordType::kEarlyAccess: profile_.early_accesses.push_back(record.take<EarlyAccess>()); break;
      case RecordType::kProgress: progress_ = record.take<Progress>(); break;
      case RecordType::kEnding:
        profile_.ending = record.take<Ending>();
        profile_.failure = record.take<std::string>();
        profile_.failure_site = record.take<int>();
        break;
      default: Decoder::check(false);
    }
    record.expect_end();
  }

  ApiError& take_api_error(Decoder& record) {
    return profile_.api_errors[record.take_below(profile_.api_errors.size())];
  }

  off_t offset_ = 0;
  Profile profile_;
  std::vector<std::pair<uint64_t, size_t>> launch_order_;  ///< With the position in `profile_.launches`.
  Progress progress_;
};

/// Joins processes into one profile. Kernels and executions are numbered by their first launch, so that the result
/// does not depend on which stream finished first, and those of a torn launch are dropped.
class ProfileMerger {
 public:
  void add(Profile process) {
    const int first_site = static_cast<int>(merged_.host_sites.size());
    for_each_index(process, [first_site](Index index, int& position) {
      if (index == Index::kHostSite && position >= 0) position += first_site;
    });
    move_to_end(process.host_sites, merged_.host_sites);
    move_to_end(process.api_errors, merged_.api_errors);
    move_to_end(process.early_accesses, merged_.early_accesses);
    add_launches(process);
    if (!merged_.host_fault) merged_.host_fault = process.host_fault;
    if (process.ending != Ending::kExited && merged_.ending != Ending::kFailed) {
      merged_.ending = process.ending;
      merged_.failure = process.failure;
      merged_.failure_site = process.failure_site;
    }
  }

  Profile take() { return std::move(merged_); }

 private:
  template <class T>
  static void move_to_end(std::vector<T>& from, std::vector<T>& to) {
    for (T& element : from) to.push_back(std::move(element));
  }

  void add_launches(Profile& process) {
    std::vector<int> kernels(process.kernels.size(), -1), executions(process.executions.size(), -1);
    for (Launch launch : process.launches) {
      int& kernel = kernels[launch.kernel];
      if (kernel < 0) kernel = add_kernel(process.kernels[launch.kernel]);
      launch.kernel = kernel;
      if (launch.execution >= 0) {
        int& execution = executions[launch.execution];
        if (execution < 0) {
          execution = static_cast<int>(merged_.executions.size());
          merged_.executions.push_back(std::move(process.executions[launch.execution]));
        }
        launch.execution = execution;
      }
      merged_.launches.push_back(launch);
    }
  }

  int add_kernel(const Kernel& kernel) {
    const auto position = std::find(merged_.kernels.begin(), merged_.kernels.end(), kernel) - merged_.kernels.begin();
    if (position == std::ssize(merged_.kernels)) merged_.kernels.push_back(kernel);
    return static_cast<int>(position);
  }

  Profile merged_;
};

}  // namespace

struct JournalReader::State {
  std::filesystem::path folder;
  std::map<std::string, ProcessJournal> processes;  ///< By the file's name, and so in the order in which they began.
};

JournalReader::JournalReader(std::filesystem::path folder) : state_(std::make_unique<State>()) {
  state_->folder = std::move(folder);
}

JournalReader::~JournalReader() = default;

Progress JournalReader::poll() {
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator(state_->folder, error)) {
    if (entry.path().extension() != kJournalExtension) continue;
    state_->processes[entry.path().filename().string()].read_new_records(entry.path());
  }
  if (error) fail("cannot read the record of the run in {}: {}", state_->folder.string(), error.message());

  Progress shown;
  uint64_t finished = 0;
  for (const auto& process : state_->processes) {
    const Progress progress = process.second.progress();
    finished += progress.launches_finished;
    if (!progress.kernel.empty()) shown = progress;
  }
  shown.launches_finished = finished;
  return shown;
}

Profile JournalReader::finish() {
  poll();
  ProfileMerger merger;
  for (auto& process : state_->processes) merger.add(process.second.take_profile());
  state_->processes.clear();
  return merger.take();
}

}  // namespace warpwhy::profile
