#include "ptx/scopes.h"

#include <charconv>

#include "support/error.h"

namespace warpwhy::ptx {
namespace {

bool is_numbered_below(std::string_view name, std::string_view prefix, uint64_t count) {
  if (!name.starts_with(prefix)) return false;
  uint64_t number = 0;
  const char* end = name.data() + name.size();
  const std::from_chars_result parsed = std::from_chars(name.data() + prefix.size(), end, number);
  return parsed.ec == std::errc{} && parsed.ptr == end && number < count;
}

}  // namespace

void Scopes::open() { scopes_.push_back({.first_instruction = body_.instructions.size()}); }

void Scopes::close() {
  const Scope scope = std::move(scopes_.back());
  scopes_.pop_back();
  if (scope.labels.empty()) return;
  for (size_t at = scope.first_instruction; at < body_.instructions.size(); ++at) {
    for (Operand& operand : body_.instructions[at].operands) {
      if (operand.kind != Operand::Kind::kName) continue;
      if (const auto label = scope.labels.find(operand.name); label != scope.labels.end()) {
        operand.kind = Operand::Kind::kLabel;
        operand.index = label->second;
      }
    }
  }
  for (const auto& [list, names] : scope.target_lists) {
    for (const std::string_view name : names) {
      const auto label = scope.labels.find(name);
      if (label == scope.labels.end()) fail("the PTX names the branch target {}, which is not in its scope", name);
      body_.labels[list].targets.push_back(label->second);
    }
  }
}

void Scopes::declare_register(std::string_view name, Type type, std::optional<uint64_t> count) {
  if (count) {
    scopes_.back().ranges.push_back({name, type, *count});
  } else {
    scopes_.back().names[name] = new_register(name, type);
  }
}

void Scopes::declare_vector_register(std::string_view name, Type type, int length) {
  Operand vector{.kind = Operand::Kind::kList};
  for (int element = 0; element < length; ++element) vector.parts.push_back(new_register(name, type));
  scopes_.back().names[name] = vector;
}

void Scopes::declare_variable(Variable variable) {
  scopes_.back().names[variable.name] = {
      .kind = Operand::Kind::kVariable, .index = static_cast<int>(body_.variables.size()), .name = variable.name};
  body_.variables.push_back(std::move(variable));
}

void Scopes::declare_label(std::string_view name, std::vector<std::string_view> targets) {
  const auto index = static_cast<int>(body_.labels.size());
  body_.labels.push_back({.instruction = static_cast<int>(body_.instructions.size())});
  scopes_.back().labels[name] = index;
  if (!targets.empty()) scopes_.back().target_lists.emplace_back(index, std::move(targets));
}

Operand Scopes::find(std::string_view name) {
  for (size_t depth = scopes_.size(); depth-- > 0;) {
    Scope* scope = &scopes_[depth];
    if (const auto known = scope->names.find(name); known != scope->names.end()) return known->second;
    for (const RegisterRange& range : scope->ranges) {
      if (is_numbered_below(name, range.prefix, range.count)) {
        return scope->names[name] = new_register(name, range.type);
      }
    }
  }
  return {.kind = Operand::Kind::kName, .name = name};
}

Operand Scopes::new_register(std::string_view name, Type type) {
  body_.registers.push_back({name, type});
  return {.kind = Operand::Kind::kRegister, .index = static_cast<int>(body_.registers.size()) - 1, .name = name};
}

}  // namespace warpwhy::ptx
