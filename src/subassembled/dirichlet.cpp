#include "subassembled/dirichlet.hpp"

#include "comm/where.hpp"
#include "core/fail.hpp"
#include "sparse/vector_kernels.hpp"

namespace linden::subassembled {

DirichletUnknowns::DirichletUnknowns(const DecompositionData& decomposition,
                                     std::span<const LocalIndex> listed) {
  const Communicator& comm = comm_of(decomposition.layout());
  const LocalIndex owned = decomposition.layout().owned();
  HostVector<char> fixed(decomposition.size(), 0);
  check_on_each_rank(comm, [&] {
    for (const LocalIndex i : listed) {
      if (i < 0 || i >= decomposition.size())
        fail("dirichlet lists local unknown {}, but there are only {}", i, decomposition.size());
      fixed[decomposition.iperm[i]] = 1;
    }
  });
  std::vector<char> listed_there(decomposition.remote_copies.size());
  decomposition.halo->start_back(fixed.data() + owned, listed_there.data(), 1).reset();
  for (std::size_t k = 0; k < listed_there.size(); ++k) {
    const Copy& copy = decomposition.remote_copies[k];
    if (!listed_there[k] || fixed[copy.row]) continue;
    fixed[copy.row] = 1;
    sources.push_back(copy);
  }
  decomposition.halo->scatter_forward(fixed);
  for (LocalIndex row = 0; row < decomposition.size(); ++row) {
    if (!fixed[row]) continue;
    local.push_back(decomposition.perm[row]);
    if (row < owned) rows.push_back(row);
  }
  any = comm.any(!rows.empty());
}

template <class T>
DirichletValues<T>::DirichletValues(const DecompositionData& decomposition, const DirichletUnknowns& fixed)
    : executor_(executor_of(decomposition.layout())),
      rows_(upload(executor_, fixed.rows)),
      local_(upload(executor_, fixed.local)),
      zeros_(upload(executor_, HostVector<T>(fixed.local.size(), T(0)))),
      values_(executor_, fixed.rows.size()),
      passing_(executor_, fixed.rows.size()),
      sources_(decomposition, fixed.sources) {}

template <class T>
void DirichletValues<T>::read(const T* local, Vector<T>& x) {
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
void DirichletValues<T>::pass_through(const Vector<T>& x, Vector<T>& y) {
  take(x, passing_);
  put(rows_, passing_.data(), y.data());
}

template <class T>
void DirichletValues<T>::take(const Vector<T>& x, const Array<T>& into) const {
  executor_.map(static_cast<LocalIndex>(rows_.size()),
                kernels::Gather<T>{.from = rows_.data(), .x = x.data(), .y = into.data()});
}

template <class T>
void DirichletValues<T>::put(const Array<const LocalIndex>& indices, const T* values, T* into) const {
  executor_.map(static_cast<LocalIndex>(indices.size()),
                kernels::Scatter<T>{.to = indices.data(), .x = values, .y = into});
}

#define INSTANTIATE(T) template class DirichletValues<T>;
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden::subassembled
