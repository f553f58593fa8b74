#include "dense/linpack/run.hpp"

#include "comm/job_meter.hpp"
#include "dense/elimination.hpp"
#include "dense/linpack/refinement.hpp"

namespace linden::dense {
namespace {

RankWork work_of(const Crew& crew) {
  RankWork work;
  for (int worker = 0; worker < crew.workers(); ++worker) {
    (worker < crew.cores() ? work.core_flops : work.device_flops) += crew.tally(worker).flops;
    work.rate += crew.tally(worker).rate();
  }
  return work;
}

}  // namespace

Outcome run_case(const Case& wanted, Precision precision, const Grid& grid, Crew& crew, Options options,
                 const Watcher& watcher) {
  const Communicator& comm = grid.all;
  options.look_ahead = options.look_ahead && wanted.look_ahead;
  Outcome outcome;
  JobMeter meter(comm);
  const auto timed = [&](const auto& solve) {
    crew.clear_tallies();
    comm.barrier();
    meter.restart();
    const Timer timer;
    solve();
    outcome.seconds = comm.max(timer.seconds());
    outcome.energy = meter.read();
    if (!comm.any(crew.devices() > 0)) outcome.energy.devices.reset();
    outcome.work = comm.all_gather(work_of(crew));
  };
  const auto factoring = [&](double fraction) { watcher("factoring", fraction); };

  watcher("making the matrix", 0);
  DenseMatrix<double> A(grid, crew, wanted.order, wanted.block);
  fill_with_hpl_matrix(A);
  const std::vector<double> b = hpl_right_hand_side(wanted.order);
  if (precision == Precision::full) {
    Lu<double> lu(A, options);
    outcome.x = b;
    timed([&] {
      lu.factor(factoring);
      lu.solve(outcome.x);
    });
    watcher("checking", 0);
    fill_with_hpl_matrix(A);
  } else {
    DenseMatrix<float> rounded(grid, crew, wanted.order, wanted.block);
    // Taking pages from the system is no more timed than it is for A.
    rounded.for_each_piece([&](Offset k, Offset first, Offset count) {
      std::fill_n(rounded.column(k).row(first), count * rounded.stride(), 0.0F);
    });
    Lu<float> lu(rounded, options);
    timed([&] {
      round_to_single(A, rounded);
      lu.factor(factoring);
      watcher("refining", 0);
      outcome.refinement_steps = refine(A, lu, b, outcome.x, wanted.threshold);
    });
    watcher("checking", 0);
  }

  outcome.test = {.order = wanted.order,
                  .r = infinity_norm(residual_of(A, outcome.x, b)),
                  .a = infinity_norm(A),
                  .x = infinity_norm(outcome.x),
                  .b = infinity_norm(b)};
  outcome.passed = comm.all(outcome.test.scaled() < wanted.threshold);
  return outcome;
}

double bytes_for(const Case& wanted, Precision precision, double row_share, double column_share) {
  constexpr double small_things = 16 << 20, padding = 32;
  const bool mixed = precision == Precision::mixed;
  const auto n = static_cast<double>(wanted.order),
             block = std::min(n + 1, static_cast<double>(wanted.block));
  const double stride = block + (block < 32 ? 0 : padding / (mixed ? 1.5 : 2));
  const double rows = std::min(n, row_share * n + block),
               columns = std::ceil(column_share * n / block) * stride;
  const double panels =
      wanted.grid.columns > 1 ? Elimination<double>::steps_at_once * (rows + block) * stride : 0;
  const double exchanged = wanted.grid.rows > 1 ? 3 * block * columns : 0;
  const double vectors = (mixed ? 2 * most_refinement_steps + 16 : 16) * n;
  return (mixed ? 12 : 8) * rows * columns + (mixed ? 4 : 8) * (panels + exchanged) + 8 * vectors +
         small_things;
}

}  // namespace linden::dense
