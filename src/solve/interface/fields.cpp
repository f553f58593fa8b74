#include "solve/interface/fields.hpp"

#include <limits>

#include "core/fail.hpp"
#include "core/parallel.hpp"

namespace linden {
namespace {

void require_same_on_all_ranks(const Communicator& comm, const std::vector<Field>& fields) {
  std::string mine;
  for (const Field& field : fields)
    mine += fmt::format("{}\"{}\" (block size {})", mine.empty() ? "" : ", ", field.name, field.block_size);
  std::string first = mine;
  comm.broadcast(first);
  comm.together([&] {
    if (mine != first) fail("rank {} gives the fields [{}], but rank 0 gives [{}]", comm.rank(), mine, first);
  });
}

void require_valid_names(const std::vector<Field>& fields) {
  constexpr std::size_t most = std::numeric_limits<std::int16_t>::max();
  if (fields.size() > most) fail("there are {} fields; the most is {}", fields.size(), most);
  for (auto field = fields.begin(); field != fields.end(); ++field) {
    // In a configuration a name is a key, and a dot would split it.
    if (field->name.empty() || field->name.find('.') != std::string::npos)
      fail("a field needs a name without dots, not \"{}\"", field->name);
    if (std::ranges::count(fields.begin(), field, field->name, &Field::name) > 0)
      fail("two fields are named \"{}\"", field->name);
    if (field->block_size < 0 || field->block_size > largest_node)
      fail("the block size of the field \"{}\" is {}; it must be from 0 to {}", field->name,
           field->block_size, largest_node);
  }
}

/// Throws for the first row that is in no field, or in two.
HostVector<FieldLabel> assign_rows(const Layout& layout, const std::vector<Field>& fields) {
  HostVector<FieldLabel> labels = filled(layout.owned(), FieldLabel{-1, 0});
  LocalIndex first_overlap = layout.owned();
  std::int16_t second_claim = -1;
  const auto count = static_cast<std::int16_t>(fields.size());
  for (std::int16_t f = 0; f < count; ++f) {
    for (const GlobalIndex row : fields[f].rows) {
      if (!layout.owns(row)) {
        fail("the field \"{}\" lists row {} (counting from 0), but rank {} owns the rows {} to {}",
             fields[f].name, row, comm_of(layout).rank(), layout.first(),
             layout.first() + layout.owned() - 1);
      }
      const auto local = static_cast<LocalIndex>(row - layout.first());
      if (labels[local].field < 0) {
        labels[local].field = f;
      } else if (local < first_overlap) {
        first_overlap = local;
        second_claim = f;
      }
    }
  }
  for (LocalIndex row = 0; row < first_overlap; ++row) {
    if (labels[row].field < 0) fail("row {} (counting from 0) is in no field", layout.first() + row);
  }
  if (second_claim >= 0) {
    fail("row {} (counting from 0) is in the field \"{}\", and again in \"{}\"",
         layout.first() + first_overlap, fields[labels[first_overlap].field].name, fields[second_claim].name);
  }
  return labels;
}

}  // namespace

RowData<FieldLabel> label_rows(const Layout& layout, const std::vector<Field>& fields) {
  const Communicator& comm = comm_of(layout);
  require_same_on_all_ranks(comm, fields);
  require_valid_names(fields);
  if (fields.empty()) return {};
  HostVector<FieldLabel> labels;
  comm.together([&] { labels = assign_rows(layout, fields); });

  std::vector<GlobalIndex> next;  // For each field, the position in it of this rank's next row.
  for (const Field& field : fields) {
    const Layout part = layout_on(executor_of(layout), comm, static_cast<LocalIndex>(field.rows.size()));
    if (part.global() == 0) fail("the field \"{}\" has no rows", field.name);
    if (field.block_size > 0 && part.global() % field.block_size != 0) {
      fail("the field \"{}\" has {} rows, which its block size of {} does not divide", field.name,
           part.global(), field.block_size);
    }
    next.push_back(part.first());
  }
  for (FieldLabel& label : labels)
    label.component =
        static_cast<std::int16_t>(next[label.field]++ % std::max(fields[label.field].block_size, 1));
  return {1, std::move(labels)};
}

int find_field(std::span<const FieldInfo> fields, std::string_view name) {
  std::vector<std::string_view> names;
  names.reserve(fields.size());
  for (const FieldInfo& field : fields) {
    if (field.name == name) return static_cast<int>(names.size());
    names.emplace_back(field.name);
  }
  if (names.empty()) fail("there is no field \"{}\": the system was given no fields", name);
  fail("there is no field \"{}\"{}", name, suggestion(name, names));
}

IndexSet rows_of_field(const Layout& layout, const RowData<FieldLabel>& labels, int field) {
  IndexSet rows;
  for (LocalIndex row = 0; row < layout.owned(); ++row) {
    if (labels.row(row)->field == field) rows.push_back(layout.first() + row);
  }
  return rows;
}

bool keep_nodes_whole(const RowData<FieldLabel>& labels, HostVector<LocalIndex>& perm, std::span<int> ranks) {
  if (!labels) return false;
  // A node's rows form a chain: each is the next row of the same field, with the next component.
  const auto rows = static_cast<LocalIndex>(perm.size());
  HostVector<LocalIndex> next = filled<LocalIndex>(rows, -1);
  HostVector<char> follows = filled<char>(rows, 0);
  std::vector<LocalIndex> last;
  for (LocalIndex row = 0; row < rows; ++row) {
    const auto [field, component] = *labels.row(row);
    if (field >= std::ssize(last)) last.resize(field + 1, -1);
    const LocalIndex before = std::exchange(last[field], row);
    if (before < 0 || labels.row(before)->component + 1 != component) continue;
    next[before] = row;
    follows[row] = 1;
  }
  HostVector<LocalIndex> whole;
  whole.reserve(rows);
  for (const LocalIndex first : perm) {
    if (follows[first]) continue;
    for (LocalIndex row = first; row >= 0; row = next[row]) {
      whole.push_back(row);
      if (!ranks.empty()) ranks[row] = ranks[first];
    }
  }
  return std::exchange(perm, whole) != whole;
}

}  // namespace linden
