// Saved runs, through to the rules, comparisons and reports that follow their indices.
#include "comparison/comparison.h"
#include "fuzz/targets.h"
#include "profile/saved_run.h"
#include "report/comparing.h"
#include "report/csv.h"
#include "report/gpgpusim.h"
#include "report/html/pages.h"
#include "report/perfetto.h"
#include "report/sarif.h"
#include "report/terminal.h"
#include "rules/rules.h"
#include "support/error.h"

namespace warpwhy::fuzz {
namespace {

bool opens_whole(const std::string& saved) {
  try {
    return profile::to_json(profile::from_json(saved, "it")) == saved;
  } catch (const Error&) {
    return false;
  }
}

void read_saved_run(const std::string& input) {
  const profile::Profile run = profile::from_json(input, "run.json");
  show(run);
  require(opens_whole(profile::to_json(run)), "a run that was saved is read back as it was");
  rules::find_all(run);
  if (run.launches.empty()) return;
  const comparison::Side side{run, "run"};
  const comparison::Comparison with_itself = comparison::compare(side, side);
  report::comparison_report(with_itself);
  report::html::comparison_page(with_itself);
}

}  // namespace

void show(const profile::Profile& profile) {
  const TextSink discard = [](std::string_view /*piece*/) {};
  report::terminal_report(profile);
  report::write_csv(profile, discard);
  report::gpgpusim_report(profile);
  report::html::run_page(profile);
  report::write_perfetto_trace(profile, "", discard);
  report::sarif_report(profile, {});
}

Target saved_run_target() {
  return {"saved_run", true, read_saved_run, [] { return files_of("tests/fuzz/inputs/saved_run", "valid"); }};
}

}  // namespace warpwhy::fuzz
