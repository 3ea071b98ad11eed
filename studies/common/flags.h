// The command line of a study: `--name value` pairs and switches, each declared where it is read.
#pragma once

#include <algorithm>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

/// Ends the program with status 2. Status 1 is kept for a wrong result.
[[noreturn]] __attribute__((format(printf, 1, 2))) inline void fail(const char* format, ...) {
  std::fflush(stdout);
  va_list values;
  va_start(values, format);
  std::fputs("error: ", stderr);
  std::vfprintf(stderr, format, values);
  std::fputc('\n', stderr);
  va_end(values);
  std::exit(2);
}

class Flags {
 public:
  Flags(int argc, char** argv) : unread_(argv + 1, argv + argc) {}

  bool given(const char* name, const std::string& meaning) {
    help_ += "  " + std::string(name) + "\n      " + meaning + "\n";
    const auto rest = std::remove(unread_.begin(), unread_.end(), name);
    const bool found = rest != unread_.end();
    unread_.erase(rest, unread_.end());
    return found;
  }

  std::string text(const char* name, const std::string& usual, const std::string& meaning) {
    help_ += "  " + std::string(name) + " " + (usual.empty() ? "VALUE" : usual) + "\n      " + meaning + "\n";
    std::string value = usual;
    for (auto at = unread_.begin(); (at = std::find(at, unread_.end(), name)) != unread_.end();) {
      if (at + 1 == unread_.end()) fail("%s needs a value", name);
      value = at[1];
      at = unread_.erase(at, at + 2);
    }
    return value;
  }

  /// A `usual` value below `least` stands for a flag that was left out.
  long integer(const char* name, long usual, long least, long most, const std::string& meaning) {
    const bool has_usual = usual >= least;
    const bool absent = std::find(unread_.begin(), unread_.end(), name) == unread_.end();
    const std::string word = text(name, has_usual ? std::to_string(usual) : "", meaning);
    if (absent) return usual;
    char* end = nullptr;
    const long value = std::strtol(word.c_str(), &end, 10);
    if (word.empty() || *end != '\0' || value < least || value > most) {
      fail("%s takes a whole number from %ld to %ld, not '%s'", name, least, most, word.c_str());
    }
    return value;
  }

  /// Those of `all` that --versions names, in its order. A version is anything with a `name`.
  template <class Version>
  std::vector<Version> versions(const std::vector<Version>& all, const char* usual = "all") {
    std::string names;
    for (const Version& version : all) names += (names.empty() ? "" : ",") + std::string(version.name);
    std::string list = text("--versions", usual, "some of " + names);
    if (list == "all") return all;
    std::vector<Version> chosen;
    for (list += ','; !list.empty(); list.erase(0, list.find(',') + 1)) {
      const std::string name = list.substr(0, list.find(','));
      const auto found = std::find_if(all.begin(), all.end(), [&](const Version& v) { return name == v.name; });
      if (found == all.end()) fail("there is no version '%s'; there are %s", name.c_str(), names.c_str());
      chosen.push_back(*found);
    }
    return chosen;
  }

  /// Call it after the last flag has been read: it answers --help and refuses what is left.
  void finish() const {
    if (unread_.empty()) return;
    if (unread_[0] != "--help") fail("unknown flag '%s'; --help lists the flags", unread_[0].c_str());
    std::printf("Flags, with their usual values:\n%s", help_.c_str());
    std::exit(0);
  }

 private:
  std::vector<std::string> unread_;
  std::string help_;
};
