#include "core/runtime/team.hpp"

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <future>
#include <thread>
#include <vector>

#ifdef _OPENMP
#include <omp.h>
#include <unistd.h>
#endif

namespace pairlens {
namespace {

constexpr double kCyclesWorthAThread = 6e5;
constexpr double kCyclesWorthWatching = 1e8;
constexpr std::chrono::milliseconds kPollPeriod{50};

// Unwinds a job that has been stopped, by a failure or by its caller.
struct Stopped {};

}  // namespace

#ifdef _OPENMP
bool has_openmp() { return true; }

int allowed_threads() { return omp_get_max_threads(); }

static const pid_t kFirstProcess = getpid();

void Team::on_openmp_threads(const std::function<void(Team&)>& job) {
  // In a forked child, LLVM's runtime can wait for threads that only the parent has.
  if (getpid() != kFirstProcess) return on_plain_threads(job);
#pragma omp parallel num_threads(threads_)
  omp_get_thread_num() == 0 ? lead(job) : help();
}
#else
bool has_openmp() { return false; }

int allowed_threads() {
  const char* asked = std::getenv("OMP_NUM_THREADS");
  return std::max(1, asked ? std::atoi(asked) : int(std::thread::hardware_concurrency()));
}

void Team::on_openmp_threads(const std::function<void(Team&)>& job) { on_plain_threads(job); }
#endif

void Team::on_plain_threads(const std::function<void(Team&)>& job) {
  std::vector<std::future<void>> helpers;  // each waits for its thread as it is destroyed
  helpers.reserve(threads_ - 1);
  attempt([&] {
    for (int i = 1; i < threads_; ++i) {
      helpers.push_back(std::async(std::launch::async, &Team::help, this));
    }
  });
  lead(job);
}

void Team::run(int threads, double cycles, const Poll& poll,
               const std::function<void(Team&)>& job) {
  Team team(int(std::clamp(cycles / kCyclesWorthAThread, 1.0, double(threads))));
  if (cycles < kCyclesWorthWatching) {
    team.on_plain_threads(job);  // starting and ending an OpenMP pool could outlast the job
  } else {
    // The region gets a thread of its own. That leaves the caller free to poll, and OpenMP's pool
    // dies with that thread: libgomp hangs in a forked child that inherits a pool.
    std::future<void> finished =
        std::async(std::launch::async, [&] { team.on_openmp_threads(job); });
    try {
      while (finished.wait_for(kPollPeriod) != std::future_status::ready) poll(team.done_);
    } catch (...) {
      team.stop_ = true;
      throw;  // the future's destructor waits for the job
    }
    finished.get();
  }
  if (team.failure_) std::rethrow_exception(team.failure_);
}

void Team::attempt(const std::function<void()>& work) {
  try {
    work();
  } catch (...) {
    if (!stop_.exchange(true)) failure_ = std::current_exception();
  }
}

void Team::lead(const std::function<void(Team&)>& job) {
  const DefaultArithmetic arithmetic;
  attempt([&] { job(*this); });
  const std::scoped_lock lock(mutex_);
  finished_ = true;
  step_posted_.notify_all();
}

void Team::help() {
  const DefaultArithmetic arithmetic;
  std::unique_lock lock(mutex_);
  for (int64_t seen = 0;;) {
    step_posted_.wait(lock, [&] { return finished_ || (step_ && steps_posted_ != seen); });
    if (finished_) return;
    seen = steps_posted_;
    const std::function<void()>& step = *step_;
    ++busy_helpers_;
    lock.unlock();
    attempt(step);
    lock.lock();
    if (--busy_helpers_ == 0) helpers_left_.notify_one();
  }
}

void Team::share(int64_t n_tasks, const std::function<void(Tasks&)>& worker) {
  Tasks tasks(n_tasks, stop_);
  const std::function<void()> step = [&] { worker(tasks); };
  if (threads_ > 1 && n_tasks > 1) {
    const std::scoped_lock lock(mutex_);
    step_ = &step;
    ++steps_posted_;
    step_posted_.notify_all();
  }
  attempt(step);
  std::unique_lock lock(mutex_);
  step_ = nullptr;  // a helper that has not woken yet is not waited for
  helpers_left_.wait(lock, [&] { return busy_helpers_ == 0; });
  if (stop_) throw Stopped{};
}

void Team::share_ranges(int64_t count, int64_t step,
                        const std::function<void(int64_t, int64_t)>& body) {
  share((count + step - 1) / step, [&](Tasks& tasks) {
    for (int64_t task; tasks.take(task);) body(task * step, std::min(count, (task + 1) * step));
  });
}

}  // namespace pairlens
