#include "io/cells.hpp"

#include <algorithm>

#include "core/fail.hpp"

namespace linden::io {
namespace {

bool is_blank(char c) { return c == ' ' || c == '\t'; }

/// Cuts at a # or % that starts a word, but not at a spreadsheet's error value or a percent sign.
std::string_view without_comment(std::string_view line) {
  for (std::size_t at = 0; at < line.size(); ++at) {
    if ((line[at] != '#' && line[at] != '%') || (at > 0 && !is_blank(line[at - 1]))) continue;
    const std::string_view rest = line.substr(at);
    const auto starts = [&](std::string_view error) { return rest.starts_with(error); };
    constexpr std::array errors{"#N/A", "#DIV/0", "#NAME?", "#NUM!", "#REF!", "#VALUE!"};
    const bool percentage = trimmed(rest) == "%" && !trimmed(line.substr(0, at)).empty();
    if (!percentage && std::ranges::none_of(errors, starts)) return line.substr(0, at);
  }
  return line;
}

/// How well the lines parse with one separator.
struct SeparatorScore {
  char separator;
  std::int64_t numbers = 0;
  bool points = false, sure_commas = false;

  void add(std::string_view line) {
    const Dialect lenient{separator, Dialect::Mark::either};
    for (const std::string_view cell : split_cells(line, separator)) {
      if (!lenient.complex_number(cell)) continue;
      ++numbers;
      points |= cell.find('.') != cell.npos;
      sure_commas |= cell.find(',') != cell.npos && (separator == ';' || !may_mark_thousands(cell));
    }
  }

  Dialect dialect() const {
    using enum Dialect::Mark;
    return {separator, points ? point : sure_commas ? comma : separator == ';' ? either : point};
  }
};

}  // namespace

std::optional<double> Dialect::number(std::string_view cell) const {
  if (decimal == Mark::point) return parse_number(cell);
  if (decimal == Mark::comma && cell.find('.') != cell.npos) return std::nullopt;
  const std::size_t comma = cell.find(',');
  if (comma == cell.npos) return parse_number(cell);
  if (comma + 1 == cell.size()) return std::nullopt;
  std::string pointed(cell);
  pointed[comma] = '.';
  return parse_number(pointed);
}

std::optional<std::complex<double>> Dialect::complex_number(std::string_view cell) const {
  if (!cell.ends_with('i') && !cell.ends_with('j') && !cell.ends_with("j)")) return number(cell);
  if (cell.starts_with('(') && cell.ends_with(')')) cell = cell.substr(1, cell.size() - 2);
  cell.remove_suffix(1);
  std::size_t sign = cell.find_last_of("+-");
  if (sign != cell.npos && sign > 0 && is_letter(cell[sign - 1])) sign = cell.find_last_of("+-", sign - 1);
  if (sign == cell.npos) sign = 0;
  // NumPy writes a negative part as +-2.
  const std::size_t real_end = sign > 0 && cell[sign - 1] == '+' ? sign - 1 : sign;
  const std::optional<double> real = sign == 0 ? 0.0 : number(cell.substr(0, real_end)),
                              imaginary = number(cell.substr(sign));
  return real && imaginary ? std::optional(std::complex(*real, *imaginary)) : std::nullopt;
}

Cells::Cells(std::string_view line, char separator) : rest_(without_comment(line)), separator_(separator) {}

std::optional<std::string_view> Cells::next() {
  const bool by_blanks = separator_ == ' ';
  if (by_blanks) rest_ = trimmed(rest_);
  if (ended_ || (by_blanks && rest_.empty())) return std::nullopt;
  std::size_t length = 0;
  for (bool in_quotes = false; length < rest_.size(); ++length) {
    const char c = rest_[length];
    in_quotes ^= c == '"';
    if (!in_quotes && (c == separator_ || (by_blanks && c == '\t'))) break;
  }
  const std::string_view cell = trimmed(rest_.substr(0, length));
  ended_ = length == rest_.size();
  rest_.remove_prefix(length + !ended_);
  const bool quoted = cell.size() > 1 && cell.front() == '"' && cell.back() == '"';
  return quoted ? trimmed(cell.substr(1, cell.size() - 2)) : cell;
}

std::vector<std::string_view> split_cells(std::string_view line, char separator) {
  std::vector<std::string_view> all;
  for (Cells cells(line, separator); const auto cell = cells.next();) all.push_back(*cell);
  while (!all.empty() && all.back().empty()) all.pop_back();
  return all;
}

Sample::Sample(Source& source) {
  constexpr std::size_t most_bytes = std::size_t{16} << 20, most_lines = 100000;
  constexpr int enough_rows = 8, most_rows = 100;
  int rows = 0;
  for (std::size_t bytes = 1 << 16;
       !whole_ && rows < enough_rows && lines_.size() < most_lines && bytes <= most_bytes; bytes *= 4) {
    text_ = source.read(0, bytes);
    whole_ = text_.size() < bytes;
    std::string_view rest = text_;
    if (!whole_) rest = rest.substr(0, rest.find_last_of("\r\n") + 1);
    lines_.clear();
    rows = 0;
    for (std::int64_t number = 1; !rest.empty() && rows < most_rows && lines_.size() < most_lines; ++number) {
      const std::string_view line = take_line(rest);
      if (!trimmed(line).empty()) lines_.push_back({line, number});
      rows += starts_like_a_number(line);
    }
    whole_ = whole_ && rest.empty();
  }
  if (whole_ && lines_.empty()) fail("{}: the file is empty", source.name());
  if (lines_.empty())
    fail("{}: the first {} MiB are blank, or one line, which is longer than the limit", source.name(),
         most_bytes >> 20);
}

std::size_t Sample::longest_line() const {
  return std::ranges::max(lines_, {}, [](const TextReader::Line& line) { return line.text.size(); })
      .text.size();
}

Dialect Sample::dialect() const {
  // Tabs that only line the columns up are blanks.
  const bool aligned = std::ranges::any_of(lines_, [](const TextReader::Line& line) {
    return trimmed(line.text).find("\t\t") != std::string_view::npos;
  });
  SeparatorScore best{' '};
  // On a tie the earlier separator wins.
  for (const char separator : {';', '\t', ' ', ',', '|'}) {
    const auto has_it = [&](const TextReader::Line& line) {
      return without_comment(line.text).find(separator) != std::string_view::npos;
    };
    if (separator != ' ' && ((separator == '\t' && aligned) || std::ranges::none_of(lines_, has_it)))
      continue;
    SeparatorScore score{separator};
    for (const TextReader::Line& line : lines_) score.add(line.text);
    if (score.numbers > best.numbers) best = score;
  }
  return best.dialect();
}

}  // namespace linden::io
