#include "python/gil.hpp"

#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <thread>
#include <utility>

namespace linden::python {
namespace {

/// Set while this thread works without the GIL. Unlike `PyGILState_Ensure`, restoring it is safe even after
/// the interpreter has ended.
thread_local PyThreadState* released_state = nullptr;
std::atomic<int> threads_at_work = 0;

void release() {
  ++threads_at_work;
  released_state = PyEval_SaveThread();
}

void take_back() {
  --threads_at_work;
  park_if_ended([] { PyEval_RestoreThread(std::exchange(released_state, nullptr)); });
}

}  // namespace

void park_thread() {
  while (true) pause();
}

// A solve asks for the GIL ten times a second, and is then parked. A long set-up is not waited for.
void wait_for_threads_at_exit() {
  pthread_atfork(nullptr, nullptr, [] { threads_at_work = released_state ? 1 : 0; });
  Py_AtExit([] {
    using namespace std::chrono_literals;
    const auto deadline = std::chrono::steady_clock::now() + 2s;
    while (threads_at_work > 0 && std::chrono::steady_clock::now() < deadline)
      std::this_thread::sleep_for(1ms);
  });
}

GilReleased::GilReleased() { release(); }
GilReleased::~GilReleased() { take_back(); }

GilHeld::GilHeld() : was_released_(released_state != nullptr) {
  if (was_released_) {
    take_back();
  } else {
    before_ = park_if_ended(PyGILState_Ensure);
  }
}

GilHeld::~GilHeld() {
  if (was_released_) {
    release();
  } else {
    PyGILState_Release(before_);
  }
}

}  // namespace linden::python
