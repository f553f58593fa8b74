#include "io/formats/table_plan.hpp"

#include <algorithm>
#include <cmath>
#include <memory>
#include <set>
#include <utility>

#include "core/fail.hpp"

namespace linden::io {
namespace {

using Role = TablePlan::Role;
using Row = std::vector<std::string_view>;

/// The role that a column's name implies, ignoring digits, punctuation and letter case.
Role role_named(std::string_view cell) {
  std::string name = lower_case(cell);
  std::erase_if(name, [](char c) { return !is_letter(c); });
  const auto among = [&](std::initializer_list<std::string_view> names) {
    return std::ranges::count(names, name) > 0;
  };
  if (among({"row", "rows", "i", "irow", "rowindex", "rowind", "rowidx", "rowid"})) return Role::row;
  if (among({"col", "cols", "column", "columns", "j", "icol", "jcol", "colindex", "columnindex", "colind",
             "colidx", "colid"}))
    return Role::column;
  if (among({"value", "values", "val", "vals", "v", "aij", "data", "entry", "real", "re"}))
    return Role::value;
  if (among({"imaginary", "imag", "im"})) return Role::imaginary;
  return cell.empty() || among({"index", "idx", "id", "node"}) ? Role::ignored : Role::nothing;
}

bool has_role(const Row& names, Role role) { return std::ranges::count(names, role, role_named) > 0; }
bool names_triplets(const Row& names) { return has_role(names, Role::row) && has_role(names, Role::column); }

std::int64_t filled_cells(const Row& row) { return std::ssize(row) - std::ranges::count(row, ""); }
std::size_t first_filled(const Row& row) {
  return std::ranges::find_if(row, [](std::string_view cell) { return !cell.empty(); }) - row.begin();
}
std::string_view text_of(const Row& row) {
  return {std::to_address(row[0].begin()), std::to_address(row.back().end())};
}

/// A number in any dialect, even one that is not read.
bool is_numeral(std::string_view cell) {
  return Dialect{' ', Dialect::Mark::either}.complex_number(cell) || may_mark_thousands(cell);
}
/// Perhaps with a unit or a currency; not a date or a time.
bool is_amount(std::string_view cell) {
  // One inner minus belongs to an exponent, unless it follows a year.
  const bool date = cell.find_first_of("/:") != cell.npos ||
                    (cell.size() == 7 && cell.find_first_not_of("0123456789") == 4 && cell[4] == '-') ||
                    std::ranges::count(cell.substr(std::min<std::size_t>(cell.size(), 1)), '-') > 1;
  return starts_like_a_number(cell) && !date;
}

/// Whether some texts have one of the marks, and in all of those it may stand between thousands.
bool all_are_grouped(Row texts, std::string_view marks) {
  std::erase_if(texts, [&](std::string_view text) { return text.find_first_of(marks) == text.npos; });
  return !texts.empty() && std::ranges::all_of(texts, may_mark_thousands);
}

class Planner {
 public:
  Planner(const Sample& sample, const std::string& name, Request& request)
      : sample_(sample), name_(name), request_(request), plan_{.dialect = sample.dialect()} {}

  TablePlan plan() && {
    split_lines();
    if (may_be_decimal_commas()) {
      plan_.dialect = {' ', Dialect::Mark::comma};
      if (names_.empty() && std::ranges::all_of(rows_, [](const Row& row) { return row.size() == 2; }))
        request_.doubt(place() +
                       ": the lines read as one column with decimal commas; if they are two columns, put a "
                       "name above each");
      split_lines();
    }
    if (names_triplets(names_) && request_.table != Request::Table::dense) {
      plan_named_triplets();
    } else {
      find_size_line();
      is_triplets() ? plan_plain_triplets() : plan_dense();
    }
    question_thousands();
    const auto is_complex = [&](std::string_view cell) {
      return !plan_.dialect.number(cell) && is_number(cell);
    };
    plan_.complex =
        std::ranges::count(plan_.roles, Role::imaginary) > 0 ||
        std::ranges::any_of(rows_, [&](const Row& row) { return std::ranges::any_of(row, is_complex); });
    return std::move(plan_);
  }

