#include "analysis/names.h"

#include <cxxabi.h>

#include <cstdlib>
#include <memory>

namespace warpwhy::analysis {
namespace {

std::string demangle(std::string_view mangled) {
  // With -rdc, nvcc puts a prefix that names the file before a static function's name.
  if (mangled.starts_with("__nv_static_") && mangled.find("__Z") != std::string_view::npos) {
    mangled.remove_prefix(mangled.find("__Z") + 1);
  }
  std::string name(mangled);
  if (!name.starts_with("_Z")) return name;
  const std::unique_ptr<char, decltype(&std::free)> plain(abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr),
                                                          &std::free);
  if (plain) name = plain.get();
  constexpr std::string_view kAnonymous = "(anonymous namespace)::";
  for (size_t at = 0; (at = name.find(kAnonymous, at)) != std::string::npos;) name.erase(at, kAnonymous.size());
  return name;
}

}  // namespace

std::string kernel_name(std::string_view mangled) {
  std::string name = demangle(mangled);
  int depth = 0;
  for (size_t at = name.size(); name.ends_with(')') && at-- > 0;) {
    depth += static_cast<int>(name[at] == ')') - static_cast<int>(name[at] == '(');
    if (depth != 0) continue;
    name.resize(at);
    break;
  }
  return name.starts_with("void ") ? name.substr(5) : name;
}

std::string variable_name(std::string_view mangled) {
  std::string name = demangle(mangled);
  if (name.starts_with("_Z")) {
    // nvcc numbers the variables of inlined functions, after the mangled name.
    name = demangle(mangled.substr(0, mangled.rfind("_$")));
  }
  const size_t scope = name.rfind("::");
  return scope == std::string::npos ? name : name.substr(scope + 2);
}

}  // namespace warpwhy::analysis
