#pragma once
#include <atomic>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "audit/pairing.h"
#include "audit/scan_file.h"

namespace prejoin {

// A saved scan that nothing has been added to for this long is neither resumed nor merged.
constexpr Seconds saved_scan_lifetime = 24 * 3600;

// What a live scan has read so far, in a file that is named after the rules and the tables and so fits no other audit.
// It is a precaution: an audit that cannot keep one says so and goes on.
class ScanCheckpoint {
 public:
  // Keeps nothing. The job must outlive it.
  explicit ScanCheckpoint(const Job& job) : job_(&job), began_(job.clock().now()) {}

  // Starts afresh in this folder.
  void start(const std::string& folder, const AuditScope& scope);
  // Feeds the pairing all that an interrupted run had read. Throws Error if there is none.
  void resume(const std::string& folder, Pairing& pairing);

  [[nodiscard]] bool saving() const { return saving_; }
  [[nodiscard]] Seconds began() const { return began_; }
  // Where each segment of a resumed scan goes on from.
  [[nodiscard]] std::vector<ScanCursor> cursors(const AuditedTable& table) const;

  // Thread-safe.
  void save(const SavedPage& page);
  // After a failure: leaves the file and says so, if there is anything to resume.
  void keep();
  void remove();

 private:
  void claim(const std::string& folder, const Value& subject);
  void give_up(const Error& error);

  const Job* job_;
  Seconds began_;
  std::string path_;
  std::optional<FileLock> lock_;
  std::optional<ScanWriter> writer_;
  std::atomic<bool> saving_ = false;
  std::atomic<std::uint64_t> items_ = 0;
  std::map<std::size_t, std::vector<ScanCursor>> cursors_;  // by table
};

}  // namespace prejoin
