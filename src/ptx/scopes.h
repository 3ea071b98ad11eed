#pragma once

#include <optional>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "ptx/syntax.h"

namespace warpwhy::ptx {

/// The names of a function's nested `{ }` scopes. Inline assembly uses the same names in many of them.
class Scopes {
 public:
  explicit Scopes(Body& body) : body_(body) {}

  void open();
  /// Resolves the uses of the scope's labels, which may stand before them.
  void close();
  size_t depth() const { return scopes_.size(); }

  /// With a `count`, the registers `name0` to `name<count - 1>`.
  void declare_register(std::string_view name, Type type, std::optional<uint64_t> count);
  /// `.reg .v4 .f32 name`, whose elements are `name.x` to `name.w`.
  void declare_vector_register(std::string_view name, Type type, int length);
  void declare_variable(Variable variable);
  void declare_label(std::string_view name, std::vector<std::string_view> targets = {});

  /// A register or a variable; anything else stays a kName.
  Operand find(std::string_view name);

 private:
  struct RegisterRange {
    std::string_view prefix;
    Type type;
    uint64_t count;
  };
  struct Scope {
    size_t first_instruction = 0;
    std::vector<RegisterRange> ranges;
    std::unordered_map<std::string_view, Operand> names;
    std::unordered_map<std::string_view, int> labels;
    std::vector<std::pair<int, std::vector<std::string_view>>> target_lists;
  };

  Operand new_register(std::string_view name, Type type);

  Body& body_;
  std::vector<Scope> scopes_;
};

}  // namespace warpwhy::ptx
