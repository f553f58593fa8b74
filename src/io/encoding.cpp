#include "io/encoding.hpp"

#include <unicode/ucnv.h>
#include <unicode/ucsdet.h>
#include <unicode/unistr.h>

#include <algorithm>
#include <array>
#include <span>
#include <vector>

#include "core/fail.hpp"

namespace linden::io {
namespace {

void check(UErrorCode status, const std::string& name) {
  if (U_FAILURE(status)) fail("{}: the text cannot be decoded ({})", name, u_errorName(status));
}

std::string convert(std::string_view bytes, const char* encoding) {
  std::string text;
  return icu::UnicodeString(bytes.data(), static_cast<int>(bytes.size()), encoding).toUTF8String(text);
}

class Transcoder final : public Stream {
 public:
  Transcoder(std::unique_ptr<Stream> inner, ByteOrderMark mark, std::string name)
      : inner_(std::move(inner)), name_(std::move(name)) {
    UErrorCode status = U_ZERO_ERROR;
    from_.adoptInstead(ucnv_open(mark.encoding, &status));
    to_.adoptInstead(ucnv_open("UTF-8", &status));
    check(status, name_);
    inner_->read(std::span(input_).first(mark.bytes));
  }

  std::size_t read(std::span<char> bytes) override {
    char *next = bytes.data(), *const end = next + bytes.size();
    while (next != end && !finished_) {
      if (unread_.empty()) unread_ = {input_.data(), inner_->read(input_)};
      const bool flush = unread_.empty();
      const char* source = unread_.data();
      // ICU counts in 32 bits.
      const char* limit = next + std::min<std::ptrdiff_t>(end - next, 1 << 30);
      UErrorCode status = U_ZERO_ERROR;
      ucnv_convertEx(to_.getAlias(), from_.getAlias(), &next, limit, &source, source + unread_.size(),
                     pivot_.data(), &pivot_read_, &pivot_written_, pivot_.data() + pivot_.size(),
                     /*reset=*/false, flush, &status);
      unread_.remove_prefix(source - unread_.data());
      if (status == U_BUFFER_OVERFLOW_ERROR) continue;  // The converters keep what did not fit.
      check(status, name_);
      finished_ = flush;
    }
    return next - bytes.data();
  }

 private:
  std::unique_ptr<Stream> inner_;
  std::string name_;
  icu::LocalUConverterPointer from_, to_;
  std::vector<char> input_ = std::vector<char>(1 << 16);
  std::string_view unread_;
  std::array<UChar, 1024> pivot_{};
  UChar *pivot_read_ = pivot_.data(), *pivot_written_ = pivot_.data();
  bool finished_ = false;
};

}  // namespace

std::optional<ByteOrderMark> byte_order_mark(std::string_view head) {
  UErrorCode status = U_ZERO_ERROR;
  ByteOrderMark mark{};
  mark.encoding =
      ucnv_detectUnicodeSignature(head.data(), static_cast<int>(head.size()), &mark.bytes, &status);
  return mark.encoding ? std::optional(mark) : std::nullopt;
}

std::unique_ptr<Stream> transcoded(std::unique_ptr<Stream> stream, ByteOrderMark mark,
                                   const std::string& name) {
  return std::make_unique<Transcoder>(std::move(stream), mark, name);
}

std::string to_utf8(std::string_view bytes, const std::string& name) {
  // ICU is sure of UTF-8 from four multibyte characters on, and a file may have just one.
  const std::string sample = fmt::format("{0}\n{0}\n{0}\n{0}\n", bytes);
  UErrorCode status = U_ZERO_ERROR;
  const icu::LocalUCharsetDetectorPointer detector(ucsdet_open(&status));
  ucsdet_setText(detector.getAlias(), sample.data(), static_cast<int>(sample.size()), &status);
  int count = 0;
  const UCharsetMatch** best_first = ucsdet_detectAll(detector.getAlias(), &count, &status);

  constexpr std::array<std::string_view, 3> supported{"UTF-8", "ISO-8859-1", "windows-1252"};
  for (const UCharsetMatch* match : std::span(best_first, count)) {
    const char* encoding = ucsdet_getName(match, &status);
    if (std::ranges::count(supported, encoding) > 0) return convert(bytes, encoding);
  }
  fail("{}: the encoding of the text is not recognised; save it as UTF-8", name);
}

std::string valid_utf8(std::string_view bytes) { return convert(bytes, "UTF-8"); }

}  // namespace linden::io
