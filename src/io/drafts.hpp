#pragma once

// The files that are still being written under a hidden name. The library handles no signals, so a program
// that does may remove them before it ends.

#include <string>

namespace linden::io {

/// Lists a file as a draft while it lives.
class ListedDraft {
 public:
  explicit ListedDraft(const std::string& path);
  ListedDraft(const ListedDraft&) = delete;
  ListedDraft& operator=(const ListedDraft&) = delete;
  ~ListedDraft();

 private:
  int slot_ = -1;
};

/// Safe in a signal handler.
void remove_drafts() noexcept;

}  // namespace linden::io
