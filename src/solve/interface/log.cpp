#include "solve/interface/log.hpp"

#include <utility>

namespace linden {
namespace {

thread_local SolveLog* current = nullptr;

}  // namespace

SolveLog::SolveLog() : outer_(std::exchange(current, this)) {}
SolveLog::~SolveLog() { current = outer_; }

void SolveLog::note_run(const Result& result) {
  constexpr std::size_t most_runs = 4;
  if (!current) return;
  current->iterations_.push_back(result.iterations);
  current->runs_.push_back(
      {std::ssize(current->iterations_), result.method, result.history, result.residual});
  if (current->runs_.size() > most_runs) current->runs_.pop_front();
}

void SolveLog::note_hierarchy(std::vector<LevelSize> levels) {
  if (current) current->hierarchy_ = std::move(levels);
}

}  // namespace linden
