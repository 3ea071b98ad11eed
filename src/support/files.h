// Whole files. Every function throws an Error that names the file and the cause.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "support/text_sink.h"

namespace warpwhy {

/// The file's bytes, unchanged. Pipes and devices are read to their end.
std::string read_file(const std::filesystem::path& file);

/// Replaces the file at once, so that a failure leaves the old one and a reader never sees half of the new.
/// A symbolic link keeps pointing where it did. Pipes, devices and /dev/stdout are written in place.
void write_file(const std::filesystem::path& file, std::string_view contents);
void write_file(const std::filesystem::path& file, const TextSource& contents);

/// Fails as write_file would, but changes nothing. For use before long work.
void check_writable(const std::filesystem::path& file);

/// `name` is what an error calls the descriptor.
std::string read_all(int descriptor, std::string_view name);
void write_all(int descriptor, std::string_view contents, std::string_view name);
void write_all(int descriptor, const TextSource& contents, std::string_view name);

/// The system's words for an `errno`: "No such file or directory".
std::string system_message(int error_number);

}  // namespace warpwhy