 private:
  std::string place() const { return fmt::format("{}:{}", name_, plan_.first_line); }
  bool is_number(std::string_view cell) const { return plan_.dialect.complex_number(cell).has_value(); }

  std::optional<std::int64_t> whole(std::string_view cell) const {
    const std::optional<double> number = plan_.dialect.number(cell);
    if (!number || *number != std::floor(*number) || std::abs(*number) >= 0x1p53) return std::nullopt;
    return static_cast<std::int64_t>(*number);
  }

  /// pandas puts ,0,1,2 above unnamed columns.
  bool is_numbered_heading(const Row& row) const {
    for (std::size_t k = 1; k < row.size(); ++k) {
      if (row[k] != std::to_string(k - 1)) return false;
    }
    return row[0].empty();
  }

  /// A line with one bad cell still counts as data, or it would be skipped as a heading.
  bool starts_the_data(const Row& row, const Row& last) const {
    const std::int64_t numbers = std::ranges::count_if(row, is_numeral), cells = filled_cells(row);
    if (is_numbered_heading(row)) return false;
    if (names_triplets(names_) && row.size() >= names_.size()) return numbers > 0;
    if (numbers > 0 && std::ranges::equal(row, last, {}, is_numeral, is_numeral)) return true;
    const bool leads = is_numeral(row[first_filled(row)]);
    return 2 * numbers > cells || (leads && (2 * numbers == cells || cells == filled_cells(last)));
  }

  /// Whether a supposed heading is more likely a first row with a bad cell.
  bool is_damaged_row(const Row& row) const {
    const auto stands_for_a_number = [&](std::string_view cell) {
      const std::string word = lower_case(cell);
      return is_number(cell) || word == "n/a" || word == "na" || word == "null" ||
             (word.starts_with('#') && word.size() > 3);
    };
    return row.size() == rows_[0].size() && !is_numbered_heading(row) &&
           2 * std::ranges::count_if(row, stands_for_a_number) >= std::ssize(row);
  }

  /// Splits the sample into the columns' names, if there are any, and the rows of numbers.
  void split_lines() {
    const char separator = plan_.dialect.separator;
    const Row last = split_cells(sample_.lines().back().text, separator);
    std::int64_t names_line = 0;
    names_.clear();
    rows_.clear();
    for (const TextReader::Line& line : sample_.lines()) {
      Row row = split_cells(line.text, separator);
      if (row.empty() && rows_.empty()) {
        // NumPy writes the names as a comment.
        const Row words = split_cells(
            line.text.substr(std::min(line.text.find_first_not_of("#% "), line.text.size())), separator);
        if (words.size() == last.size() && (names_triplets(words) || has_role(words, Role::imaginary)))
          names_ = words;
      } else if (!row.empty() && (!rows_.empty() || starts_the_data(row, last))) {
        if (rows_.empty()) plan_.first_line = line.number;
        rows_.push_back(std::move(row));
      } else if (!row.empty() && !names_triplets(names_)) {
        names_ = std::move(row);
        names_line = line.number;
      }
    }
    if (rows_.empty()) {
      fail(
          "{}:{}: the file starts with {}, and no line of numbers follows; it is no table, and none of the "
          "other formats either",
          name_, sample_.lines()[0].number, quoted(trimmed(sample_.lines()[0].text)));
    }
    if (is_damaged_row(names_)) {
      rows_.insert(rows_.begin(), std::exchange(names_, {}));
      plan_.first_line = names_line;
    }
  }

  /// Whether lines such as 1,5 are one number each.
  bool may_be_decimal_commas() const {
    if (plan_.dialect.separator != ',' || names_.size() > 1 || request_.table == Request::Table::triplets)
      return false;
    const bool square = !request_.wants_vector() && rows_.size() == 2;
    return !square && std::ranges::count(rows_, 2, std::ranges::ssize) > 0 &&
           std::ranges::all_of(rows_, [](const Row& row) {
             if (row.size() == 1) return row[0].find('.') == std::string_view::npos;
             return Dialect{' ', Dialect::Mark::comma}.number(text_of(row)).has_value();
           });
  }

