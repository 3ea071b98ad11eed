#include "rules/allowances.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <iterator>
#include <map>
#include <optional>

#include "rules/rules.h"
#include "source/indentation.h"
#include "source/syntax.h"
#include "support/text.h"

namespace warpwhy::rules {
namespace {

/// It is no rule of a single run, but a run's results can be kept out of its comparisons.
constexpr const char* kResultRule = "result-changed";

constexpr std::string_view kAllowMark = "warpwhy:";

struct Allowance {
  std::string rule;
  int first_line = 0, last_line = 0;
};

struct AllowComment {
  int line = 0;
  source::LineRange covered;
  std::vector<std::string> words;  ///< After "allow", to the end of the line.
};

std::vector<std::string> lower_case_words(std::string_view text) {
  std::vector<std::string> words(1);
  for (const unsigned char letter : text) {
    if (std::isalnum(letter) != 0 || letter == '-' || letter == '_') {
      words.back() += static_cast<char>(std::tolower(letter));
    } else if (!words.back().empty()) {
      words.emplace_back();
    }
  }
  if (words.back().empty()) words.pop_back();
  return words;
}

/// None if the text is no such comment.
std::optional<std::vector<std::string>> words_after_allow(std::string_view comment) {
  const size_t mark = comment.find(kAllowMark);
  if (mark == std::string_view::npos) return std::nullopt;
  const std::vector<std::string> words = lower_case_words(comment.substr(mark + kAllowMark.size()));
  if (words.empty() || words.front() != "allow") return std::nullopt;
  return std::vector(words.begin() + 1, words.end());
}

/// Whether the node is a statement, a declaration in a block or a file, or an element of a list in braces.
bool stands_alone(const source::Node& node) {
  if (node.parent->parent == nullptr) return true;
  const std::string_view outer = node.parent->kind;
  const bool is_in_block =
      outer == "compound_statement" || outer == "initializer_list" || outer.ends_with("declaration_list");
  return node.kind.ends_with("_statement") || node.kind == "else_clause" || node.kind == "for_range_loop" ||
         (is_in_block && node.text != "{");
}

/// The last line of the statement, block or function that `token` belongs to. An `else` is not covered with its `if`.
int last_line_of_construct(const source::Node& token) {
  if (token.text == "}") return token.last_line;
  const source::Node* node = &token;
  while (!stands_alone(*node)) node = node->parent;
  // A macro that the parser does not know can split a function's heading from its body.
  while (node->has_error && !node->text.ends_with(';') && !node->text.ends_with('}') &&
         node->next_sibling() != nullptr) {
    node = node->next_sibling();
  }
  if (node->kind == "else_clause") node = node->children().back();
  const source::Node* branch = node->kind == "if_statement" ? node->child("consequence") : nullptr;
  return (branch != nullptr ? branch : node)->last_line;
}

/// Each covers what begins on its own line, or else on the next that has code.
std::vector<AllowComment> find_comments_in_cuda(std::string_view source_text) {
  const source::Syntax syntax(source_text);
  const std::vector<const source::Node*> tokens = syntax.tokens();
  std::vector<AllowComment> comments;
  for (const source::Node& node : syntax.nodes()) {
    if (node.kind != "comment") continue;
    int line = node.first_line - 1;
    for (const std::string_view text : split_lines(node.text)) {
      ++line;
      const auto words = words_after_allow(text);
      if (!words) continue;
      comments.push_back({line, {}, *words});
      const auto code = std::ranges::lower_bound(tokens, line, {}, &source::Node::first_line);
      if (code != tokens.end()) comments.back().covered = {(*code)->first_line, last_line_of_construct(**code)};
    }
  }
  return comments;
}

std::vector<AllowComment> find_comments_in_python(std::string_view source_text) {
  const std::vector<std::string_view> lines = split_lines(source_text);
  std::vector<AllowComment> comments;
  for (int line = 1; line <= std::ssize(lines); ++line) {
    const std::string_view text = lines[line - 1];
    if (const auto words = words_after_allow(text.substr(std::min(source::find_comment(text), text.size()))))
      comments.push_back({line, source::indented_statement(lines, line), *words});
  }
  return comments;
}

class Allowances {
 public:
  void read(const std::string& file, std::string_view text, std::vector<record::Remark>& remarks) {
    std::vector<Allowance>& found = by_file_[file];
    if (text.find(kAllowMark) == std::string_view::npos) return;
    for (const AllowComment& comment :
         file.ends_with(".py") ? find_comments_in_python(text) : find_comments_in_cuda(text)) {
      // The reason may follow the rules.
      const auto others =
          std::ranges::find_if_not(comment.words, [this](const std::string& word) { return is_rule(word); });
      const std::string other = others != comment.words.end() ? *others : "";
      if (others == comment.words.begin() || resembles_rule(other)) {
        remarks.push_back(
            {"",
             fmt::format(
                 "The comment at {}:{} allows '{}', which is no rule of a single run. `warpwhy explain` lists them.",
                 std::filesystem::path(file).filename().string(), comment.line, other)});
      }
      for (auto rule = comment.words.begin(); comment.covered.first != 0 && rule != others; ++rule) {
        found.push_back({*rule, comment.covered.first, comment.covered.last});
      }
    }
  }

  bool has_read(const std::string& file) const { return by_file_.contains(file); }

  bool cover(const std::string& rule, const record::SourceLine& source) const {
    const auto found = by_file_.find(source.file);
    return found != by_file_.end() && std::ranges::any_of(found->second, [&](const Allowance& one) {
             return one.rule == rule && one.first_line <= source.line && source.line <= one.last_line;
           });
  }

 private:
  bool is_rule(const std::string& word) const {
    return word == kResultRule || std::find(rules_.begin(), rules_.end(), word) != rules_.end();
  }

  static bool resembles_rule(const std::string& word) {
    const size_t joint = word.find_first_of("-_");
    return joint != std::string::npos && joint > 0;
  }

  std::vector<std::string_view> rules_ = rule_ids();
  std::map<std::string, std::vector<Allowance>> by_file_;
};

}  // namespace

void apply_allowances(record::Profile& profile, const std::function<std::string(const std::string&)>& read_source) {
  Allowances allowances;
  const auto read = [&](const std::string& file) {
    if (!file.empty() && !allowances.has_read(file)) allowances.read(file, read_source(file), profile.remarks);
  };
  for (const record::Kernel& kernel : profile.kernels) read(kernel.source.file);
  for (const record::Finding& finding : profile.findings) read(finding.source.file);

  for (record::Result& result : profile.results) {
    if (result.host_site < 0) continue;
    for (const record::SourceLine& line : profile.host_sites[result.host_site].lines) {
      read(line.file);
      result.is_ignored = result.is_ignored || allowances.cover(kResultRule, line);
    }
  }

  // A comment on a kernel also covers the functions that it calls.
  const auto is_reported = [&](const record::Finding& finding) {
    const auto is_in_covered_kernel = [&](int launch) {
      return allowances.cover(finding.rule, profile.kernels[profile.launches[launch].kernel].source);
    };
    const std::vector<int>& launches = finding.launches;
    return !allowances.cover(finding.rule, finding.source) &&
           (launches.empty() || !std::ranges::all_of(launches, is_in_covered_kernel));
  };
  std::vector<record::Finding>& findings = profile.findings;
  const auto allowed = std::stable_partition(findings.begin(), findings.end(), is_reported);
  std::move(allowed, findings.end(), std::back_inserter(profile.allowed_findings));
  findings.erase(allowed, findings.end());
}

}  // namespace warpwhy::rules
