// What a build without MUMPS has in place of mumps_library.cpp.

#include <complex>

#include "linden/error.hpp"
#include "solve/direct/mumps_library.hpp"

namespace linden::direct {

std::string mumps_obstacle() {
  return "this build has no MUMPS; install version 5.3 or later as shared libraries (on Debian, "
         "libmumps-dev) and configure Linden again, with MPI";
}

template <class W>
std::unique_ptr<MumpsInstance<W>> start_mumps(const Layout& /*layout*/, MumpsPattern /*pattern*/) {
  throw ResourceError(mumps_obstacle());
}

template std::unique_ptr<MumpsInstance<double>> start_mumps(const Layout&, MumpsPattern);
template std::unique_ptr<MumpsInstance<std::complex<double>>> start_mumps(const Layout&, MumpsPattern);

}  // namespace linden::direct
