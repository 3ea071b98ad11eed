#include "support/files.h"

#include <fcntl.h>
#include <gtest/gtest.h>
#include <sys/stat.h>

#include "support/descriptor.h"
#include "support/error.h"
#include "support/temp_folder.h"

namespace warpwhy {
namespace {

namespace fs = std::filesystem;

TEST(Files, ReplacesAFileAndKeepsItsPermissions) {
  const TempFolder folder;
  const fs::path file = folder.path() / "file";
  const std::string bytes("new\0\r\n", 6);
  write_file(file, "the old contents");
  fs::permissions(file, fs::perms::owner_all);
  write_file(file, bytes);
  EXPECT_EQ(read_file(file), bytes);
  EXPECT_EQ(fs::status(file).permissions(), fs::perms::owner_all);
  EXPECT_EQ(std::distance(fs::directory_iterator(folder.path()), {}), 1);
}

TEST(Files, WritesThroughALinkEvenIfItsTargetIsMissing) {
  const TempFolder folder;
  fs::create_symlink("target", folder.path() / "link");
  write_file(folder.path() / "link", "text");
  EXPECT_TRUE(fs::is_symlink(folder.path() / "link"));
  EXPECT_EQ(read_file(folder.path() / "target"), "text");
}

TEST(Files, WritesIntoAPipe) {
  const TempFolder folder;
  const fs::path pipe = folder.path() / "pipe";
  ASSERT_EQ(::mkfifo(pipe.c_str(), 0600), 0);
  const Descriptor reader(::open(pipe.c_str(), O_RDONLY | O_NONBLOCK));
  write_file(pipe, "text");
  EXPECT_EQ(read_all(reader.get(), "the pipe"), "text");
  EXPECT_TRUE(fs::is_fifo(pipe));
}

TEST(Files, ContinuesAnOpenDescriptor) {
  const TempFolder folder;
  const fs::path file = folder.path() / "file";
  const Descriptor output(::open(file.c_str(), O_WRONLY | O_CREAT, 0600));
  write_all(output.get(), "one ", "the file");
  write_file(fmt::format("/dev/fd/{}", output.get()), "two");
  EXPECT_EQ(read_file(file), "one two");
}

TEST(Files, CheckingChangesNothing) {
  const TempFolder folder;
  check_writable(folder.path() / "file");
  EXPECT_TRUE(fs::is_empty(folder.path()));
}

TEST(Files, RefusesWhatCannotBeReadOrWritten) {
  const TempFolder folder;
  fs::create_symlink("loop", folder.path() / "loop");
  for (const char* name : {"missing/file", "missing/", ".", "loop"}) {
    EXPECT_THROW(check_writable(folder.path() / name), Error) << name;
    EXPECT_THROW(write_file(folder.path() / name, ""), Error) << name;
    EXPECT_THROW(read_file(folder.path() / name), Error) << name;
  }
}

TEST(TempFolder, IsRemovedWithItsContentsByItsLastOwner) {
  fs::path path;
  {
    TempFolder outer;
    {
      TempFolder inner;
      path = inner.path();
      write_file(path / "file", "");
      outer = std::move(inner);
    }
    EXPECT_TRUE(fs::exists(path));
  }
  EXPECT_FALSE(fs::exists(path));
}

}  // namespace
}  // namespace warpwhy
