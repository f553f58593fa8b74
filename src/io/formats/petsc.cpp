// PETSc's binary files: objects one after the other, big-endian, with 32- or 64-bit integers.

#include <bit>
#include <cstring>
#include <numeric>

#include "core/fail.hpp"
#include "core/parallel.hpp"
#include "io/format.hpp"
#include "linden/context.hpp"
#include "sparse/row_census.hpp"

namespace linden::io {
namespace {

constexpr std::int64_t matrix_id = 1211216, vector_id = 1211214;
/// In place of the number of entries: all values follow, row after row.
constexpr std::int64_t dense_marker = -1;

bool is_class_id(std::int64_t number) { return number >= 1211211 && number < 1211300; }

/// Between the file's byte order and the machine's.
template <class Word>
Word swapped(Word word) {
  if constexpr (std::endian::native == std::endian::big) return word;
  return sizeof(Word) == 4 ? __builtin_bswap32(word) : __builtin_bswap64(word);
}

template <class Word>
Word load(const char* bytes) {
  Word word = 0;
  std::memcpy(&word, bytes, sizeof word);
  return swapped(word);
}

std::int64_t load_integer(const char* bytes, int width) {
  return width == 4 ? static_cast<std::int32_t>(load<std::uint32_t>(bytes))
                    : static_cast<std::int64_t>(load<std::uint64_t>(bytes));
}

/// The bytes in an integer, or zero if the file is not PETSc's.
int integer_width(std::string_view head) {
  for (const int width : {4, 8}) {
    if (head.size() >= width && is_class_id(load_integer(&head.front(), width))) return width;
  }
  return 0;
}

/// Where one matrix or vector lies in the file.
struct Object {
  bool matrix = false, sparse = false, complex = false;
  GlobalIndex rows = 0, columns = 1;
  Offset count = 0;
  std::int64_t lengths_at = 0, indices_at = 0, values_at = 0, end = 0;
};

class Reader {
 public:
  explicit Reader(Source& source)
      : source_(source), width_(integer_width(source.read(0, 8))), size_(source.make_seekable()) {}

  Content read(const Context* context) {
    const std::int64_t id = integer_at(0);
    if (id != matrix_id && id != vector_id)
      fail("{}: this PETSc file holds neither a matrix nor a vector", name());
    const Object first = object_at(0);
    Content content{.origin = name(), .field = first.complex ? "complex" : "real"};
    std::optional<Entries> vectors = read_vectors(first.matrix ? first.end : 0);
    if (!first.matrix) {
      content.main = std::move(*vectors);
      return content;
    }
    content.right_hand_side = std::move(vectors);
    if (!context && content.right_hand_side) return content;
    if (!first.sparse) {
      content.main = read_dense({first});
    } else if (!context) {
      fail("{}: this PETSc file holds a sparse matrix and no vector", name());
    } else {
      content.main = first.complex ? AnyMatrix(read_sparse<Complex>(*context, first))
                                   : AnyMatrix(read_sparse<double>(*context, first));
    }
    return content;
  }

 private:
  const std::string& name() const { return source_.name(); }

  std::int64_t integer_at(std::int64_t offset) {
    const std::string bytes = source_.read(offset, width_);
    if (bytes.size() < width_)
      fail("{}: the file ends at byte {}, inside a header; is it cut off?", name(), size_);
    return load_integer(bytes.data(), width_);
  }

  /// The scalar is not recorded, so it is the one after which the file ends or an object starts.
  Object object_at(std::int64_t offset) {
    Object object{.matrix = integer_at(offset) == matrix_id, .rows = integer_at(offset + width_)};
    object.lengths_at = offset + (object.matrix ? 4 : 2) * width_;
    std::int64_t stored = dense_marker;
    if (object.matrix) {
      object.columns = integer_at(offset + 2 * width_);
      stored = integer_at(offset + 3 * width_);
    }
    if (stored < dense_marker) fail("{}: the number of entries is {}", name(), stored);
    object.sparse = stored != dense_marker;
    const auto rows = static_cast<double>(object.rows);
    const double count =
        object.sparse ? static_cast<double>(stored) : rows * static_cast<double>(object.columns);
    const double least =
        object.lengths_at + (object.sparse ? (rows + count) * width_ : 0) + count * sizeof(double);
    if (least > size_) {
      fail("{}: the file has {} bytes, but {:.0f} entries in double precision need {:.0f}; is it cut off?",
           name(), size_, count, least);
    }
    require_sensible_size(source_.comm(), name(), object.rows, object.columns);
    object.count = static_cast<Offset>(count);
    object.indices_at = object.lengths_at + (object.sparse ? object.rows * width_ : 0);
    object.values_at = object.indices_at + (object.sparse ? object.count * width_ : 0);
    for (const bool complex : {false, true}) {
      object.complex = complex;
      object.end = object.values_at + object.count * (complex ? 16 : 8);
      if (object.end == size_ || (object.end + width_ <= size_ && is_class_id(integer_at(object.end))))
        return object;
    }
    fail("{}: the {} bytes from byte {} on are neither {} real nor {} complex values; is the file cut off?",
         name(), size_ - object.values_at, object.values_at, object.count, object.count);
  }

  /// Consecutive vectors of one length are the columns of one.
  std::optional<Entries> read_vectors(std::int64_t offset) {
    std::vector<Object> columns;
    for (; offset < size_ && integer_at(offset) == vector_id; offset = columns.back().end) {
      const Object next = object_at(offset);
      if (!columns.empty() && (next.rows != columns[0].rows || next.complex != columns[0].complex)) break;
      columns.push_back(next);
    }
    return columns.empty() ? std::nullopt : std::optional(read_dense(columns));
  }

  /// The objects side by side.
  Entries read_dense(const std::vector<Object>& objects) {
    const Object& first = objects.front();
    Entries entries{name(), first.rows, first.columns * std::ssize(objects), Symmetry::general,
                    /*dense=*/true};
    if (first.complex) entries.triplets = Triplets<Complex>();
    const auto [begin, count] = my_share(first.count);
    const auto read_all = [&, begin = begin, count = count]<class T>(Triplets<T>& triplets) {
      for (const Object& object : objects) {
        const HostVector<T> values = read_values<T>(object, begin, count);
        const GlobalIndex shift = std::ssize(triplets);
        Triplet<T>* batch = triplets.emplace_back(count).data();
        parallel_for(count, [&](Offset k) {
          batch[k] = {(begin + k) / object.columns, shift + (begin + k) % object.columns, values[k]};
        });
      }
    };
    std::visit(read_all, entries.triplets);
    return entries;
  }

  template <class T>
  Matrix<T> read_sparse(const Context& context, const Object& object) {
    const Communicator& comm = context.comm();
    const Layout layout = balanced_layout(context, object);
    GlobalRows<T> rows;
    const HostVector<std::int64_t> lengths = read_lengths(object, layout.first(), layout.owned());
    rows.offsets.insert(rows.offsets.end(), lengths.begin(), lengths.end());
    const Offset count = accumulate_offsets(rows.offsets);
    const std::vector<Offset> counts = comm.all_gather(count);
    const Offset begin = std::accumulate(counts.begin(), counts.begin() + comm.rank(), Offset{0});
    if (const Offset total = comm.sum(count); total != object.count)
      fail("{}: the row lengths add up to {}, but the header says {} entries", name(), total, object.count);
    rows.columns = read_integers(object.indices_at, begin, count, object.columns - 1, "the column");
    rows.values = read_values<T>(object, begin, count);
    comm.together([&] {
      sort_and_merge(rows);
      if (rows.offsets.back() < count) require_finite_sums(rows, name());
    });
    return make_matrix(layout, column_layout(layout, object.columns), std::move(rows));
  }

  Layout balanced_layout(const Context& context, const Object& object) {
    if (context.ranks() == 1) return Layout::even(context, object.rows);
    RowCensus census(context, object.rows);
    auto [row, count] = my_share(object.rows);
    for (const Offset length : read_lengths(object, row, count)) census.add(row++, length);
    return std::move(census).balance();
  }

  /// The first of this rank's items, and their number.
  std::pair<Offset, Offset> my_share(Offset count) const {
    const Communicator& comm = source_.comm();
    const Offset begin = count * comm.rank() / comm.size();
    return {begin, count * (comm.rank() + 1) / comm.size() - begin};
  }

  HostVector<std::int64_t> read_lengths(const Object& object, GlobalIndex first, Offset count) {
    return read_integers(object.lengths_at, first, count, object.count, "the row length");
  }

  /// Part of the list at `offset`, whose numbers must be from 0 to `most`.
  HostVector<std::int64_t> read_integers(std::int64_t offset, Offset first, Offset count, std::int64_t most,
                                         std::string_view what) {
    offset += first * width_;
    HostVector<char> bytes;
    source_.comm().together([&] { bytes.resize(count * width_); });
    source_.read(offset, std::span(bytes));
    HostVector<std::int64_t> numbers;
    source_.comm().together([&] {
      numbers.resize(count);
      parallel_for(count, [&](Offset k) {
        numbers[k] = load_integer(&bytes[k * width_], width_);
        if (numbers[k] < 0 || numbers[k] > most)
          fail("{}: {} at byte {} is {}, outside 0 to {}", name(), what, offset + k * width_, numbers[k],
               most);
      });
    });
    return numbers;
  }

  template <class T>
  HostVector<T> read_values(const Object& object, Offset first, Offset count) {
    const std::int64_t offset = object.values_at + first * sizeof(T);
    HostVector<T> values;
    source_.comm().together([&] { values.resize(count); });
    const std::span bytes(reinterpret_cast<char*>(values.data()), count * sizeof(T));
    source_.read(offset, bytes);
    source_.comm().together([&] {
      parallel_for(std::ssize(bytes) / 8, [&](Offset k) {
        const auto number = std::bit_cast<double>(load<std::uint64_t>(&bytes[8 * k]));
        if (!std::isfinite(number))
          fail("{}: the value at byte {} is {}, which is not a finite number", name(), offset + 8 * k,
               number);
        std::memcpy(&bytes[8 * k], &number, sizeof number);
      });
    });
    return values;
  }

  Source& source_;
  int width_;
  std::int64_t size_;
};

template <class Word>
void put_word(std::string& bytes, Word word) {
  word = swapped(word);
  bytes.append(reinterpret_cast<const char*>(&word), sizeof word);
}

/// Writes 32-bit integers, which most builds of PETSc read, unless a number needs more.
class Writer {
 public:
  Writer(Output& output, std::int64_t largest)
      : output_(output), wide_(largest > std::numeric_limits<std::int32_t>::max()) {}

  void header(std::initializer_list<std::int64_t> numbers) {
    std::string bytes;
    for (const std::int64_t number : numbers) put(bytes, number);
    output_.write(bytes);
  }

  /// Each rank's `item(k)` for k in [0, count).
  template <class Item>
  void list(Offset count, const Item& item) {
    output_.write_items(count, [&](Offset begin, Offset end, std::string& bytes) {
      for (Offset k = begin; k < end; ++k) put(bytes, item(k));
    });
  }

 private:
  void put(std::string& bytes, std::int64_t number) const {
    wide_ ? put_word<std::uint64_t>(bytes, number) : put_word<std::uint32_t>(bytes, number);
  }
  static void put(std::string& bytes, double number) {
    put_word(bytes, std::bit_cast<std::uint64_t>(number));
  }
  static void put(std::string& bytes, Complex number) {
    put(bytes, number.real());
    put(bytes, number.imag());
  }

  Output& output_;
  bool wide_;
};

template <class T>
void write(Output& output, const Rows<T>& matrix) {
  const GlobalRows<T>& rows = matrix.entries;
  Writer writer(output, std::max({matrix.layout.global(), matrix.columns, matrix.nonzeros}));
  writer.header({matrix_id, matrix.layout.global(), matrix.columns, matrix.nonzeros});
  writer.list(matrix.layout.owned(), [&](Offset row) { return rows.offsets[row + 1] - rows.offsets[row]; });
  writer.list(rows.offsets.back(), [&](Offset k) { return rows.columns[k]; });
  writer.list(rows.offsets.back(), [&](Offset k) { return rows.values[k]; });
}

template <class T>
void write(Output& output, const Columns<T>& vector) {
  const Offset owned = vector.layout.owned();
  Writer writer(output, vector.layout.global());
  for (int column = 0; column < vector.count; ++column) {
    writer.header({vector_id, vector.layout.global()});
    writer.list(owned, [&](Offset row) { return vector.values[column * owned + row]; });
  }
}

constexpr auto write_any = [](Output& output, const auto& any) {
  std::visit([&](const auto& held) { write(output, held); }, any);
};

}  // namespace

namespace formats {
extern const FileFormat petsc{
    "PETSc binary",
    [](std::string_view head) { return integer_width(head) != 0; },
    [](Source& source, const Context* context) { return Reader(source).read(context); },
    ".petsc",
    write_any,
    write_any};
}  // namespace formats

}  // namespace linden::io