  /// A mark between thousands can pass for a separator or a decimal mark. Three decimals are too common
  /// to be suspect, except beside semicolons or beside values with none.
  void question_thousands() {
    Row lines, cells;
    bool suspect = plan_.dialect.separator == ';';
    for (const Row& row : std::span(rows_).subspan(!plan_.size.empty() && !plan_.size_is_sure)) {
      lines.push_back(text_of(row));
      cells.insert(cells.end(), row.begin(), row.end());
      suspect |= row.back().size() > 1 && std::ranges::all_of(row.back(), is_digit);
    }
    const std::string remark = place() + ": if these numbers have marks between thousands, remove them";
    if (rows_.size() > 1 && (rows_[0].size() == 1 || !has_names()) && all_are_grouped(lines, ", \t;|"))
      return request_.doubt(remark + "; they read as decimal marks or as separators");
    if (suspect && all_are_grouped(cells, ".,")) request_.warn(remark + "; they read as decimal marks");
  }

  void plan_named_triplets() {
    plan_.triplets = true;
    std::vector<Role>& roles = plan_.roles;
    std::ranges::transform(names_, std::back_inserter(roles), role_named);
    const auto count = [&](Role role) { return std::ranges::count(roles, role); };
    if (count(Role::value) == 0 && count(Role::nothing) == 1)
      std::ranges::replace(roles, Role::nothing, Role::value);
    const bool pattern = count(Role::value) + count(Role::nothing) + count(Role::imaginary) == 0;
    if (count(Role::row) > 1 || count(Role::column) > 1 || count(Role::imaginary) > 1 ||
        (count(Role::value) != 1 && !pattern))
      fail("{}: it is not clear which column is which; call them row, column and value", place());
    std::ranges::replace(roles, Role::nothing, Role::ignored);
    if (pattern) request_.doubt(place() + ": there is no column of values, so every entry is 1");
  }

  /// Rows, columns and entries, perhaps with CHOLMOD's sign of symmetry; or an array's rows and columns.
  void find_size_line() {
    std::vector<std::int64_t> size;
    for (const std::string_view cell : rows_[0]) {
      if (!whole(cell)) return;
      size.push_back(*whole(cell));
    }
    if (size.size() < 2 || size[0] < 1 || size[1] < 1 || rows_.size() < 2) return;
    const std::size_t cells = rows_[1].size();
    plan_.size_is_sure = (size.size() == 2 && cells == 1) ||
                         (size.size() == 3 && (cells == 2 || cells == 4)) ||
                         (size.size() == 4 && cells == 3 && std::abs(size[3]) <= 1);
    const bool possible =
        size.size() == 3 && cells == 3 && size[2] > 0 && !request_.table && !request_.wants_vector();
    if (plan_.size_is_sure || possible) plan_.size = size;
    if (plan_.size_is_sure) rows_.erase(rows_.begin());
  }

  std::optional<std::pair<std::int64_t, std::int64_t>> indices_in(const Row& row) const {
    const std::size_t first = first_filled(rows_[0]);
    if (row.size() < first + 2) return std::nullopt;
    const std::optional<std::int64_t> i = whole(row[first]), j = whole(row[first + 1]);
    return i && j && *i >= 0 && *j >= 0 ? std::optional(std::pair(*i, *j)) : std::nullopt;
  }

  /// Whether the rows, as triplets, give a square matrix with no empty row or column.
  bool fills_a_square() const {
    std::set<std::int64_t> rows, columns;
    std::set<std::pair<std::int64_t, std::int64_t>> places;
    for (const Row& row : rows_) {
      const auto place = indices_in(row);
      if (!place || !places.insert(*place).second) return false;
      rows.insert(place->first);
      columns.insert(place->second);
    }
    return rows == columns && *rows.begin() <= 1 && *rows.rbegin() - *rows.begin() + 1 == std::ssize(rows);
  }

