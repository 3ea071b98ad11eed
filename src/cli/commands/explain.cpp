#include "cli/commands/explain.h"

#include <unistd.h>

#include <algorithm>
#include <numeric>
#include <vector>

#include "cli/installation.h"
#include "support/error.h"
#include "support/files.h"
#include "support/json.h"
#include "support/text.h"

namespace warpwhy::cli {
namespace {

struct RuleSummary {
  std::string id, finds;
};

/// From the rows of the index page: `| [id](id.md) | what it finds |`.
std::vector<RuleSummary> read_rule_index() {
  const std::string index = read_file(rule_page_folder() / "README.md");
  std::vector<RuleSummary> rules;
  for (const std::string_view line : split_lines(index)) {
    const std::vector<std::string_view> cells = split(line, '|');
    if (!line.starts_with("| [") || cells.size() < 3) continue;
    rules.push_back({std::string(line.substr(3, line.find(']') - 3)), std::string(trim(cells[2]))});
  }
  return rules;
}

size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    size_t diagonal = row[0]++;
    for (size_t at = 1; at < row.size(); ++at) {
      const size_t best = std::min({row[at] + 1, row[at - 1] + 1, diagonal + (letter == to[at - 1] ? 0 : 1)});
      diagonal = std::exchange(row[at], best);
    }
  }
  return row.back();
}

/// People paste an id with the report's brackets, and type it with spaces or capitals.
std::string as_rule_id(std::string_view typed) {
  std::string id;
  for (const char c : trim(typed)) {
    if (c == '[' || c == ']') continue;
    id += c == ' ' || c == '_' ? '-' : static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  }
  return id;
}

bool is_near_miss(const std::string& typed, const std::string& id) {
  const std::vector<std::string_view> typed_words = split(typed, '-');
  for (const std::string_view word : split(id, '-')) {
    const auto is_alike = [word](std::string_view other) {
      return word.size() > 3 && edit_distance(word, other) <= word.size() / 4;
    };
    if (std::any_of(typed_words.begin(), typed_words.end(), is_alike)) return true;
  }
  return edit_distance(typed, id) <= id.size() / 3 || (typed.size() > 2 && id.find(typed) != std::string::npos);
}

[[noreturn]] void reject_rule(const std::string& typed, const std::vector<RuleSummary>& rules) {
  const std::string id = as_rule_id(typed);
  const RuleSummary* nearest = nullptr;
  for (const RuleSummary& rule : rules) {
    if (!is_near_miss(id, rule.id)) continue;
    if (nearest == nullptr || edit_distance(id, rule.id) < edit_distance(id, nearest->id)) nearest = &rule;
  }
  fail("there is no rule '{}'\n{}`warpwhy explain` lists them all.", typed,
       nearest == nullptr ? "" : fmt::format("Did you mean {}? ", nearest->id));
}

}  // namespace

int explain_command(const ExplainOptions& options) {
  const std::vector<RuleSummary> rules = read_rule_index();
  const std::string wanted = as_rule_id(options.rule);
  std::string text;
  Json entries = Json::array();
  for (const RuleSummary& rule : rules) {
    if (!wanted.empty() && rule.id != wanted) continue;
    const std::string page = read_file(rule_page_folder() / (rule.id + ".md"));
    text += wanted.empty() ? fmt::format("{:<26}{}\n", rule.id, rule.finds) : page;
    entries.push_back({{"rule", rule.id}, {"finds", rule.finds}, {"page", page}});
  }
  if (text.empty()) reject_rule(options.rule, rules);
  if (wanted.empty()) text += "\n`warpwhy explain RULE` shows a rule's page.\n";
  if (!options.json_file.empty()) write_file(options.json_file, json_text({{"schema", 1}, {"rules", entries}}) + "\n");
  if (options.json_file != "/dev/stdout") write_all(STDOUT_FILENO, text, "standard output");
  return 0;
}

}  // namespace warpwhy::cli
