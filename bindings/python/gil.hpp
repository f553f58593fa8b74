#pragma once

// Letting go of the GIL and taking it back, also while Python ends beside a daemon thread that is at work.
//
// Up to version 3.13, Python ends such a thread with `pthread_exit` as soon as it asks for the GIL. Unwinding
// through C++ that way aborts the process, so the thread is parked instead, as later versions do themselves.

#include <Python.h>
#include <cxxabi.h>

namespace linden::python {

/// Sleeps until the process ends.
[[noreturn]] void park_thread();

/// Makes the process wait briefly, as it ends, for threads that are still in Linden's code, whose static data
/// is destroyed next.
void wait_for_threads_at_exit();

/// Returns `work()`, which calls Python.
template <class Work>
auto park_if_ended(const Work& work) {
#ifdef __GLIBCXX__
  try {
    return work();
  } catch (const abi::__forced_unwind&) {
    park_thread();
  }
#else
  return work();
#endif
}

class GilReleased {
 public:
  GilReleased();
  GilReleased(const GilReleased&) = delete;
  GilReleased& operator=(const GilReleased&) = delete;
  ~GilReleased();
};

/// For any thread, whether or not it holds the GIL already.
class GilHeld {
 public:
  GilHeld();
  GilHeld(const GilHeld&) = delete;
  GilHeld& operator=(const GilHeld&) = delete;
  ~GilHeld();

 private:
  bool was_released_;
  PyGILState_STATE before_{};  ///< Unless a GilReleased had let the GIL go.
};

template <class Work>
auto with_the_gil(const Work& work) {
  const GilHeld held;
  return park_if_ended(work);
}

}  // namespace linden::python
