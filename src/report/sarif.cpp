#include "report/sarif.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <map>

#include "comparison/finding_place.h"
#include "profile/source_files.h"
#include "report/baseline.h"
#include "report/page.h"
#include "report/run_words.h"
#include "support/digest.h"
#include "support/json.h"
#include "support/text.h"

namespace warpwhy::report {
namespace {

constexpr const char* kSourceRoot = "SRCROOT";
constexpr const char* kSlowdownRule = "slower-than-baseline";

std::string percent_encoded(std::string_view path) {
  std::string uri;
  for (const unsigned char byte : path) {
    const bool is_plain = std::isalnum(byte) != 0 || std::string_view("/-._~").find(byte) != std::string_view::npos;
    uri += is_plain ? std::string(1, static_cast<char>(byte)) : fmt::format("%{:02X}", byte);
  }
  return uri;
}

/// Even in plain text, SARIF takes braces for placeholders and "[a](b)" for a link.
Json sarif_message(const std::vector<std::string>& lines) {
  std::string text;
  for (const std::string& line : lines) {
    if (!text.empty()) text += '\n';
    for (const char letter : printable(line)) {
      if (letter == '(' && text.ends_with(']')) text += ' ';
      text.append(letter == '{' || letter == '}' ? 2 : 1, letter);
    }
  }
  return {{"text", text}};
}

class SarifWriter {
 public:
  SarifWriter(const profile::Profile& profile, const SarifOptions& options) : profile_(profile), options_(options) {}

  Json write() {
    Json results = Json::array();
    for (const profile::Finding& finding : profile_.findings) results.push_back(finding_result(finding));
    for (const profile::Finding& finding : profile_.allowed_findings) {
      results.push_back(finding_result(finding));
      results.back()["suppressions"] = Json::array({{{"kind", "inSource"}}});
    }
    if (profile_.baseline) {
      for (const profile::KernelChange* change : slowdowns(*profile_.baseline)) {
        results.push_back(slowdown_result(*change));
      }
    }
    Json run{{"tool", {{"driver", {{"name", "warpwhy"}, {"version", options_.version}, {"rules", rules_}}}}},
             {"invocations", Json::array({invocation()})},
             {"results", std::move(results)}};
    if (options_.root.is_absolute()) {
      run["originalUriBaseIds"][kSourceRoot]["uri"] = "file://" + percent_encoded((options_.root / "").native());
    }
    return {{"$schema", "https://json.schemastore.org/sarif-2.1.0.json"},
            {"version", "2.1.0"},
            {"runs", Json::array({std::move(run)})}};
  }

 private:
  /// Only the rules that have results are listed.
  size_t rule_index(const std::string& id) {
    const auto [known, is_new] = rule_indices_.try_emplace(id, rules_.size());
    if (!is_new) return known->second;
    Json& rule = rules_.emplace_back(Json{{"id", id}});
    const auto page =
        std::find_if(options_.rules.begin(), options_.rules.end(), [&id](const RulePage& one) { return one.id == id; });
    if (page != options_.rules.end()) {
      rule["shortDescription"] = sarif_message({page->summary});
      rule["help"] = {{"text", fmt::format("See `warpwhy explain {}`.", id)}, {"markdown", page->markdown}};
    } else if (id == kSlowdownRule) {
      rule["shortDescription"] = sarif_message({"A kernel takes longer than --max-slowdown allows."});
    }
    return known->second;
  }

  Json location(const profile::SourceLine& source) const {
    const std::filesystem::path file = source.file, inside = file.lexically_relative(options_.root);
    Json artifact{{"uri", (file.is_absolute() ? "file://" : "") + percent_encoded(file.native())}};
    if (file.is_absolute() && !inside.empty() && *inside.begin() != "..") {
      artifact = {{"uri", percent_encoded(inside.native())}, {"uriBaseId", kSourceRoot}};
    }
    Json physical{{"artifactLocation", std::move(artifact)}};
    if (source.line > 0) physical["region"]["startLine"] = source.line;
    if (const std::string_view code = profile::text_of(profile_, source); source.line > 0 && !code.empty()) {
      physical["region"]["snippet"]["text"] = std::string(code);
    }
    return {{"physicalLocation", std::move(physical)}};
  }