  bool is_triplets() {
    if (plan_.size_is_sure) return plan_.size.size() > 2;
    if (request_.wants_vector()) return false;
    if (request_.table) return request_.table == Request::Table::triplets;
    const std::size_t cells = rows_[0].size() - first_filled(rows_[0]);
    const std::size_t indexed =
        std::ranges::count_if(rows_, [&](const Row& row) { return indices_in(row).has_value(); });
    if (cells < 2 || cells > 4 || 2 * indexed <= rows_.size() || is_index_column()) return false;
    if (!sample_.is_whole_file() || rows_.size() != cells) return true;
    if (indexed < rows_.size()) return false;
    const bool sized = !plan_.size.empty() && plan_.size[2] == 2 && plan_.size[0] == 2 && plan_.size[1] == 2;
    const bool triplets = sized || fills_a_square();
    if (!sized) {
      request_.doubt(
          fmt::format("{}: these {} lines could be triplets or a dense matrix, and read as {}; give --table "
                      "triplets or --table dense",
                      place(), cells, triplets ? "triplets" : "dense"));
    }
    return triplets;
  }

  void plan_plain_triplets() {
    plan_.triplets = true;
    const std::size_t cells = rows_[0].size() - first_filled(rows_[0]);
    if (cells < 2 || cells > 4) fail("{}: triplets have 2 to 4 numbers on a line, not {}", place(), cells);
    constexpr std::array roles{Role::row, Role::column, Role::value, Role::imaginary};
    plan_.roles.assign(first_filled(rows_[0]), Role::nothing);
    plan_.roles.insert(plan_.roles.end(), roles.begin(), roles.begin() + cells);
    if (cells == 3 || plan_.size_is_sure) return;
    request_.doubt(place() + (cells == 2 ? ": two columns read as the places of entries that are all 1; call "
                                           "them row and column to confirm that"
                                         : ": four columns read as complex triplets; call them row, column, "
                                           "real and imaginary to confirm that"));
  }

  /// Whether the first column counts the rows.
  bool counts_rows() const {
    const std::optional<std::int64_t> start = whole(rows_[0][0]);
    for (std::size_t k = 0; k < rows_.size(); ++k) {
      if (!start || *start < 0 || *start > 1 || whole(rows_[k][0]) != *start + std::int64_t(k)) return false;
    }
    return rows_[0].size() > 1;
  }
  bool has_names() const { return names_.size() == rows_[0].size(); }
  bool is_index_column() const {
    return has_names() && (role_named(names_[0]) == Role::ignored || role_named(names_[0]) == Role::row) &&
           counts_rows();
  }

  void plan_dense() {
    if (!plan_.size_is_sure) plan_.size.clear();
    std::vector<Role>& roles = plan_.roles;
    roles.assign(first_filled(rows_[0]), Role::nothing);
    roles.resize(rows_[0].size(), Role::value);
    if (is_index_column()) {
      roles[0] = Role::ignored;
    } else if (has_names() && roles.size() > 1 && !names_[0].empty() &&
               role_named(names_[0]) == Role::ignored) {
      fail("{}: the column {} must count the rows in order, from 0 or 1", place(), quoted(names_[0]));
    } else if (request_.wants_vector() && rows_.size() > 2 && counts_rows()) {
      request_.warn(place() +
                    ": the first column counts the rows, but reads as values; if it is an index, put the "
                    "name index above it");
    }
    for (std::size_t k = 0; has_names() && k < roles.size(); ++k) {
      const auto count = [&](const auto& test) {
        return std::ranges::count_if(rows_, [&](const Row& row) { return k < row.size() && test(row[k]); });
      };
      const bool labels =
          rows_.size() > 1 && count(is_numeral) == 0 && 2 * count(is_amount) < std::ssize(rows_);
      if (labels && plan_.values_per_line() > 1) roles[k] = Role::ignored;
      if (k > 0 && !labels && roles[k - 1] == Role::value && role_named(names_[k]) == Role::imaginary)
        roles[k] = Role::imaginary;
    }
  }

  const Sample& sample_;
  const std::string& name_;
  Request& request_;
  TablePlan plan_;
  Row names_;
  std::vector<Row> rows_;
};

}  // namespace

TablePlan plan_table(const Sample& sample, const std::string& name, Request& request) {
  return Planner(sample, name, request).plan();
}

}  // namespace linden::io
