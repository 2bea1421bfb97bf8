#include "store/dynamodb/pipeline.h"

#include <aws/io/tls_channel_handler.h>
#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <condition_variable>
#include <utility>

#include "base/deflate.h"

namespace prejoin::dynamodb {
namespace {

constexpr Seconds never = std::numeric_limits<Seconds>::infinity();
constexpr Seconds first_backoff = 0.025;
constexpr Seconds longest_backoff = 5;
constexpr int max_failures = 12;
// An endpoint that has never answered is more likely wrong than busy.
constexpr int max_failures_at_first_contact = 3;
constexpr int max_delays = 50;
constexpr int max_renewals = 3;
constexpr Seconds stop_check_interval = 0.05;
constexpr Seconds longest_gathering = 0.002;
constexpr std::chrono::seconds grace_for_writes{5};

bool checksum_holds(const HttpReply& reply) {
  const std::string_view stated = reply.header("x-amz-crc32");
  return stated.empty() || stated == std::to_string(crc32_of(reply.body));
}

}  // namespace

struct Pipeline::Flights {
  std::deque<Answer> answers;  // never shrinks, so pointers into it last
  std::mutex mutex;
  std::condition_variable landed;
  std::vector<Answer*> arrivals;
  std::size_t awaited = 1;

  void arrive(Answer* answer) {
    std::unique_lock lock(mutex);
    arrivals.push_back(answer);
    const bool is_enough = arrivals.size() == awaited;
    lock.unlock();
    if (is_enough) landed.notify_one();
  }
};

Pipeline::Pipeline(Transport& transport, const Job& job, Mode mode)
    : transport_(&transport),
      job_(&job),
      mode_(mode),
      signer_(transport.endpoint(), transport.signing_region()),
      flights_(std::make_shared<Flights>()),
      jitter_(std::chrono::steady_clock::now().time_since_epoch().count()) {}

Pipeline::~Pipeline() {
  if (mode_ == Mode::writes && !job_->stop_requested()) await_flights();
}

Answer& Pipeline::store(Call call) {
  if (spare_.empty()) return flights_->answers.emplace_back(std::move(call));
  Answer& answer = *spare_.back();
  spare_.pop_back();
  answer.call = std::move(call);
  return answer;
}

void Pipeline::submit(Call call) {
  Answer& answer = store(std::move(call));
  if (answer.call.hold > 0) {
    held_.emplace(job_->clock().steady() + answer.call.hold, &answer);
  } else {
    ready_.push_back(&answer);
  }
  send_what_is_due();
}

void Pipeline::submit_unprocessed(Call call, bool made_progress) {
  call.delays = made_progress ? 1 : call.delays + 1;
  const std::string cause = fmt::format("The table {} is throttling", call.table);
  if (call.delays >= max_delays) throw endless_throttling(cause);
  call.brake->throttled(cause, *job_);
  Answer& answer = store(std::move(call));
  retry_later(answer, answer.call.delays);
}

bool Pipeline::has_room() const {
  return ready_.empty() && in_flight_.size() + arrived_.size() + paused_.size() < transport_->window() &&
         !job_->stop_requested();
}

Seconds Pipeline::release_what_is_due() {
  if (paused_.empty() && held_.empty()) return never;
  const Seconds now = job_->clock().steady();
  Seconds next_due = never;
  const auto release = [&](std::multimap<Seconds, Answer*>& waiting, auto to_ready) {
    const auto first_not_due = waiting.upper_bound(now);
    std::transform(waiting.begin(), first_not_due, to_ready, [](const auto& due) { return due.second; });
    waiting.erase(waiting.begin(), first_not_due);
    if (!waiting.empty()) next_due = std::min(next_due, waiting.begin()->first);
  };
  release(paused_, std::front_inserter(ready_));
  release(held_, std::back_inserter(ready_));
  return std::max(next_due - now, 0.001);
}

Seconds Pipeline::send_what_is_due() {
  if (job_->stop_requested()) return never;
  const Seconds until_release = release_what_is_due();
  while (!ready_.empty() && in_flight_.size() < transport_->window()) {
    Answer* answer = ready_.front();
    const Call& call = answer->call;
    if (const Seconds hold = call.brake == nullptr ? 0 : call.brake->admit(call.estimated_units, *job_); hold > 0) {
      return std::min(hold, until_release);
    }
    answer->refusal.reset();
    answer->credentials = transport_->credentials().get();
    OutgoingRequest request = signer_.request(transport_->target(call.operation), call.body, answer->credentials,
                                              transport_->server_second());
    transport_->pool().send(std::move(request), answer->reply,
                            [flights = flights_, answer] { flights->arrive(answer); });
    ready_.pop_front();
    in_flight_.insert(answer);
  }
  return until_release;
}

void Pipeline::collect_arrivals(Seconds patience) {
  std::unique_lock lock(flights_->mutex);
  const auto wait_for = [&](std::size_t arrivals, Seconds longest) {
    flights_->awaited = arrivals;
    flights_->landed.wait_for(lock, std::chrono::duration<Seconds>(longest),
                              [&] { return flights_->arrivals.size() >= arrivals; });
  };
  // With many small writes in flight, waking for each reply would cost more than handling it.
  if (mode_ == Mode::writes) wait_for(in_flight_.size() / 8, std::min(patience, longest_gathering));
  wait_for(1, patience);
  for (Answer* answer : flights_->arrivals) {
    in_flight_.erase(answer);
    arrived_.push_back(answer);
  }
  flights_->arrivals.clear();
}

void Pipeline::await_flights() {
  const auto deadline = std::chrono::steady_clock::now() + grace_for_writes;
  while (!in_flight_.empty() && std::chrono::steady_clock::now() < deadline) collect_arrivals(stop_check_interval);
}

void Pipeline::fail_if_never_trusted() {
  if (transport_->ever_answered()) return;
  HttpPool& pool = transport_->pool();
  if (const int error = pool.take_handshake_error(); error != 0) throw pool.explain(error);
  // Through a proxy, only the request itself tells.
  for (const Answer* answer : arrived_) {
    if (aws_error_code_is_tls(answer->reply.network_error)) throw pool.explain(answer->reply.network_error);
  }
}

Answer* Pipeline::next() {
  if (handed_out_ != nullptr) spare_.push_back(std::exchange(handed_out_, nullptr));
  while (true) {
    if (mode_ == Mode::reads) job_->check_stop();
    if (!stopped_ && job_->stop_requested() && mode_ == Mode::writes) {
      stopped_ = true;
      await_flights();
    }
    if (!arrived_.empty()) {
      Answer* answer = arrived_.front();
      arrived_.pop_front();
      if (conclude(*answer)) return handed_out_ = answer;
      continue;
    }
    if (stopped_ || (ready_.empty() && held_.empty() && paused_.empty() && in_flight_.empty())) return nullptr;
    // Replies come in real time, while brakes and pauses run on the job's clock.
    const Seconds until_due = send_what_is_due();
    if (!in_flight_.empty()) {
      collect_arrivals(std::min(until_due, stop_check_interval));
      fail_if_never_trusted();
    } else {
      // Another worker's reply may give units back to the brake, so look again soon.
      job_->clock().sleep(std::min(until_due, stop_check_interval));
    }
  }
}

Answer* Pipeline::next_success() {
  Answer* answer = next();
  if (answer != nullptr && answer->refusal) throw error_of(*answer);
  return answer;
}

ServiceError Pipeline::error_of(const Answer& refused) const {
  return refused.refusal->error(
      {refused.call.operation, refused.call.table, transport_->place(), refused.credentials->origin});
}

std::vector<std::size_t> Pipeline::in_doubt() const {
  std::vector<std::size_t> tags;
  tags.reserve(in_flight_.size());
  for (const Answer* answer : in_flight_) tags.push_back(answer->call.tag);
  for (const Answer* answer : ready_) {
    if (answer->call.maybe_landed) tags.push_back(answer->call.tag);
  }
  for (const auto& [due, answer] : paused_) {
    if (answer->call.maybe_landed) tags.push_back(answer->call.tag);
  }
  return tags;
}

bool Pipeline::conclude(Answer& answer) {
  const HttpReply& reply = answer.reply;
  if (reply.network_error != 0) {
    retry_failed(answer, transport_->pool().explain(reply.network_error));
    return false;
  }
  transport_->count_reply();
  if (!checksum_holds(reply)) {
    retry_failed(answer,
                 Error(ErrorCode::unavailable,
                       fmt::format("Replies from DynamoDB {} keep failing their checksum.", transport_->place()),
                       "Check for a proxy that rewrites them."));
    return false;
  }
  return reply.status == 200 || conclude_refusal(answer);
}

bool Pipeline::conclude_refusal(Answer& answer) {
  Call& call = answer.call;
  const Refusal& refusal = answer.refusal.emplace(answer.reply.status, answer.reply.body);
  switch (refusal.kind()) {
    case Refusal::Kind::final:
      return true;
    case Refusal::Kind::fault:
      if (call.optional && refusal.type().empty() && answer.reply.status == 500) return true;
      retry_failed(answer, error_of(answer));
      return false;
    case Refusal::Kind::throttled:
      if (call.brake != nullptr) {
        call.brake->correct(call.estimated_units, 0);
        call.brake->throttled(refusal.throttle_cause(call.table), *job_);
      }
      [[fallthrough]];
    case Refusal::Kind::contended:
      // What is in progress is this very transaction, which something on the way may have sent twice.
      call.maybe_landed |= refusal.type() == "TransactionInProgressException";
      if (++call.delays >= max_delays) throw error_of(answer);
      retry_later(answer, call.delays);
      return false;
    case Refusal::Kind::bad_signature:
      if (!transport_->adopt_server_time(answer.reply.header("date"))) throw error_of(answer);
      break;
    case Refusal::Kind::expired_credentials:
      transport_->credentials().discard(*answer.credentials);
      break;
  }
  if (++call.renewals >= max_renewals) throw error_of(answer);
  retry_later(answer, call.renewals);
  return false;
}

void Pipeline::retry_failed(Answer& answer, const Error& last_error) {
  Call& call = answer.call;
  call.maybe_landed |= answer.reply.sent;
  if (++call.failures >= (transport_->ever_answered() ? max_failures : max_failures_at_first_contact))
    throw Error(last_error);
  retry_later(answer, call.failures);
}

void Pipeline::retry_later(Answer& answer, int attempts) {
  const Seconds longest = std::min(std::ldexp(first_backoff, attempts - 1), longest_backoff);
  paused_.emplace(job_->clock().steady() + std::uniform_real_distribution<Seconds>(0, longest)(jitter_), &answer);
}

Error unexpected_reply(const Call& call, std::string_view problem) {
  return {ErrorCode::unavailable,
          fmt::format("The reply to {} is not what DynamoDB sends: {}", call.operation, problem),
          "Check the endpoint (--endpoint-url, AWS_ENDPOINT_URL) and any proxy."};
}

}  // namespace prejoin::dynamodb
