#include "dense/broadcast.hpp"

#include "comm/polling.hpp"

namespace linden::dense {

Broadcast::Broadcast(const Communicator& comm, int root, std::vector<std::span<std::byte>> pieces)
    : comm_(comm),
      root_(root),
      place_((comm.rank() - root + comm.size()) % comm.size()),
      pieces_(std::move(pieces)) {
  if (place_ == 0) {
    pass_on();
  } else {
    arriving_ = comm_.start({}, messages(place_ <= 2 ? 0 : (place_ + 1) / 2));
  }
}

void Broadcast::advance() {
  if (arriving_ && poll(arriving_)) pass_on();
  poll(leaving_);
}

std::vector<Message> Broadcast::messages(int place) const {
  std::vector<Message> list;
  list.reserve(pieces_.size());
  for (const std::span<std::byte> piece : pieces_)
    list.push_back({(root_ + place) % comm_.size(), piece.data(), piece.size()});
  return list;
}

void Broadcast::pass_on() {
  if (place_ == 1) return;
  std::vector<Message> sends;
  const int first_child = place_ == 0 ? 1 : 2 * place_ - 1;
  for (int child = first_child; child < first_child + 2 && child < comm_.size(); ++child) {
    for (const Message& message : messages(child)) sends.push_back(message);
  }
  if (!sends.empty()) leaving_ = comm_.start(sends, {});
}

}  // namespace linden::dense