  /// Code hosts drop a result that names no file, so one without a line is put on the program.
  Json result(const comparison::FindingPlace& place, std::string_view level, const std::vector<std::string>& message,
              profile::SourceLine source) {
    if (source.file.empty() && !profile_.command.empty()) source = {profile_.command.front()};
    Json where = source.file.empty() ? Json::object() : location(source);
    if (!place.kernel.empty())
      where["logicalLocations"] = Json::array({{{"name", place.kernel}, {"kind", "function"}}});
    const std::string digest = digest_of(join({place.rule, place.kernel, place.file_name, place.code}, "\n"));
    return {{"ruleId", place.rule},
            {"ruleIndex", rule_index(place.rule)},
            {"level", std::string(level)},
            {"message", sarif_message(message)},
            {"locations", Json::array({std::move(where)})},
            {"partialFingerprints", {{"warpwhy/v1", fmt::format("{}:{}", digest, ++times_seen_[digest])}}}};
  }

  Json finding_result(const profile::Finding& finding) {
    std::vector<std::string> message = {finding.message};
    message.insert(message.end(), finding.evidence.begin(), finding.evidence.end());
    if (!finding.fix.empty()) message.push_back("Fix: " + finding.fix);
    if (finding.speedup) message.push_back("Gain: " + gain_text(*finding.speedup));
    Json object =
        result(comparison::place_of(profile_, finding), severity_name(finding.severity), message, finding.source);
    for (const profile::Finding::Label& label : finding.related) {
      if (label.source.file.empty()) continue;
      Json related = location(label.source);
      related["id"] = object["relatedLocations"].size();
      related["message"] = sarif_message({label.text});
      object["relatedLocations"].push_back(std::move(related));
    }
    if (finding.is_new) object["baselineState"] = *finding.is_new ? "new" : "unchanged";
    if (finding.speedup) object["properties"]["predictedSpeedup"] = *finding.speedup;
    return object;
  }

  Json slowdown_result(const profile::KernelChange& change) {
    const auto kernel = std::find_if(profile_.kernels.begin(), profile_.kernels.end(),
                                     [&change](const profile::Kernel& one) { return one.name == change.kernel; });
    Json object = result({kSlowdownRule, change.kernel}, "error", {slowdown_text(profile_, change)},
                         kernel != profile_.kernels.end() ? kernel->source : profile::SourceLine{});
    object["baselineState"] = "new";
    return object;
  }

  /// A run that was cut short must not pass for a clean one.
  Json invocation() const {
    const bool is_whole = ended_as_asked(profile_.ending);
    Json notes = Json::array();
    if (!is_whole) {
      std::vector<std::string> lines = {outcome_text(profile_)};
      for (const std::string_view line : split_lines(profile_.failure)) lines.emplace_back(line);
      notes.push_back({{"level", "error"}, {"message", sarif_message(lines)}});
    }
    for (const profile::Remark& remark : profile_.remarks) {
      const std::string text = (remark.kernel.empty() ? "" : remark.kernel + ": ") + remark.text;
      notes.push_back({{"level", "note"}, {"message", sarif_message({text})}});
    }
    return {{"executionSuccessful", is_whole}, {"toolExecutionNotifications", std::move(notes)}};
  }

  const profile::Profile& profile_;
  const SarifOptions& options_;
  Json rules_ = Json::array();
  std::map<std::string, size_t> rule_indices_;
  std::map<std::string, int> times_seen_;
};

}  // namespace

std::string sarif_report(const profile::Profile& profile, const SarifOptions& options) {
  return json_text(SarifWriter(profile, options).write(), 1) + "\n";
}

}  // namespace warpwhy::report
