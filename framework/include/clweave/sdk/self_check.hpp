// Offering identities and the jobs of `clweave doctor`; abi/self_check.h gives their meaning.
#pragma once

#include <clweave/abi/self_check.h>
#include <clweave/sdk/plugin.hpp>

#include <complex>
#include <cstring>
#include <list>

namespace clweave {

enum class Verdict : int32_t { undecided = CLW_VERDICT_UNKNOWN, right, wrong };

/// A dense array on the host, whose elements read as complex doubles. float16 reads as its bits.
class HostValues {
  public:
    HostValues(Dtype dtype, const void* data)
        : is_complex_(is_complex(dtype)), data_(static_cast<const std::byte*>(data)) {
        constexpr std::array readers{part<uint8_t>,  part<int8_t>,  part<int16_t>,  part<int32_t>,
                                     part<int64_t>,  part<uint8_t>, part<uint16_t>, part<uint32_t>,
                                     part<uint64_t>, part<float>,   part<double>};
        read_ = readers.at(
            static_cast<size_t>(dtype == Dtype::float16 ? Dtype::uint16 : real_of(dtype)));
    }

    std::complex<double> operator[](int64_t index) const {
        return is_complex_ ? std::complex(read_(data_, 2 * index), read_(data_, 2 * index + 1))
                           : read_(data_, index);
    }

  private:
    template <class T> static double part(const std::byte* data, int64_t index) {
        T value;
        std::memcpy(&value, data + static_cast<size_t>(index) * sizeof value, sizeof value);
        return static_cast<double>(value);
    }

    bool is_complex_;
    const std::byte* data_;
    double (*read_)(const std::byte*, int64_t);
};

/// The values at a stage's ports.
struct Trial {
    std::vector<HostValues> inputs;
    std::vector<HostValues> outputs;
};

/// Whether `error` is within what rounding in `dtype` can do to values of about `size`. The margin
/// is a hundredfold and more, since a wrong verdict costs the user the device.
inline bool is_rounding(double error, double size, Dtype dtype) {
    return error <= size * (!is_floating(dtype) ? 0 : is_double(dtype) ? 1e-10 : 1e-4);
}

template <Verdict (*test)(const Stage&, const Trial&)>
void add_identity(Plugin& plugin, const char* operation) {
    const auto call = [](const clw_stage* c, const void* const* inputs, const void* const* outputs,
                         int32_t* verdict) {
        return guarded([&] {
            const Stage stage(*c);
            Trial trial;
            for (size_t port = 0; port < stage.inputs.size(); ++port) {
                trial.inputs.emplace_back(stage.input(port).dtype, inputs[port]);
            }
            for (size_t port = 0; port < stage.outputs.size(); ++port) {
                trial.outputs.emplace_back(stage.output(port).dtype, outputs[port]);
            }
            *verdict = static_cast<int32_t>(test(stage, trial));
        });
    };
    static std::list<clw_identity> tables;
    plugin.service(CLW_SERVICE_IDENTITY,
                   &tables.emplace_back(clw_identity{sizeof(clw_identity), operation, call}));
}

inline void add_device_test(Plugin& plugin, const char* title, std::string stages) {
    static std::list<std::pair<std::string, clw_device_test>> tables;
    auto& [text, table] = tables.emplace_back(std::move(stages), clw_device_test{});
    table = {sizeof table, title, text.c_str()};
    plugin.service(CLW_SERVICE_DEVICE_TEST, &table);
}

} // namespace clweave
