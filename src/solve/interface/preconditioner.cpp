#include "linden/preconditioner.hpp"

#include "core/fail.hpp"
#include "core/scalar.hpp"

namespace linden {

template <class T>
void Preconditioner<T>::setup(const LinearSystem<T>& system, Reuse reuse) {
  if (!layout_ || *layout_ != system.layout()) reuse = Reuse::nothing;
  layout_ = std::make_shared<const Layout>(system.layout());
  try {
    build(system, reuse);
  } catch (...) {
    layout_.reset();  // A half-built preconditioner must be neither applied nor reused.
    throw;
  }
}

template <class T>
const Layout& Preconditioner<T>::domain() const {
  if (!layout_) fail("the preconditioner \"{}\" is not set up; call setup first", this->name());
  return *layout_;
}

#define INSTANTIATE(T) template class Preconditioner<T>;
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden
