#pragma once

// One NumPy array: a file of its own, or a member of an .npz.

#include "io/binary.hpp"
#include "io/format.hpp"

namespace linden::io {

class NpyArray {
 public:
  /// Reads the header, and checks that the data are all there. Every call is collective.
  explicit NpyArray(Source& source);

  const std::string& name() const { return source_.name(); }
  const std::vector<std::int64_t>& shape() const { return shape_; }
  Offset size() const { return size_; }
  bool is_complex() const { return type_ && type_->is_complex(); }
  std::string field() const;

  /// The indices along each axis of the element that is stored at `place`; 0 for the axes that it lacks.
  std::array<std::int64_t, 3> position(Offset place) const;
  bool by_columns() const { return by_columns_; }

  /// See `read_indices`.
  HostVector<std::int64_t> indices(Share share, std::int64_t most, std::string_view what) const;
  template <class T>
  HostVector<T> values(Share share) const {
    return read_values<T>(source_, numbers(), share);
  }
  /// The first letters of a string.
  std::string text() const;

 private:
  NumberList numbers() const;

  Source& source_;
  std::string description_;
  std::optional<NumberType> type_;  ///< None for a string.
  std::vector<std::int64_t> shape_;
  bool by_columns_ = false;
  std::int64_t start_ = 0;
  Offset size_ = 1;
};

/// What comes before an array's data, for a type such as "<f8".
std::string npy_header(std::string_view type, std::initializer_list<std::int64_t> shape);

template <class T>
inline constexpr std::string_view npy_type = is_complex<T> ? "<c16" : "<f8";

/// With `member`, as that member of a zip archive.
void write_npy(Output& output, const RealOrComplex<Columns>& vector, const char* member);

}  // namespace linden::io
