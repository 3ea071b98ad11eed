// As on a GPU, the host's C library formats each conversion.
#include "sim/instructions/device_printf.h"

#include <algorithm>
#include <cstdio>
#include <string_view>

#include "sim/address_spaces.h"

namespace warpwhy::sim {
namespace {

/// The arguments lie in one buffer, each aligned to its size.
class PrintfArguments {
 public:
  PrintfArguments(const ReadMemory& read, uint64_t address) : read_(read), address_(address) {}

  template <class T>
  T next() {
    T value{};
    offset_ = round_up(offset_, sizeof value);
    read_(address_ + offset_, &value, sizeof value);
    offset_ += sizeof value;
    ++count_;
    return value;
  }
  int count() const { return count_; }

 private:
  const ReadMemory& read_;
  uint64_t address_;
  uint64_t offset_ = 0;
  int count_ = 0;
};

template <class T>
void append_formatted(std::string& output, const std::string& conversion, T value) {
  const int length = std::snprintf(nullptr, 0, conversion.c_str(), value);
  if (length <= 0) return;
  const size_t start = output.size();
  output.resize(start + length);
  std::snprintf(&output[start], length + 1, conversion.c_str(), value);
}

/// `options` is what stands between the % and the letter.
void append_conversion(std::string& output, std::string_view options, char letter, PrintfArguments& arguments,
                       const ReadMemory& read) {
  std::string conversion = "%";
  std::string size;
  for (const char option : options) {
    if (option == '*') {
      conversion += std::to_string(arguments.next<int32_t>());
    } else {
      (std::string_view("hlLzjt").find(option) == std::string_view::npos ? conversion : size) += option;
    }
  }
  const auto is_one_of = [&](std::string_view letters) { return letters.find(letter) != std::string_view::npos; };
  if (is_one_of("diouxX") && !size.empty() && size[0] != 'h') {
    append_formatted(output, conversion + "l" + letter, arguments.next<int64_t>());
  } else if (is_one_of("diouxXc")) {
    append_formatted(output, conversion + (letter == 'c' ? "" : size) + letter, arguments.next<int32_t>());
  } else if (is_one_of("eEfFgGaA")) {
    append_formatted(output, conversion + letter, arguments.next<double>());
  } else if (letter == 'p') {
    append_formatted(output, conversion + letter, arguments.next<const void*>());
  } else if (letter == 's') {
    const auto address = arguments.next<uint64_t>();
    append_formatted(output, conversion + letter, address == 0 ? "(null)" : read_device_string(read, address).c_str());
  } else {
    output += letter == '%' ? "%" : "%" + std::string(options) + letter;
  }
}

}  // namespace

std::string read_device_string(const ReadMemory& read, uint64_t address) {
  std::string text;
  for (char next = 0; read(address + text.size(), &next, 1) && next != 0;) text += next;
  return text;
}

int device_printf(const ReadMemory& read, uint64_t format_address, uint64_t arguments_address, std::string& output) {
  if (format_address == 0) return -1;
  const std::string format = read_device_string(read, format_address);
  PrintfArguments arguments(read, arguments_address);
  for (std::string_view rest = format; !rest.empty();) {
    const size_t percent = rest.find('%');
    const size_t letter =
        percent == std::string_view::npos ? percent : rest.find_first_not_of("-+ #0123456789.*hlLzjt", percent + 1);
    if (letter == std::string_view::npos) {
      output += rest;
      break;
    }
    output += rest.substr(0, percent);
    append_conversion(output, rest.substr(percent + 1, letter - percent - 1), rest[letter], arguments, read);
    rest.remove_prefix(letter + 1);
  }
  return arguments.count();
}

}  // namespace warpwhy::sim
