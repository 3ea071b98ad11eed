// Reads a text file as lines of lower-case words, however it was saved, and knows the line for an error message.
#pragma once

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <string>
#include <string_view>
#include <vector>

#include "../common/flags.h"

class Words {
 public:
  explicit Words(const std::string& path) : path_(path) {
    FILE* const file = std::fopen(path.c_str(), "rb");
    if (!file) fail("cannot read %s: %s", path.c_str(), std::strerror(errno));
    char chunk[1 << 16];
    while (const size_t count = std::fread(chunk, 1, sizeof chunk, file)) text_.append(chunk, count);
    if (std::ferror(file)) fail("cannot read %s: %s", path.c_str(), std::strerror(errno));
    std::fclose(file);
    if (text_.compare(0, 2, "\x1f\x8b") == 0) fail("%s is compressed; unpack it with gunzip", path.c_str());
    // Numbers are ASCII, so UTF-16 only has to lose its zero bytes.
    if (drop_mark("\xff\xfe") || drop_mark("\xfe\xff")) {
      text_.erase(std::remove(text_.begin(), text_.end(), '\0'), text_.end());
    }
    drop_mark("\xef\xbb\xbf");
    // Web pages paste spaces as no-break ones, and no format here minds the case of a letter.
    for (size_t at = 0; (at = text_.find("\xc2\xa0", at)) != text_.npos;) text_.replace(at, 2, "  ");
    for (char& letter : text_) letter += letter >= 'A' && letter <= 'Z' ? 'a' - 'A' : 0;
  }

  /// Moves to the next line that has words, if there is one. A comment starts with #, % or //.
  bool next_line() {
    words_.clear();
    taken_ = 0;
    while (words_.empty() && position_ < text_.size()) {
      size_t end = position_;
      while (end < text_.size() && text_[end] != '\n' && text_[end] != '\r') ++end;
      split(std::string_view(text_).substr(position_, end - position_));
      position_ = end + (text_.compare(end, 2, "\r\n") == 0 ? 2 : 1);
      ++line_number_;
    }
    return !words_.empty();
  }

  const std::vector<std::string_view>& line() const { return words_; }
  bool has_more() { return taken_ < words_.size() || next_line(); }

  /// The next word, on this line or a later one.
  long number(const char* what, long least, long most) {
    if (!has_more()) refuse(std::string("the file ends where ") + what + " should be");
    const std::string_view word = words_[taken_++];
    double value = 0;  // NumPy and spreadsheets write whole numbers as 3.0.
    const auto [end, problem] = std::from_chars(word.data(), word.data() + word.size(), value);
    if (end != word.data() + word.size() || value != std::floor(value)) {
      refuse(std::string(what) + " must be a whole number, not '" + std::string(word.substr(0, 40)) + "'");
    }
    if (problem != std::errc() || value < least || value > most) {
      refuse(std::string(what) + " is " + std::string(word) + ", outside the range from " + std::to_string(least) +
             " to " + std::to_string(most));
    }
    return value;
  }

  [[noreturn]] void refuse(const std::string& why) const { refuse_at(line_number_, why); }
  [[noreturn]] void refuse_at(long line, const std::string& why) const {
    fail("%s:%ld: %s", path_.c_str(), std::max(line, 1L), why.c_str());
  }
  long line_number() const { return line_number_; }

 private:
  bool drop_mark(std::string_view mark) {
    if (text_.compare(0, mark.size(), mark) != 0) return false;
    text_.erase(0, mark.size());
    return true;
  }

  void split(std::string_view line) {
    constexpr std::string_view kBanner = "%%matrixmarket", kSeparators = " \t,;\"";
    if (const size_t banner = line.find(kBanner); banner != line.npos && !any_words_) line.remove_prefix(banner + 2);
    line = line.substr(0, std::min(line.find_first_of("#%"), line.find("//")));
    for (size_t start = 0; (start = line.find_first_not_of(kSeparators, start)) != line.npos;) {
      words_.push_back(line.substr(start, line.find_first_of(kSeparators, start) - start));
      start += words_.back().size();
      any_words_ = true;
    }
  }

  std::string path_, text_;
  size_t position_ = 0, taken_ = 0;
  long line_number_ = 0;
  bool any_words_ = false;
  std::vector<std::string_view> words_;
};
