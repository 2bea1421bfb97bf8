#include <filesystem>

#include "audit/partial.h"
#include "unit/audit/blog_fixture.h"

namespace prejoin::blog_fixture {
namespace {

namespace fs = std::filesystem;

class Resume : public testing::Test {
 protected:
  Resume() {
    expected = rig.findings();
    table.store.on_read = [this](const TableSchema&, const Key&, ItemView, bool consistent) {
      scanned += consistent ? 0 : 1;
    };
  }

  void interrupt_after(std::uint64_t items, bool resume = false) {
    table.store.between_operations = [&] {
      if (scanned >= items) throw Error(ErrorCode::unavailable, "The network went.", "");
    };
    EXPECT_TRUE(
        mentions(error_of([&] { return rig.findings({.checkpoint_folder = folder, .resume = resume}); }), "network"));
    table.store.between_operations = nullptr;
  }

  Lines resumed() { return rig.findings({.checkpoint_folder = folder, .resume = true}); }
  [[nodiscard]] fs::path saved_file() const { return fs::directory_iterator(folder)->path(); }

  LiveTable table{blog_of(40)};
  AuditRig rig{rules_with(author_rule), table.store};
  std::string folder = rig.folder.file("saved");
  Lines expected;
  std::uint64_t scanned = 0;
};

TEST_F(Resume, ReadsEachItemOnceHoweverOftenItIsInterrupted) {
  interrupt_after(15);
  EXPECT_EQ(fs::status(saved_file()).permissions(), fs::perms::owner_read | fs::perms::owner_write);
  interrupt_after(30, true);
  interrupt_after(50, true);  // while confirming
  EXPECT_EQ(resumed(), expected);
  EXPECT_EQ(scanned, 50);
  EXPECT_EQ(rig.summary.items_read, 50);
  EXPECT_TRUE(fs::is_empty(folder));
}

TEST_F(Resume, GivesTheSameFindingsOrAnErrorWhereverTheFileWasCut) {
  interrupt_after(12);
  const fs::path path = saved_file();
  const std::string whole = read_file(path, 1 << 20);
  std::size_t resumable = 0;
  for (std::size_t length = 0; length <= whole.size(); length += 23) {
    std::ofstream(path) << whole.substr(0, length);
    resumable += error_of([&] {
                   EXPECT_EQ(resumed(), expected) << length;
                   EXPECT_EQ(rig.summary.items_read, 50) << length;
                 }).empty()
                     ? 1
                     : 0;
  }
  EXPECT_GT(resumable, 10);
}

TEST_F(Resume, TakesNoScanUnlessAsked) {
  interrupt_after(20);
  scanned = 0;
  EXPECT_EQ(rig.findings({.checkpoint_folder = folder}), expected);
  EXPECT_EQ(scanned, 50);
}

TEST_F(Resume, RefusesAScanUnderOtherRules) {
  interrupt_after(20);
  AuditRig other(rules_with(author_rule) + "# edited", table.store);
  EXPECT_TRUE(mentions(error_of([&] { return other.findings({.checkpoint_folder = folder, .resume = true}); }),
                       "nothing to resume"));
  EXPECT_EQ(resumed(), expected);
}

TEST_F(Resume, RefusesAndRemovesAnOldScan) {
  interrupt_after(20);
  fs::last_write_time(saved_file(), fs::file_time_type::clock::now() - std::chrono::hours(25));
  EXPECT_TRUE(mentions(error_of([&] { return resumed(); }), "nothing to resume"));
  EXPECT_TRUE(fs::is_empty(folder));
}

TEST_F(Resume, AuditsAllTheSameWhereNothingCanBeSaved) {
  std::ofstream(folder) << "a file, not a folder";
  EXPECT_EQ(rig.findings({.checkpoint_folder = folder}), expected);
}

class Merge : public testing::Test {
 protected:
  static std::string shard(AuditRig& of, const ScanShard& shard, const AuditOptions& options = {}) {
    const std::string path = of.folder.file(fmt::format("{}-of-{}{}", shard.index, shard.count, shard.run));
    write_partial(*of.data, options, shard, path, of.job);
    return path;
  }

  std::string refusal(const Lines& paths) {
    return error_of([&] { return rig.findings({.partials = paths}); });
  }

  AuditRig rig{rules_with(author_rule), blog_of(60), AuditRig::On::local_store};
  std::string first = shard(rig, {0, 2});
};

TEST_F(Merge, NeedsEveryShardOfOneRunOnce) {
  EXPECT_EQ(rig.findings({.partials = {shard(rig, {1, 2}), first}}), rig.findings());
  EXPECT_TRUE(mentions(refusal({first}), "1 of 2 shards is missing: 1."));
  EXPECT_TRUE(mentions(refusal({first, first}), "same shard"));
  EXPECT_TRUE(mentions(refusal({first, shard(rig, {1, 3})}), "another run"));
  EXPECT_TRUE(mentions(refusal({first, shard(rig, {1, 2, "later"})}), "another run"));
}

TEST_F(Merge, RefusesOtherRulesOrData) {
  AuditRig edited(rules_with(author_rule) + "# edited", *rig.store);
  EXPECT_TRUE(mentions(refusal({first, shard(edited, {1, 2})}), "different rules file"));
  AuditRig files(rules_with(author_rule), blog_of(60), AuditRig::On::files);
  const std::string from_files = shard(files, {0, 1});
  EXPECT_TRUE(mentions(refusal({from_files}), "different source of data"));
  EXPECT_TRUE(mentions(error_of([&] { return files.findings({.whole_items = true, .partials = {from_files}}); }),
                       "--for-plan"));
}

TEST_F(Merge, RefusesAnOldScanOfALiveTable) {
  rig.clock.sleep(25 * 3600);
  EXPECT_TRUE(mentions(refusal({first, shard(rig, {1, 2})}), "over 24 hours old"));
}

TEST_F(Merge, RefusesAFileThatIsCutOrDamagedAnywhere) {
  const std::string second = shard(rig, {1, 2});
  const std::string whole = read_file(second, 1 << 20);
  const Lines expected = rig.findings();
  for (std::size_t position = 0; position < whole.size(); position += 3) {
    std::ofstream(second) << whole.substr(0, position);
    EXPECT_NE(refusal({first, second}), "") << position;
    std::string damaged = whole;
    damaged[position] ^= 0x10;
    std::ofstream(second) << damaged;
    // Deflate has bits that mean nothing.
    error_of([&] { EXPECT_EQ(rig.findings({.partials = {first, second}}), expected) << position; });
  }
}

}  // namespace
}  // namespace prejoin::blog_fixture
