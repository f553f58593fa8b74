#pragma once

#include "solve/driver/fallback_chain.hpp"

namespace linden {

/// A fallback chain on the ranks, and with the halo exchange, that the options ask for. If rows must move for
/// that, so do b and x, and only the ranks that solve call the callback. Every call is collective, and trusts
/// its arguments.
template <class T>
class PlacedSolver {
 public:
  PlacedSolver(const LinearSystem<T>& system, const SolverChoice<T>& choice);

  // These are FallbackChain's.
  void update(const LinearSystem<T>& system, Change change);
  Result solve(const Vector<T>& b, Vector<T>& x, const SolverOptions& options, const Callback& callback);
  void precondition(const Vector<T>& r, Vector<T>& z);

 private:
  void plan_moves(const LinearSystem<T>& system, const Traits& traits);
  /// Brings each node's unknowns onto one rank, if the system is numbered field after field.
  void plan_interleaving(const LinearSystem<T>& system, const Traits& traits);
  LinearSystem<T> placed(const LinearSystem<T>& system);
  void among_workers(const std::function<void()>& work) const;
  void describe(Result& result) const;

  ExchangeOptions exchange_;
  bool by_metis_;
  int stacked_fields_ = 1;
  std::vector<int> weights_;  ///< Empty unless rows move. A rank with weight 0 is idle.
  std::optional<Redistribution> moves_;
  Layout layout_;  ///< After the move, over the ranks that work, or over those that do not.
  std::optional<FallbackChain<T>> chain_;  ///< Empty on an idle rank.
  double moving_seconds_ = 0;              ///< Spent on matrices since the last solve.
};

}  // namespace linden
