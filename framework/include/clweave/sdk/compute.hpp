// Operations with kernels of their own; abi/compute.h lists what a kernel's source can use.
#pragma once

#include <clweave/sdk/code.hpp>
#include <clweave/sdk/io.hpp>
#include <clweave/sdk/lines.hpp>
#include <clweave/sdk/stage.hpp>

#include <functional>

namespace clweave {

/// Fills each {{name}} in `text`. A hole with no value, or a value with no hole, is an error.
inline std::string render(std::string_view text, const std::vector<Hole>& holes) {
    Arena arena;
    const char* result = nullptr;
    detail::check(detail::host->render(
        std::string(text).c_str(), holes.size(),
        arena.list(holes, [](const Hole& hole) { return hole.name.c_str(); }),
        arena.list(holes, [](const Hole& hole) { return hole.code.c_str(); }), &result));
    return result;
}

/// A kernel's view of a port; see clw_hook.
struct Hook {
    bool is_output = false;
    int32_t port = 0;
    Shape view;
    int32_t width = 1;
};

inline Hook load_hook(int32_t port, Shape view, int32_t width = 1) {
    return {false, port, std::move(view), width};
}

inline Hook store_hook(int32_t port, Shape view, int32_t width = 1) {
    return {true, port, std::move(view), width};
}

/// Defines relay() in the kernel of a pair of stages; see clw_pair_extension.
inline Hook relay_hook(Shape view) { return load_hook(1, std::move(view)); }

/// A size in up to three dimensions: {256} or {16, 16}.
struct Extent {
    int64_t x = 1;
    int64_t y = 1;
    int64_t z = 1;
};

struct KernelSource {
    std::string name;
    std::string source;
    Extent group_size;
    std::vector<Hook> hooks;
    int32_t resident_groups = 0;
    std::vector<std::string> patches; ///< find, replace, find, replace, ...
};

/// Borrows the kernel's strings.
inline const clw_kernel* to_c(const KernelSource& from, Arena& arena) {
    auto& c = arena.make<clw_kernel>();
    c.name = from.name.c_str();
    c.source = from.source.c_str();
    c.group_size[0] = from.group_size.x;
    c.group_size[1] = from.group_size.y;
    c.group_size[2] = from.group_size.z;
    c.resident_groups = from.resident_groups;
    c.hook_count = from.hooks.size();
    c.hooks = arena.list(from.hooks, [&](const Hook& hook) {
        auto& made = arena.make<clw_hook>();
        made.is_output = hook.is_output ? 1 : 0;
        made.port = hook.port;
        made.rank = static_cast<int32_t>(hook.view.size());
        std::copy_n(hook.view.begin(), std::min<int32_t>(made.rank, CLW_MAX_RANK), made.shape);
        made.width = hook.width;
        return &made;
    });
    c.patch_count = from.patches.size() / 2;
    c.patches = arena.texts(from.patches);
    return &c;
}

/// See clw_device.probe.
inline bool probe(const Device& device, const KernelSource& kernel) {
    Arena arena;
    return device.probe != nullptr && device.probe(&device, to_c(kernel, arena)) != 0;
}

enum class Kernel : int32_t {};
enum class Buffer : int32_t {};

/// Memory for one of the arrays that a stream carries from block to block.
struct State {
    Buffer before;
    Buffer after;
};

class Builder {
  public:
    explicit Builder(clw_builder& c) : c_(&c) {}

    [[nodiscard]] const Device& device() const { return *c_->device; }

    Kernel kernel(const KernelSource& from) {
        Arena arena;
        return add<Kernel>(c_->add_kernel, to_c(from, arena));
    }

    Buffer table(const Table& table) {
        const clw_table c = to_c(table);
        return add<Buffer>(c_->add_table, &c);
    }

    Buffer scratch(Dtype dtype, int64_t count) {
        return add<Buffer>(c_->add_scratch, static_cast<clw_dtype>(dtype), count);
    }

    Buffer input(int32_t port = 0) { return add<Buffer>(c_->get_port, 0, port); }
    Buffer output(int32_t port = 0) { return add<Buffer>(c_->get_port, 1, port); }

    /// See clw_builder.get_run.
    [[nodiscard]] MemoryRun memory_run(bool is_output, int32_t port, bool of_whole) const {
        MemoryRun run;
        if (c_->struct_size > offsetof(clw_builder, get_run)) {
            detail::check(
                c_->get_run(c_, is_output ? 1 : 0, port, of_whole ? 1 : 0, &run.step, &run.length));
        }
        return run;
    }

