#include "io/stream.hpp"

#include <zlib.h>

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "core/fail.hpp"
#include "core/text.hpp"
#include "io/packing.hpp"

namespace linden::io {
namespace {

using namespace std::string_view_literals;

class FunctionStream final : public Stream {
 public:
  explicit FunctionStream(std::function<std::size_t(std::span<char>)> read) : read_(std::move(read)) {}
  std::size_t read(std::span<char> bytes) override { return read_(bytes); }

 private:
  std::function<std::size_t(std::span<char>)> read_;
};

/// One layer of a file. It shows its first bytes without using them up, and may not grow without bound.
class Layer final : public Stream {
 public:
  Layer(std::unique_ptr<Stream> inner, Packed origin)
      : inner_(std::move(inner)), origin_(std::move(origin)), head_(signature_bytes, '\0') {
    head_.resize(inner_->read(head_));
  }
  std::string_view head() const { return head_; }

  std::size_t read(std::span<char> bytes) override {
    const std::size_t held = head_.copy(bytes.data(), bytes.size());
    head_.erase(0, held);
    const std::size_t count = held + inner_->read(bytes.subspan(held));
    origin_.limit(given_ += static_cast<std::int64_t>(count));
    return count;
  }

 private:
  std::unique_ptr<Stream> inner_;
  Packed origin_;
  std::string head_;
  std::int64_t given_ = 0;
};

/// Not left to libarchive, which does not test gzip's checksum.
class Gunzip final : public Stream {
 public:
  Gunzip(std::unique_ptr<Stream> inner, std::string name) : inner_(std::move(inner)), name_(std::move(name)) {
    constexpr int with_gzip_header = 16;
    if (inflateInit2(&state_, MAX_WBITS + with_gzip_header) != Z_OK) throw std::bad_alloc();
  }
  Gunzip(const Gunzip&) = delete;
  Gunzip& operator=(const Gunzip&) = delete;
  ~Gunzip() override { inflateEnd(&state_); }

  std::size_t read(std::span<char> bytes) override {
    std::size_t done = 0;
    while (done < bytes.size() && refill()) {
      const auto room = static_cast<uInt>(std::min(bytes.size() - done, std::size_t{1} << 30));
      state_.next_out = reinterpret_cast<Bytef*>(bytes.data() + done);
      state_.avail_out = room;
      const int status = inflate(&state_, Z_NO_FLUSH);
      done += room - state_.avail_out;
      // Parallel compressors write several members, one after the other.
      between_members_ = status == Z_STREAM_END;
      if (between_members_) {
        inflateReset(&state_);
      } else if (status != Z_OK) {
        fail("{}: the gzip data are damaged ({})", name_, state_.msg ? state_.msg : zError(status));
      }
    }
    return done;
  }

 private:
  /// Whether there is more input. Zeros may pad the last member.
  bool refill() {
    for (;; ++state_.next_in, --state_.avail_in) {
      if (state_.avail_in == 0) {
        state_.next_in = reinterpret_cast<Bytef*>(input_.data());
        state_.avail_in = static_cast<uInt>(inner_->read(input_));
      }
      if (state_.avail_in == 0 || !between_members_ || *state_.next_in != 0) break;
    }
    if (state_.avail_in == 0 && !between_members_) fail("{}: the gzip data are cut off", name_);
    return state_.avail_in > 0;
  }

  std::unique_ptr<Stream> inner_;
  std::string name_;
  std::vector<char> input_ = std::vector<char>(1 << 18);
  z_stream state_{};
  bool between_members_ = false;
};

/// UTF-16 or UTF-32, as UTF-8.
class FromWide final : public Stream {
 public:
  FromWide(std::unique_ptr<Stream> inner, int unit_bytes, bool big_endian)
      : inner_(std::move(inner)), unit_bytes_(unit_bytes), big_endian_(big_endian) {}

  std::size_t read(std::span<char> bytes) override {
    std::array<char, 4096> units{};
    for (std::size_t got = 1; ready_.size() < bytes.size() && got > 0;) {
      got = inner_->read(units);
      for (std::size_t at = 0; at + unit_bytes_ <= got; at += unit_bytes_) {
        char32_t unit = 0;
        for (int k = 0; k < unit_bytes_; ++k)
          unit = unit << 8 | static_cast<unsigned char>(units[at + (big_endian_ ? k : unit_bytes_ - 1 - k)]);
        put(unit);
      }
    }
    const std::size_t count = ready_.copy(bytes.data(), bytes.size());
    ready_.erase(0, count);
    return count;
  }

