#include "core/shared_library.hpp"

#include <dlfcn.h>

#include "core/fail.hpp"

namespace linden {

SharedLibrary::SharedLibrary(std::initializer_list<std::string> names, Binding binding) {
  const int mode = RTLD_LOCAL | (binding == Binding::now ? RTLD_NOW : RTLD_LAZY);
  for (const std::string& name : names) {
    name_ = name;
    handle_ = dlopen(name.empty() ? nullptr : name.c_str(), mode);
    if (handle_) return;
    failure_ = dlerror();
  }
}

void* SharedLibrary::address_of(const char* name) const {
  if (!handle_) return nullptr;
  // The default scope also has the dependencies of a module that was itself loaded at run time.
  return dlsym(name_.empty() ? RTLD_DEFAULT : handle_, name);
}

void* SharedLibrary::required_address_of(const char* name) const {
  void* address = address_of(name);
  if (!address) fail<ResourceError>("{} lacks the function {}", name_, name);
  return address;
}

}  // namespace linden