    /// The state array of this number, whose type `stream` declared. Outside a stream, the state
    /// before is zeros and the state after is dropped, so one kernel serves both.
    State state(const Stage& stage, const ArrayType& type, size_t number = 0) {
        if (stage.state_count() == 0) {
            return {table({type.dtype, std::vector<std::byte>(static_cast<size_t>(type.bytes()))}),
                    scratch(type.dtype, type.count())};
        }
        const size_t from_end = stage.state_count() - number;
        return {input(static_cast<int32_t>(stage.inputs.size() - from_end)),
                output(static_cast<int32_t>(stage.outputs.size() - from_end))};
    }

    /// The code for clw_fail() in a kernel.
    int32_t failure_code(const std::string& message) {
        return add<int32_t>(c_->add_failure, message.c_str());
    }

    template <class... Parts> void note(const Parts&... parts) {
        detail::check(c_->add_note(c_, cat(parts...).c_str()));
    }

  private:
    template <class Handle, class Function, class... Arguments>
    Handle add(Function function, Arguments... arguments) {
        int32_t number = 0;
        detail::check(function(c_, arguments..., &number));
        return Handle{number};
    }

    clw_builder* c_;
};

/// A buffer, or a number whose C++ type matches the kernel's: int64_t for `long`.
struct Argument {
    Buffer buffer{};
    std::array<std::byte, 8> data{};
    size_t bytes = 0;

    Argument(Buffer memory) : buffer(memory) {}
    template <class T, class = std::enable_if_t<std::is_arithmetic_v<T> && sizeof(T) <= 8>>
    Argument(T number) : bytes(sizeof number) {
        std::memcpy(data.data(), &number, sizeof number);
    }
};

class Queue {
  public:
    explicit Queue(clw_queue& c) : c_(&c) {}

    void launch(Kernel kernel, Extent groups, const std::vector<Argument>& arguments = {}) {
        Arena arena;
        const std::array counts{groups.x, groups.y, groups.z};
        const auto* list = arena.list(arguments, [&](const Argument& a) {
            return arena.keep(clw_argument{sizeof(clw_argument), static_cast<int32_t>(a.buffer),
                                           a.bytes != 0 ? a.data.data() : nullptr, a.bytes});
        });
        detail::check(
            c_->launch(c_, static_cast<int32_t>(kernel), counts.data(), arguments.size(), list));
    }

    void zero(Buffer buffer) { detail::check(c_->zero(c_, static_cast<int32_t>(buffer))); }

    /// Waits for the commands before it. `first` and `count` are in elements.
    template <class T> std::vector<T> read(Buffer buffer, int64_t first, int64_t count) {
        constexpr int64_t size = sizeof(T);
        std::vector<T> values(static_cast<size_t>(count));
        detail::check(
            c_->read(c_, static_cast<int32_t>(buffer), first * size, count * size, values.data()));
        return values;
    }

    template <class T> void write(Buffer buffer, int64_t first, const std::vector<T>& values) {
        constexpr int64_t size = sizeof(T);
        detail::check(c_->write(c_, static_cast<int32_t>(buffer), first * size,
                                std::ssize(values) * size, values.data()));
    }

    /// Waits for the commands so far.
    void progress(double fraction) { detail::check(c_->progress(c_, fraction)); }

    /// See clw_queue.build_kernel.
    Kernel build(const KernelSource& from) {
        Arena arena;
        int32_t number = 0;
        detail::check(c_->build_kernel(c_, to_c(from, arena), &number));
        return Kernel{number};
    }

    Buffer allocate(int64_t bytes) {
        int32_t number = 0;
        detail::check(c_->allocate(c_, bytes, &number));
        return Buffer{number};
    }

    void release(Buffer buffer) { c_->release(c_, static_cast<int32_t>(buffer)); }
    [[nodiscard]] int64_t free_bytes() const { return c_->free_bytes(c_); }

    /// See clw_queue.region.
    [[nodiscard]] Region region() const { return from_c(*c_->region); }

  private:
    clw_queue* c_;
};

/// What `prepare` returns: the launches of one run. It must capture by value.
using Enqueue = std::function<void(Queue&)>;

} // namespace clweave
