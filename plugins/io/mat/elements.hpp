// The outer elements of a MAT file of versions 5 to 7, one for each variable. matio does not notice
// that one is cut off, and inflates a compressed one from its start for each region.
#pragma once

#include "../common/file.hpp"

namespace clweave::io {

struct MatElement {
    int64_t start; ///< of its tag
    int64_t bytes; ///< after the tag
    bool is_compressed;
};

class MatElements {
  public:
    static constexpr int64_t header_bytes = 128;

    /// Borrows the file.
    explicit MatElements(const File& file);

    /// Refuses a file that is cut off.
    [[nodiscard]] std::vector<MatElement> list() const;

    /// A temporary MAT file of this element alone, which must not inflate to more than `most` bytes
    /// nor than its own tag states.
    [[nodiscard]] File inflated(const MatElement& element, int64_t most) const;

    /// Refuses a numeric variable, not compressed, that stores another number of values.
    void require_values(int64_t start, int64_t count) const;

  private:
    struct Tag {
        uint64_t type;
        int64_t bytes;
        int64_t size; ///< with the tag and any padding
    };

    [[nodiscard]] Tag tag_of(const std::string& bytes) const;

    const File& file_;
    std::endian order_;
};

/// Version 4 has no elements, but a header of five numbers before each matrix.
void require_whole_version_4(const File& file);

} // namespace clweave::io
