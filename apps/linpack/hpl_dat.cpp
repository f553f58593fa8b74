#include "linpack/hpl_dat.hpp"

#include <charconv>
#include <cmath>
#include <limits>

#include "core/fail.hpp"
#include "core/text.hpp"

namespace linden::dense {
namespace {

constexpr int line_count = 31, most_values = 20, grid_rows_line = 11;
constexpr Offset any = std::numeric_limits<int>::min(), largest = std::numeric_limits<int>::max();
constexpr double most_runs = 1e6;

class Lines {
 public:
  Lines(std::string_view text, const std::string& name) : text_(text), name_(name) {}

  void next(std::string_view subject) {
    subject_ = subject;
    ++number_;
    if (text_.empty()) refuse(fmt::format("the file ends here, but HPL's has {} lines", line_count));
    line_ = take_line(text_);
  }

  /// Empty at the end of the line.
  std::string_view word() {
    line_ = trimmed(line_);
    const std::string_view found =
        line_.substr(0, std::min(line_.find_first_of(" \t"), line_.find(no_break_space)));
    line_.remove_prefix(found.size());
    return found;
  }

  template <class Number>
  Number number(std::string_view wanted) {
    const std::string_view written = word();
    std::string_view digits = written;
    if (digits.starts_with('+')) digits.remove_prefix(1);
    if (digits.ends_with(',') || digits.ends_with(';')) digits.remove_suffix(1);
    Number value{};
    const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value);
    if (error == std::errc() && end == digits.end() && std::isfinite(value)) return value;
    constexpr std::size_t longest_quote = 40;
    refuse(written.empty()
               ? fmt::format("expected {}, but the line ends", wanted)
               : fmt::format("expected {}, not \"{}\"", wanted, written.substr(0, longest_quote)));
  }

  std::vector<Offset> integers(std::string_view subject, Offset count, Offset least, Offset most = largest) {
    next(subject);
    std::vector<Offset> values(count);
    for (Offset& value : values) {
      value = number<Offset>(count == 1 ? "a whole number" : fmt::format("{} whole numbers", count));
      if (value < least) refuse(fmt::format("{} is too small; the least is {}", value, least));
      if (value > most) refuse(fmt::format("{} is too large; the most is {}", value, most));
    }
    return values;
  }

  Offset integer(std::string_view subject) { return integers(subject, 1, any)[0]; }
  Offset count(std::string_view of) {
    return integers(fmt::format("number of {}", of), 1, 1, most_values)[0];
  }
  /// A count, and that many values on the next line.
  std::vector<Offset> list(std::string_view subject, Offset least) {
    return integers(subject, count(subject), least);
  }

  [[noreturn]] void refuse(std::string_view cause) const {
    fail("{}:{}: {}: {}", name_, number_, subject_, cause);
  }

 private:
  std::string_view text_, line_;
  const std::string& name_;
  std::string subject_;
  int number_ = 0;
};

/// As in HPL, a number that names no variant means the usual one.
char factorization_letter(Offset number) { return number == 0 ? 'L' : number == 1 ? 'C' : 'R'; }
Offset broadcast_digit(Offset number) { return number >= 0 && number <= 5 ? number : 1; }

/// Each of `codes` followed by each of `values`.
template <class Spell>
std::vector<std::string> crossed(const std::vector<std::string>& codes, const std::vector<Offset>& values,
                                 const Spell& spell) {
  std::vector<std::string> all;
  for (const std::string& code : codes) {
    for (const Offset value : values) all.push_back(spell(code, value));
  }
  return all;
}

}  // namespace

HplDat HplDat::parse(std::string_view text, const std::string& name) {
  Lines lines(text, name);
  HplDat file;
  lines.next("title");
  lines.next("title");
  lines.next("output file name");
  file.output_file = lines.word();
  const Offset device = lines.integer("device out");
  file.destination = device == 6   ? Destination::standard_output
                     : device == 7 ? Destination::standard_error
                                   : Destination::file;
  if (file.destination == Destination::file && file.output_file.empty())
    lines.refuse("it asks for a file, but line 3 names none");
  file.orders = lines.list("Ns", 0);
  file.blocks = lines.list("NBs", 1);
  const bool by_columns = lines.integer("PMAP") == 1;
  const Offset grids = lines.count("process grids");
  const std::vector<Offset> ps = lines.integers("Ps", grids, 1), qs = lines.integers("Qs", grids, 1);
  for (Offset i = 0; i < grids; ++i)
    file.grids.push_back({static_cast<int>(ps[i]), static_cast<int>(qs[i]), by_columns});
  lines.next("threshold");
  file.threshold = lines.number<double>("a number");

  const std::vector<Offset> pfacts = lines.list("PFACTs", any), nbmins = lines.list("NBMINs", 1),
                            ndivs = lines.list("NDIVs", 2), rfacts = lines.list("RFACTs", any),
                            bcasts = lines.list("BCASTs", any);
  file.depths = lines.list("DEPTHs", 0);
  double runs = 1.0 * grids;
  for (const auto* values : {&pfacts, &nbmins, &ndivs, &rfacts, &bcasts}) runs *= values->size();
  runs *= file.orders.size() * file.blocks.size() * file.depths.size();
  if (runs > most_runs)
    lines.refuse(
        fmt::format("the lists up to here make {:.0f} runs, and {:.0f} is the limit", runs, most_runs));
  for (const char* subject :
       {"SWAP", "swapping threshold", "L1 form", "U form", "equilibration", "memory alignment"})
    lines.integer(subject);

  // NDIV changes fastest, but stands third in the code.
  using Code = const std::string&;
  file.variants =
      crossed({""}, bcasts, [](Code, Offset value) { return std::to_string(broadcast_digit(value)); });
  for (const auto* factorizations : {&rfacts, &pfacts})
    file.variants = crossed(file.variants, *factorizations,
                            [](Code code, Offset value) { return code + factorization_letter(value); });
  file.variants =
      crossed(file.variants, nbmins, [](Code code, Offset value) { return code + std::to_string(value); });
  file.variants = crossed(file.variants, ndivs, [](std::string code, Offset value) {
    return code.insert(2, std::to_string(value));
  });
  return file;
}

void HplDat::require_ranks(int ranks, const std::string& name) const {
  for (const GridShape& grid : grids) {
    if (const Offset needed = Offset{grid.rows} * grid.columns; needed > ranks) {
      fail(
          "{}:{}: a {} x {} grid needs {} ranks, but {} {} started; use mpirun -n {}, or change lines {} and "
          "{}",
          name, grid_rows_line, grid.rows, grid.columns, needed, ranks, ranks == 1 ? "was" : "were", needed,
          grid_rows_line, grid_rows_line + 1);
    }
  }
}

std::vector<HplCase> HplDat::cases() const {
  const double tested = threshold > 0 ? threshold : ResidualTest::usual_threshold;
  std::vector<HplCase> all;
  for (const GridShape& grid : grids) {
    for (const Offset order : orders) {
      for (const Offset block : blocks) {
        for (const Offset depth : depths) {
          for (const std::string& variant : variants)
            all.push_back({order, block, grid, depth > 0, tested, std::to_string(depth) + variant});
        }
      }
    }
  }
  return all;
}

}  // namespace linden::dense
