// What a callback knows: its stage, and the host.
#pragma once

#include <clweave/abi/host.h>
#include <clweave/sdk/array.hpp>
#include <clweave/sdk/levels.hpp>
#include <clweave/sdk/value.hpp>

namespace clweave {

using Device = clw_device;

namespace detail {

inline const clw_host* host = nullptr;

/// Unwinds to the ABI after a host function failed; the host already has the message.
struct HostFailed {
    clw_status status;
};

inline void check(clw_status status) {
    if (status != CLW_OK) {
        throw HostFailed{status};
    }
}

} // namespace detail

/// Runs the body of a C callback, and turns what it throws into a status.
template <class Body> clw_status guarded(const Body& body) noexcept {
    try {
        body();
        return CLW_OK;
    } catch (const detail::HostFailed& failed) {
        return failed.status;
    } catch (const Error& error) {
        return detail::host->fail(error.status, error.option.c_str(), error.what());
    } catch (const std::bad_alloc&) {
        return detail::host->fail(CLW_FAILED, nullptr, "the host is out of memory");
    } catch (const std::exception& error) {
        return detail::host->fail(CLW_FAILED, nullptr, error.what());
    } catch (...) {
        return detail::host->fail(CLW_FAILED, nullptr, "the plugin threw an unknown exception");
    }
}

/// A stage's arrays and options. A source or sink may keep a copy until it is destroyed.
struct Stage {
    std::vector<ArrayType> inputs;
    std::vector<std::string> input_names;
    std::vector<ArrayType> outputs; ///< empty during `infer`
    Value options;
    const clw_stage* raw;

    explicit Stage(const clw_stage& c)
        : input_names(c.input_names, c.input_names + c.input_count), options(from_c(*c.options)),
          raw(&c) {
        for (size_t k = 0; k < c.input_count; ++k) {
            inputs.push_back(from_c(*c.inputs[k]));
        }
        for (size_t k = 0; k < c.output_count; ++k) {
            outputs.push_back(from_c(*c.outputs[k]));
        }
    }

    [[nodiscard]] const ArrayType& input(size_t port = 0) const { return inputs.at(port); }
    [[nodiscard]] const ArrayType& output(size_t port = 0) const { return outputs.at(port); }

    /// The stage with its whole arrays, of which this one may have a chunk's regions.
    [[nodiscard]] Stage whole() const { return raw->whole != nullptr ? Stage(*raw->whole) : *this; }
    [[nodiscard]] bool streamed() const { return raw->streamed != 0; }

    /// How many of the last inputs, and of the last outputs, are a stream's state.
    [[nodiscard]] size_t state_count() const {
        return raw->struct_size > offsetof(clw_stage, state_count) ? raw->state_count : 0;
    }

    /// Whether two inputs are one array.
    [[nodiscard]] bool same_inputs(size_t port, size_t other) const {
        return raw->struct_size > offsetof(clw_stage, first_ports) &&
               raw->first_ports[port] == raw->first_ports[other];
    }

    /// See clw_host.input_levels.
    [[nodiscard]] Levels levels(size_t port = 0) const {
        if (detail::host->struct_size <= offsetof(clw_host, input_levels)) {
            return Levels::of(input(port).dtype);
        }
        const clw_levels* c = nullptr;
        detail::check(detail::host->input_levels(raw, port, &c));
        return from_c(c);
    }

    [[nodiscard]] bool has(std::string_view name) const { return options.find(name) != nullptr; }

    [[nodiscard]] const Value& value(std::string_view name) const {
        if (const Value* found = options.find(name)) {
            return *found;
        }
        throw invalid("needs the option '", name, "'");
    }

    [[nodiscard]] bool flag(std::string_view name) const { return value(name).integer != 0; }
    [[nodiscard]] int64_t integer(std::string_view name) const { return value(name).integer; }
    [[nodiscard]] double real(std::string_view name) const { return value(name).real; }
    [[nodiscard]] const std::string& text(std::string_view name) const { return value(name).text; }
    [[nodiscard]] Dtype dtype(std::string_view name) const {
        return parse_dtype(text(name)).value();
    }

    [[nodiscard]] std::vector<int64_t> integers(std::string_view name) const {
        std::vector<int64_t> list;
        for (const Value& item : value(name).items) {
            list.push_back(item.integer);
        }
        return list;
    }

    /// What `t` becomes in a floating operation of this stage, which --verify may have widened.
    [[nodiscard]] Dtype floating(Dtype t) const { return clweave::floating(t, raw->wide != 0); }

    template <class... Parts> void warn(const Parts&... parts) const {
        detail::host->warn(raw, cat(parts...).c_str());
    }

    /// In `infer`: names a file that the stage reads and that no option names, for checkpoints.
    void reads_file(const std::string& path) const { detail::host->reads_file(raw, path.c_str()); }

    /// Everything that the loaded plugins offer under `name`.
    template <class Service> std::vector<const Service*> services(const char* name) const {
        std::vector<const Service*> found;
        while (const void* service = detail::host->find_service(raw, name, found.size())) {
            found.push_back(static_cast<const Service*>(service));
        }
        return found;
    }
};

} // namespace clweave
