#include <fcntl.h>
#include <openssl/crypto.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <ctime>
#include <new>
#include <tuple>

#include "base/file.h"
#include "cli/arguments.h"
#include "cli/terminal.h"

namespace prejoin::cli {
namespace {

Job* running_job = nullptr;
bool someone_is_watching = false;
std::atomic<int> first_signal = 0;
std::atomic<Seconds> first_signal_time = 0;

void on_stop_signal(int number) {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC, &time);
  const Seconds now = static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) / 1e9;
  if (running_job->stop_requested()) {
    // `timeout` signals the process and then its group, which is one request.
    if (number == first_signal && now - first_signal_time < 0.05) return;
    std::signal(number, SIG_DFL);
    std::raise(number);
  }
  first_signal = number;
  first_signal_time = now;
  running_job->request_stop();
  constexpr std::string_view notice = "\r\nStopping. Press Ctrl-C again to end at once.\n";
  if (number == SIGINT && someone_is_watching) {
    const int interrupted_errno = errno;
    std::ignore = write(STDERR_FILENO, notice.data(), notice.size());
    errno = interrupted_errno;
  }
}

void stop_on_signals(Job& job) {
  running_job = &job;
  someone_is_watching = log_is_terminal();
  // No SA_RESTART, so that Ctrl-C also ends a wait for input.
  struct sigaction action{};
  action.sa_handler = on_stop_signal;
  for (const int number : {SIGINT, SIGTERM}) sigaction(number, &action, nullptr);
  // These become failed writes, which unwind and so leave no temporary files behind.
  for (const int number : {SIGPIPE, SIGXFSZ}) std::signal(number, SIG_IGN);
}

// Once there are threads, Linux stalls them for many milliseconds each time that it doubles the table of descriptors.
void make_room_for_connections() {
  constexpr int descriptors = 1000;
  const Descriptor last(fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, descriptors));
}

int run_program(std::vector<std::string> words) {
  // The AWS runtime's threads may still be closing connections at exit. Only the first use of OpenSSL can ask for this.
  OPENSSL_init_crypto(OPENSSL_INIT_NO_ATEXIT, nullptr);
  make_room_for_connections();
  static Job job(system_clock(), terminal_progress());
  stop_on_signals(job);
  try {
    const Exit status = run_command_line(std::move(words), job);
    flush_output();
    return static_cast<int>(status);
  } catch (const Error& error) {
    if (output_closed()) return 128 + SIGPIPE;  // silently, as any filter ends under `head`
    log_error(error);
  } catch (const std::bad_alloc&) {
    log_error({ErrorCode::unavailable, "Out of memory.", "Lower --memory, so that more is spilled to disk."});
  } catch (const std::exception& error) {
    log_error({ErrorCode::unavailable, std::string("Unexpected failure: ") + error.what(),
               "This is a fault in prejoin. Please report it, with the command that you ran."});
  }
  return static_cast<int>(Exit::error);
}

}  // namespace
}  // namespace prejoin::cli

int main(int argc, char** argv) { return prejoin::cli::run_program({argv + 1, argv + argc}); }
