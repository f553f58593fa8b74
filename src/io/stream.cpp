#include "io/stream.hpp"

#include <zlib.h>

#include <algorithm>
#include <array>
#include <vector>

#include "core/fail.hpp"

namespace linden::io {
namespace {

using namespace std::string_view_literals;

class FileStream final : public Stream {
 public:
  explicit FileStream(File file) : file_(std::move(file)) {}
  std::size_t read(std::span<char> bytes) override { return file_.read(bytes); }

 private:
  File file_;
};

/// Shows a stream's first bytes without using them up.
class Peeked final : public Stream {
 public:
  explicit Peeked(std::unique_ptr<Stream> inner) : inner_(std::move(inner)), head_(signature_bytes, '\0') {
    head_.resize(inner_->read(head_));
  }
  std::string_view head() const { return head_; }

  std::size_t read(std::span<char> bytes) override {
    const std::size_t held = head_.copy(bytes.data(), bytes.size());
    head_.erase(0, held);
    return held + inner_->read(bytes.subspan(held));
  }

 private:
  std::unique_ptr<Stream> inner_;
  std::string head_;
};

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

/// UTF-16 as UTF-8. Beyond 16 bits there are only comments and names, which become question marks.
template <bool big_endian>
class FromUtf16 final : public Stream {
 public:
  FromUtf16(std::unique_ptr<Stream> inner, const std::string& /*name*/) : inner_(std::move(inner)) {}

  std::size_t read(std::span<char> bytes) override {
    std::array<char, 4096> units{};
    for (std::size_t got = 1; ready_.size() < bytes.size() && got > 0;) {
      got = inner_->read(units);
      for (std::size_t k = 0; k + 1 < got; k += 2) {
        put(static_cast<unsigned char>(units[k + !big_endian]) << 8 |
            static_cast<unsigned char>(units[k + big_endian]));
      }
    }
    const std::size_t count = ready_.copy(bytes.data(), bytes.size());
    ready_.erase(0, count);
    return count;
  }

 private:
  void put(int code) {
    const auto tail = [&](int shift) { return static_cast<char>(0x80 | (code >> shift & 0x3f)); };
    if (code >= 0xd800 && code < 0xe000) code = '?';
    if (code < 0x80) {
      ready_ += static_cast<char>(code);
    } else if (code < 0x800) {
      ready_ += {static_cast<char>(0xc0 | code >> 6), tail(0)};
    } else {
      ready_ += {static_cast<char>(0xe0 | code >> 12), tail(6), tail(0)};
    }
  }

  std::unique_ptr<Stream> inner_;
  std::string ready_;
};

struct Decoder {
  std::string_view signature, name;
  /// Null for one that is known only to name it.
  std::unique_ptr<Stream> (*wrap)(std::unique_ptr<Stream>, const std::string& file_name);
};

template <class Decoding>
std::unique_ptr<Stream> wrap(std::unique_ptr<Stream> inner, const std::string& file_name) {
  return std::make_unique<Decoding>(std::move(inner), file_name);
}

constexpr std::array decoders{
    Decoder{"\x1f\x8b", "gzip", wrap<Gunzip>},
    Decoder{"\xff\xfe", "UTF-16", wrap<FromUtf16<false>>},
    Decoder{"\xfe\xff", "UTF-16", wrap<FromUtf16<true>>},
    Decoder{"BZh", "bzip2", nullptr},
    Decoder{"\xfd\x37zXZ\0"sv, "xz", nullptr},
    Decoder{"\x28\xb5\x2f\xfd", "zstd", nullptr},
};

const Decoder* decoder_for(std::string_view head) {
  const auto* found = std::find_if(decoders.begin(), decoders.end(), [&](const Decoder& decoder) {
    return head.starts_with(decoder.signature);
  });
  return found == decoders.end() ? nullptr : found;
}

}  // namespace

bool needs_decoding(std::string_view head) { return decoder_for(head) != nullptr; }

std::unique_ptr<Stream> open_stream(File file, const std::string& name) {
  constexpr int most_layers = 4;
  auto stream = std::make_unique<Peeked>(std::make_unique<FileStream>(std::move(file)));
  for (int layers = 0; const Decoder* decoder = decoder_for(stream->head()); ++layers) {
    if (!decoder->wrap) fail("{}: it is compressed with {}; unpack it, or use gzip", name, decoder->name);
    if (layers == most_layers) fail("{}: it is compressed more than {} times over", name, most_layers);
    stream = std::make_unique<Peeked>(decoder->wrap(std::move(stream), name));
  }
  return stream;
}

}  // namespace linden::io