 private:
  void put(char32_t unit) {
    constexpr char32_t high = 0xd800, low = 0xdc00, bits = 0x3ff, last = 0x10ffff;
    const char32_t before = std::exchange(previous_, unit);
    if ((unit & ~bits) == high) return;
    if ((unit & ~bits) == low)
      unit = (before & ~bits) == high ? 0x10000 + ((before & bits) << 10 | (unit & bits)) : '?';
    append_utf8(ready_, unit > last ? '?' : unit);
  }

  std::unique_ptr<Stream> inner_;
  int unit_bytes_;
  bool big_endian_;
  char32_t previous_ = 0;
  std::string ready_;
};

using Wrap = std::unique_ptr<Stream>(std::unique_ptr<Stream> inner, const std::string& file_name);

std::unique_ptr<Stream> gunzip(std::unique_ptr<Stream> inner, const std::string& file_name) {
  return std::make_unique<Gunzip>(std::move(inner), file_name);
}

template <Packing packing>
std::unique_ptr<Stream> unpack(std::unique_ptr<Stream> inner, const std::string& file_name) {
  auto unpacker = std::make_unique<Unpacker>(std::move(inner), file_name, packing);
  unpacker->next_member();
  return unpacker;
}

template <int unit_bytes, bool big_endian>
std::unique_ptr<Stream> narrow(std::unique_ptr<Stream> inner, const std::string& /*file_name*/) {
  return std::make_unique<FromWide>(std::move(inner), unit_bytes, big_endian);
}

/// Whether every second byte, from `first` on, is text, and the others are zero.
bool is_unmarked_utf16(std::string_view head, std::size_t first) {
  for (std::size_t at = 0; at < head.size(); ++at) {
    if (at % 2 == first ? head[at] < '\t' || head[at] > '~' : head[at] != 0) return false;
  }
  return head.size() == signature_bytes;
}

/// Null if the bytes need none.
Wrap* decoder_for(std::string_view head) {
  constexpr std::pair<std::string_view, Wrap*> signatures[]{
      {"\x1f\x8b", gunzip},
      {"BZh", unpack<Packing::bzip2>},
      {"\xfd\x37zXZ\0"sv, unpack<Packing::xz>},
      {"\x28\xb5\x2f\xfd", unpack<Packing::zstd>},
      {"\x50\x2a\x4d\x18", unpack<Packing::zstd>},  // The frame with which pzstd starts.
      {"\xff\xfe\0\0"sv, narrow<4, false>},
      {"\0\0\xfe\xff"sv, narrow<4, true>},
      {"\xff\xfe", narrow<2, false>},
      {"\xfe\xff", narrow<2, true>},
  };
  for (const auto& [signature, wrap] : signatures) {
    if (head.starts_with(signature)) return wrap;
  }
  if (is_unmarked_utf16(head, 0)) return narrow<2, false>;
  return is_unmarked_utf16(head, 1) ? narrow<2, true> : nullptr;
}

}  // namespace

bool needs_decoding(std::string_view head) { return decoder_for(head) != nullptr; }

std::unique_ptr<Stream> stream_of(std::function<std::size_t(std::span<char>)> read) {
  return std::make_unique<FunctionStream>(std::move(read));
}

void Packed::limit(std::int64_t unpacked_bytes) const {
  constexpr std::int64_t always = std::int64_t{256} << 20, most_times = 256;
  if (unpacked_bytes > always && unpacked_bytes - always > most_times * bytes_read()) {
    fail(
        "{}: it unpacks to more than {} MiB plus {} times its size, which is the limit; if that is as it "
        "should "
        "be, unpack it first",
        name, always >> 20, most_times);
  }
}

std::unique_ptr<Stream> decoded(std::unique_ptr<Stream> stream, const Packed& origin) {
  constexpr int most_layers = 4;
  auto layer = std::make_unique<Layer>(std::move(stream), origin);
  for (int layers = 0; Wrap* const wrap = decoder_for(layer->head()); ++layers) {
    if (layers == most_layers) fail("{}: it is compressed more than {} times over", origin.name, most_layers);
    layer = std::make_unique<Layer>(wrap(std::move(layer), origin.name), origin);
  }
  return layer;
}

}  // namespace linden::io
