#include "cli/interruption.hpp"

#include <atomic>
#include <cstdint>
#include <ctime>

#include "io/drafts.hpp"

namespace linden::cli {
namespace {

// mpirun ends its ranks soon after a Ctrl-C, but passes SIGUSR1 on.
constexpr int signals[] = {SIGINT, SIGTERM, SIGUSR1};

std::atomic<std::int64_t> first_millisecond = -1;

void end_process(int signal) {
  io::remove_drafts();
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

// Launchers and `timeout` send one request twice, to the process and to its group.
void note(int signal) {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC, &time);
  const std::int64_t now = time.tv_sec * 1000 + time.tv_nsec / 1'000'000;
  std::int64_t first = -1;
  if (first_millisecond.compare_exchange_strong(first, now) || now - first < 1000) return;
  end_process(signal);
}

}  // namespace

void remove_drafts_on_signals() {
  for (const int signal : {SIGINT, SIGTERM, SIGUSR1, SIGHUP, SIGQUIT, SIGPIPE, SIGXCPU}) {
    struct sigaction action{};
    sigaction(signal, nullptr, &action);
    if (action.sa_handler != SIG_DFL) continue;  // It is ignored, as under nohup, or a profiler handles it.
    action.sa_handler = end_process;
    sigaction(signal, &action, nullptr);
  }
}

Interruption::Interruption() {
  struct sigaction action{};
  action.sa_handler = note;
  action.sa_flags = SA_RESTART;
  for (int k = 0; const int signal : signals) sigaction(signal, &action, &earlier_[k++]);
}

Interruption::~Interruption() {
  if (requested()) return;  // The duplicate of the signal may still arrive.
  for (int k = 0; const int signal : signals) sigaction(signal, &earlier_[k++], nullptr);
}

bool Interruption::requested() { return first_millisecond >= 0; }

}  // namespace linden::cli
