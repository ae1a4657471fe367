// Threads, progress and cancellation.
#pragma once

#include <atomic>
#include <cfenv>
#include <condition_variable>
#include <cstdint>
#include <exception>
#include <functional>
#include <mutex>

namespace pairlens {

// Round to nearest and keep denormals, whatever another library has set on this thread.
class DefaultArithmetic {
 public:
  DefaultArithmetic() {
    std::fegetenv(&saved_);
    std::fesetenv(FE_DFL_ENV);
  }
  ~DefaultArithmetic() { std::fesetenv(&saved_); }
  DefaultArithmetic(const DefaultArithmetic&) = delete;

 private:
  std::fenv_t saved_;
};

// Hands out the task numbers of one parallel step, first come first served.
class Tasks {
 public:
  Tasks(int64_t count, const std::atomic<bool>& stop) : count_(count), stop_(stop) {}
  bool take(int64_t& task) { return !stop_ && (task = next_++) < count_; }

 private:
  const int64_t count_;
  const std::atomic<bool>& stop_;
  std::atomic<int64_t> next_{0};
};

// One thread leads a job, and the others sleep between its parallel steps. A parallel region for
// each step would be simpler, but OpenMP spins at each barrier: on a busy machine that made short
// jobs ten times slower.
class Team {
 public:
  // Called on the caller's thread with the pairs done so far. It throws to stop the run.
  using Poll = std::function<void(int64_t done)>;

  // Runs `job` on at most `threads` threads: fewer if its rough cost in `cycles` is small.
  static void run(int threads, double cycles, const Poll& poll,
                  const std::function<void(Team&)>& job);

  // Each thread calls `worker` at most once, and takes tasks until none is left.
  void share(int64_t n_tasks, const std::function<void(Tasks&)>& worker);

  // Calls `body` on consecutive ranges of [0, count).
  void share_ranges(int64_t count, int64_t step,
                    const std::function<void(int64_t begin, int64_t end)>& body);

  int threads() const { return threads_; }
  bool stopped() const { return stop_.load(std::memory_order_relaxed); }
  void report(int64_t pairs) { done_.fetch_add(pairs, std::memory_order_relaxed); }

 private:
  explicit Team(int threads) : threads_(threads) {}

  void lead(const std::function<void(Team&)>& job);
  void help();
  void on_plain_threads(const std::function<void(Team&)>& job);
  void on_openmp_threads(const std::function<void(Team&)>& job);
  // Stops the job at the first exception, and keeps that one.
  void attempt(const std::function<void()>& work);

  const int threads_;
  std::atomic<bool> stop_{false};
  std::exception_ptr failure_;

  std::mutex mutex_;  // guards the rest, up to done_
  std::condition_variable step_posted_, helpers_left_;
  const std::function<void()>* step_ = nullptr;
  int64_t steps_posted_ = 0;
  int busy_helpers_ = 0;
  bool finished_ = false;

  alignas(64) std::atomic<int64_t> done_{0};
};

bool has_openmp();

// What OpenMP would use on this thread; without it, OMP_NUM_THREADS or the number of CPUs.
int allowed_threads();

}  // namespace pairlens
