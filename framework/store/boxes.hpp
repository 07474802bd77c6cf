// Copying what two boxes of one array have in common.
#pragma once

#include "device/transfers.hpp"
#include "schedule/regions.hpp"

namespace clweave {

/// Each box is packed in row-major order. Calls `copy` for as few sets of rows as cover the common
/// elements, or those of them that lie `within` a third box, at rising offsets.
void for_common_rows(const Region& from, const Region& to, int64_t element_bytes,
                     const std::function<void(const RowCopy&)>& copy,
                     const Region* within = nullptr);

void copy_rows(const std::byte* from, std::byte* to, const RowCopy& rows);

} // namespace clweave
