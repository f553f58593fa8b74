#include "host/dirichlet.hpp"

#include "comm/where.hpp"
#include "core/fail.hpp"
#include "kernels/split.hpp"
#include "kernels/vector.hpp"

namespace linden::host {

FixedUnknowns::FixedUnknowns(const DecompositionData& ranks, std::span<const LocalIndex> listed) {
  const Communicator& comm = comm_of(ranks.layout());
  const LocalIndex owned = ranks.layout().owned();
  HostVector<char> fixed(ranks.size(), 0);
  check_on_each_rank(comm, [&] {
    for (const LocalIndex i : listed) {
      if (i < 0 || i >= ranks.size())
        fail("dirichlet lists local unknown {}, but there are only {}", i, ranks.size());
      fixed[ranks.place[i]] = 1;
    }
  });
  std::vector<char> listed_there(ranks.elsewhere.size());
  ranks.halo->start_back(fixed.data() + owned, listed_there.data(), 1).reset();
  for (std::size_t k = 0; k < listed_there.size(); ++k) {
    if (listed_there[k] && !std::exchange(fixed[ranks.elsewhere[k].row], 1))
      sources.push_back(ranks.elsewhere[k]);
  }
  ranks.halo->spread(fixed);
  for (LocalIndex place = 0; place < ranks.size(); ++place) {
    if (!fixed[place]) continue;
    local.push_back(ranks.local[place]);
    if (place < owned) rows.push_back(place);
  }
  any = comm.any(!rows.empty());
}

template <class T>
Dirichlet<T>::Dirichlet(const DecompositionData& ranks, const FixedUnknowns& fixed)
    : executor_(executor_of(ranks.layout())),
      rows_(upload(executor_, fixed.rows)),
      local_(upload(executor_, fixed.local)),
      zeros_(upload(executor_, HostVector<T>(fixed.local.size(), T(0)))),
      values_(executor_, fixed.rows.size()),
      passing_(executor_, fixed.rows.size()),
      sources_(ranks, fixed.sources) {}

template <class T>
void Dirichlet<T>::read(const T* local, Vector<T>& x) {
  sources_.put(local, x.data());
  save(x);
  check_on_each_rank(comm_of(x.layout()), [&] {
    const HostVector<T> values = download(executor_, values_.data(), values_.size());
    const auto bad = std::find_if_not(values.begin(), values.end(), is_finite<T>);
    if (bad == values.end()) return;
    fail("the Dirichlet value of local unknown {} is not a finite number",
         download(executor_, local_.data() + (bad - values.begin()), 1)[0]);
  });
}

template <class T>
void Dirichlet<T>::pass_through(const Vector<T>& x, Vector<T>& y) {
  take(x, passing_);
  put(rows_, passing_.data(), y.data());
}

template <class T>
void Dirichlet<T>::take(const Vector<T>& x, const Array<T>& into) const {
  executor_.map(static_cast<LocalIndex>(rows_.size()),
                kernels::Gather<T>{.from = rows_.data(), .x = x.data(), .y = into.data()});
}

template <class T>
void Dirichlet<T>::put(const Array<const LocalIndex>& places, const T* values, T* into) const {
  executor_.map(static_cast<LocalIndex>(places.size()),
                kernels::PutPart<T>{.to = places.data(), .x = values, .y = into});
}

#define INSTANTIATE(T) template class Dirichlet<T>;
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden::host
