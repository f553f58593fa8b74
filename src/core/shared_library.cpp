#include "core/shared_library.hpp"

#include <dlfcn.h>

namespace linden {

SharedLibrary::SharedLibrary(std::initializer_list<std::string> names) {
  for (const std::string& name : names) {
    handle_ = dlopen(name.empty() ? nullptr : name.c_str(), RTLD_LAZY | RTLD_LOCAL);
    if (handle_) return;
    failure_ = dlerror();
  }
}

void* SharedLibrary::address_of(const char* name) const { return handle_ ? dlsym(handle_, name) : nullptr; }

}  // namespace linden
