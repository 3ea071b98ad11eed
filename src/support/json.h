// Reading and writing JSON files. The library is slow to compile, so include this in few files and in no header.
#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <nlohmann/json.hpp>
#include <string>
#include <string_view>

namespace warpwhy {

using Json = nlohmann::ordered_json;

using JsonElementReader = std::function<void(const Json& element)>;
/// Given the key of a top-level list, returns what takes its elements one at a time, so that the tree need not hold
/// them. With null they stay in the tree.
using JsonListReaders = std::function<JsonElementReader(std::string_view key)>;

/// Reads a file's bytes as one of our formats: an object whose "schema" is at most `newest_schema`. Like the functions
/// below it throws an Error with the cause alone, to which the caller adds the file or the field.
Json parse_versioned_json(std::string_view bytes, int newest_schema, const JsonListReaders& readers = {});

/// On one line unless `indent` is given. Bytes that are not UTF-8 become U+FFFD.
std::string json_text(const Json& value, int indent = -1);

/// Null where `object` lacks the key, or holds null for it.
const Json* json_member(const Json& object, std::string_view key);

/// Throws "expected `what`, found ..." unless `holds`.
void expect_json(bool holds, std::string_view what, const Json& found);

uint64_t json_unsigned(const Json& value, uint64_t most = std::numeric_limits<uint64_t>::max());
int json_int(const Json& value);
double json_number(const Json& value);
bool json_bool(const Json& value);
std::string json_string(const Json& value);

}  // namespace warpwhy
