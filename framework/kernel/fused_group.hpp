// The stages that share a kernel, as the code generator sees them.
#pragma once

#include "fuse/memory_order.hpp"

#include <clweave/sdk/compute.hpp>
#include <clweave/sdk/fuse.hpp>

#include <map>
#include <set>

namespace clweave {

struct FusedArray {
    enum Role {
        memory,  ///< read from a buffer
        pulled,  ///< a point, computed wherever it is read
        pushed,  ///< a point, computed when its input is produced
        produced ///< an output of the anchor, of a row or of the fold
    };

    Role role = memory;
    ArrayType type;
    std::string label; ///< the stage, for a comment
    std::vector<int> inputs;
    /// Pushed and produced arrays of one frame are computed together, element by element. A frame
    /// is named by its first array; a scatter starts a new one. All rows share one frame.
    int frame = -1;
    bool stored = false;
    bool exposed = false; ///< the kernel also has the buffer under another name
    std::shared_ptr<const Point> point;
    std::shared_ptr<const Row> row;
    std::shared_ptr<const Fold> fold;
    /// For a point in a chunk, the whole shapes of its result and then of its inputs.
    std::vector<Shape> wholes;
    std::optional<MemoryOrder> order; ///< of a pulled point behind which axes are permuted

    [[nodiscard]] const std::vector<Table>& tables() const {
        static const std::vector<Table> none;
        return point ? point->tables : row ? row->tables : none;
    }
};

/// One of the buffers in CLW_PARAMS: an array's own, or one of its stage's tables.
struct FusedParameter {
    int array;
    int table = -1;
};

/// One of the numbers in CLW_PARAMS: where a chunk's array starts on an axis, or its length there.
struct FusedOffset {
    int array;
    size_t axis;
    bool is_length = false;

    auto operator<=>(const FusedOffset&) const = default;
    [[nodiscard]] std::string name() const {
        return cat(is_length ? "clw_n" : "clw_s", array, '_', axis);
    }
};

struct FusedGroup {
    std::vector<FusedArray> arrays; ///< each after its inputs
    std::vector<int> inputs;        ///< the array at each port of the anchor
    std::vector<int> outputs;
    bool wide_indices = false;
    bool on_cpu = false;
    /// Whether a complex element is loaded as two reals. A CPU's compiler vectorises no loop that
    /// loads vectors.
    bool loads_parts = false;
    /// Whether only the work-items of one NVIDIA warp share memory, so that no other need wait.
    bool shares_within_warps = false;
    /// Where the kernel runs a loop's steps itself: the stored array that is each memory array's
    /// next value. Each of those has a spare buffer, after the other buffers of CLW_PARAMS.
    std::map<int, int> feedback;

    [[nodiscard]] const FusedArray& operator[](int k) const { return arrays.at(k); }
    [[nodiscard]] int size() const { return static_cast<int>(arrays.size()); }

    [[nodiscard]] std::vector<FusedParameter> parameters() const {
        std::vector<FusedParameter> list;
        for (int k = 0; k < size(); ++k) {
            if (arrays[k].role == FusedArray::memory || arrays[k].stored) {
                list.push_back({k});
            }
            for (int table = 0; table < std::ssize(arrays[k].tables()); ++table) {
                list.push_back({k, table});
            }
        }
        return list;
    }

    /// They follow the buffers.
    [[nodiscard]] std::set<FusedOffset> offsets() const;

    /// Whether CLW_PARAMS ends with a loop's first step, `clw_loop_step`, and the count to run.
    [[nodiscard]] bool takes_steps() const;
};

/// A kernel that the host writes itself, and its one launch.
struct GeneratedKernel {
    KernelSource kernel;
    int64_t groups = 0;
    std::vector<int64_t> arguments;
    std::string note;
};

/// The whole text of a kernel: the prelude, the group's stages, the hooks, and `kernel.source`.
/// The points that can fail raise the codes from 1, in the order of their arrays.
std::string assemble(const FusedGroup& group, const KernelSource& kernel);

/// The kernel that copies port 0 to port 0, for a group of points alone.
GeneratedKernel points_kernel(const FusedGroup& fused, const Device& device);

/// The kernel of a chain of rows, each shared by `lanes` work-items.
GeneratedKernel rows_kernel(const FusedGroup& group, int32_t lanes, const Device& device);

} // namespace clweave
