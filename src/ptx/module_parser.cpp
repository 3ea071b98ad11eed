#include <charconv>
#include <limits>

#include "ptx/constants.h"
#include "ptx/declarations.h"
#include "ptx/lexer.h"
#include "ptx/syntax.h"

namespace warpwhy::ptx {
namespace {

/// nvcc writes the bytes of a path that are not ASCII as octal escapes.
std::string unescape(std::string_view text) {
  std::string plain;
  for (size_t at = 0; at < text.size(); ++at) {
    if (text[at] != '\\' || at + 1 == text.size()) {
      plain += text[at];
      continue;
    }
    const std::string_view digits = text.substr(++at, 3);
    unsigned code = 0;
    const auto length = std::from_chars(digits.data(), digits.data() + digits.size(), code, 8).ptr - digits.data();
    plain += length > 0 ? static_cast<char>(code) : text[at];
    if (length > 0) at += length - 1;
  }
  return plain;
}

void parse_target(Lexer& lexer, Module& module) {
  do {
    const std::string_view name = lexer.expect(Token::Kind::kName, "a target such as sm_90");
    if (name == "debug") module.is_debug = true;
    if (name.starts_with("sm_")) std::from_chars(name.data() + 3, name.data() + name.size(), module.target);
  } while (lexer.accept(","));
}

void parse_file(Lexer& lexer, Module& module) {
  const auto number = static_cast<int>(parse_count(lexer, std::numeric_limits<int>::max()));
  module.files[number] = unescape(lexer.expect(Token::Kind::kString, "a file name"));
  while (lexer.accept(",")) lexer.expect(Token::Kind::kNumber, "a number");
}

std::vector<Variable> parse_parameter_list(Lexer& lexer) {
  std::vector<Variable> parameters;
  if (!lexer.accept("(")) return parameters;
  while (!lexer.accept(")")) {
    parameters.push_back(parse_parameter(lexer));
    if (!lexer.at(")")) lexer.expect(",");
  }
  return parameters;
}

Dim3 parse_shape(Lexer& lexer) {
  Dim3 shape;
  for (uint32_t* length : {&shape.x, &shape.y, &shape.z}) {
    *length = static_cast<uint32_t>(parse_count(lexer, 1U << 20));
    if (!lexer.accept(",")) break;
  }
  return shape;
}

/// Those that only guide ptxas are passed over.
void parse_function_directives(Lexer& lexer, Function& function) {
  while (lexer.at(Token::Kind::kDirective)) {
    const std::string_view directive = lexer.next().text;
    if (directive == ".maxntid") {
      function.max_threads = parse_shape(lexer);
    } else if (directive == ".reqntid") {
      function.required_threads = parse_shape(lexer);
    } else if (directive == ".reqnctapercluster") {
      function.required_cluster = parse_shape(lexer);
    } else if (directive == ".explicitcluster") {
      function.needs_cluster = true;
    } else if (directive == ".maxclusterrank") {
      function.max_cluster_blocks = parse_shape(lexer).x;
    } else if (directive == ".blocksareclusters") {
      lexer.reject("the simulator does not support .blocksareclusters (__block_size__)");
    } else if (directive == ".pragma") {
      lexer.skip_statement();
    } else if (lexer.at(Token::Kind::kNumber)) {
      parse_shape(lexer);
    }
  }
}

Function parse_function(Lexer& lexer, bool is_visible) {
  Function function{.is_kernel = lexer.next().text == ".entry", .is_visible = is_visible};
  function.results = parse_parameter_list(lexer);
  function.name = lexer.expect(Token::Kind::kName, "the function's name");
  function.parameters = parse_parameter_list(lexer);
  parse_function_directives(lexer, function);
  if (!lexer.accept(";")) {
    function.body_line = lexer.peek().line;
    function.body_text = lexer.skip_braces();
  }
  return function;
}

void parse_definition(Lexer& lexer, Module& module) {
  const bool is_extern = lexer.accept(".extern");
  const bool is_visible = lexer.accept(".visible") || lexer.accept(".weak") || lexer.accept(".common");
  if (lexer.at(".entry") || lexer.at(".func")) {
    module.functions.push_back(parse_function(lexer, is_visible));
    return;
  }
  if (!peek_state_space(lexer)) lexer.reject_expecting("a function or a variable");
  for (Variable& variable : parse_variables(lexer)) {
    variable.is_extern = is_extern;
    variable.is_visible = is_visible;
    module.variables.push_back(std::move(variable));
  }
}

}  // namespace

int read_target(std::string_view text) {
  Lexer lexer(text, 1);
  lexer.expect(".version");
  lexer.expect(Token::Kind::kNumber, "a version");
  Module module;
  if (lexer.accept(".target")) parse_target(lexer, module);
  return module.target;
}

Module parse_module(std::string text) {
  Module module{.text = std::make_shared<const std::string>(std::move(text))};
  Lexer lexer(*module.text, 1);
  lexer.expect(".version");
  lexer.expect(Token::Kind::kNumber, "a version");
  while (!lexer.at(Token::Kind::kEnd)) {
    if (lexer.accept(".target")) {
      parse_target(lexer, module);
    } else if (lexer.accept(".address_size")) {
      if (!lexer.accept("64")) lexer.reject("only 64-bit addresses are supported");
    } else if (lexer.accept(".file")) {
      parse_file(lexer, module);
    } else if (lexer.accept(".section")) {
      lexer.next();
      lexer.skip_braces();
    } else if (lexer.accept(".pragma")) {
      lexer.skip_statement();
    } else {
      parse_definition(lexer, module);
    }
  }
  return module;
}

}  // namespace warpwhy::ptx
