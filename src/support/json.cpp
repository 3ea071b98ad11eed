#include "support/json.h"

#include <vector>

#include "support/error.h"
#include "support/unicode.h"

namespace warpwhy {
namespace {

/// Copying and printing a value recurse, and each key of an object is compared with all before it. Our formats need
/// fewer than ten levels, and 200 keys.
void check_json_limits(std::string_view text) {
  constexpr size_t kDeepest = 64;
  constexpr int kMostKeys = 1000;
  std::vector<int> keys;  // For each level that is open.
  bool in_string = false;
  for (size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (c == '"') {
      in_string = !in_string;
    } else if (in_string) {
      if (c == '\\') ++at;
    } else if (c == '[' || c == '{') {
      keys.push_back(0);
      if (keys.size() > kDeepest) fail("it nests more than {} levels deep", kDeepest);
    } else if (keys.empty()) {
      continue;
    } else if (c == ']' || c == '}') {
      keys.pop_back();
    } else if (c == ':' && ++keys.back() > kMostKeys) {
      fail("one of its objects has more than {} keys", kMostKeys);
    }
  }
}

Json parse_json(const std::string& text) {
  if (text.find_first_not_of(" \t\r\n") == std::string::npos) fail("it is empty");
  check_json_limits(text);
  try {
    return Json::parse(text);
  } catch (const Json::exception& error) {
    // Leaves out the library's own code for the error, and its quotation of the input, which may be binary.
    std::string_view cause = error.what();
    cause.remove_prefix(cause.find("] ") + 2);
    fail("it is not valid JSON ({})", cause.substr(0, cause.find("; last read")));
  }
}

}  // namespace

Json parse_versioned_json(std::string_view bytes, int newest_schema) {
  Json root = parse_json(decode_text_file(bytes));
  const Json* schema = root.is_object() ? json_member(root, "schema") : nullptr;
  if (schema == nullptr || !schema->is_number_unsigned() || json_unsigned(*schema) == 0) {
    fail("it has no \"schema\" number, so warpwhy did not write it");
  }
  if (json_unsigned(*schema) > static_cast<uint64_t>(newest_schema)) {
    fail("it has schema {}, and this warpwhy reads up to {}; use a newer warpwhy", json_unsigned(*schema),
         newest_schema);
  }
  return root;
}

std::string json_text(const Json& value, int indent) {
  return value.dump(indent, ' ', false, Json::error_handler_t::replace);
}

const Json* json_member(const Json& object, std::string_view key) {
  expect_json(object.is_object(), "an object", object);
  for (const auto& member : object.get_ref<const Json::object_t&>()) {
    if (member.first == key) return member.second.is_null() ? nullptr : &member.second;
  }
  return nullptr;
}

void expect_json(bool holds, std::string_view what, const Json& found) {
  if (holds) return;
  constexpr size_t kLongest = 40;
  const std::string text = found.dump(-1, ' ', true, Json::error_handler_t::replace);
  fail("expected {}, found {}{}", what, text.substr(0, kLongest), text.size() > kLongest ? "..." : "");
}

uint64_t json_unsigned(const Json& value, uint64_t most) {
  expect_json(value.is_number_unsigned(), "a whole number that is not negative", value);
  const auto number = value.get<uint64_t>();
  if (number > most) fail("expected at most {}, found {}", most, number);
  return number;
}

int json_int(const Json& value) {
  expect_json(value.is_number_integer(), "a whole number", value);
  const auto number = value.get<double>();
  expect_json(number >= std::numeric_limits<int>::min() && number <= std::numeric_limits<int>::max(),
              "a number that fits 32 bits", value);
  return static_cast<int>(number);
}

double json_number(const Json& value) {
  expect_json(value.is_number(), "a number", value);
  return value.get<double>();
}

bool json_bool(const Json& value) {
  expect_json(value.is_boolean(), "true or false", value);
  return value.get<bool>();
}

std::string json_string(const Json& value) {
  expect_json(value.is_string(), "a string", value);
  return value.get<std::string>();
}

}  // namespace warpwhy
