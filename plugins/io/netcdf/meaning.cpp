#include "meaning.hpp"

#include "../common/numbers.hpp"

#include <limits>

namespace clweave::io {
namespace {

struct Attribute {
    Dtype dtype = Dtype::float32;
    std::vector<long double> numbers;
    std::string text;
};

Attribute read_attribute(const NetcdfVariable& variable, const char* name,
                         const std::string& file) {
    const Libnetcdf& lib = libnetcdf();
    Attribute attribute;
    nc_type type = NC_NAT;
    size_t count = 0;
    if (lib.nc_inq_att(variable.group, variable.id, name, &type, &count) != NC_NOERR) {
        return attribute;
    }
    const std::optional<Dtype> dtype = type > NC_STRING ? variable.dtype : netcdf_dtype(type);
    if (char* text = nullptr; type == NC_STRING && count == 1) {
        check_netcdf(lib.nc_get_att_string(variable.group, variable.id, name, &text), file);
        attribute.text = text_or_empty(text);
        lib.nc_free_string(1, &text);
    } else if (type == NC_CHAR) {
        attribute.text.resize(count);
        check_netcdf(lib.nc_get_att(variable.group, variable.id, name, attribute.text.data()),
                     file);
        std::erase(attribute.text, '\0');
    } else if (dtype && (type < NC_STRING || std::string_view(name) == "_FillValue")) {
        std::vector<std::byte> bytes(count * size_of(*dtype));
        check_netcdf(lib.nc_get_att(variable.group, variable.id, name, bytes.data()), file);
        attribute.dtype = *dtype;
        with_real_type(*dtype, [&](auto zero) {
            const auto* values = reinterpret_cast<const decltype(zero)*>(bytes.data());
            attribute.numbers.assign(values, values + count);
        });
    }
    return attribute;
}

long double default_fill(Dtype dtype) {
    constexpr std::array<long double, 10> fills{
        NC_FILL_BYTE,   NC_FILL_SHORT, NC_FILL_INT,    NC_FILL_INT64, NC_FILL_UBYTE,
        NC_FILL_USHORT, NC_FILL_UINT,  NC_FILL_UINT64, NC_FILL_FLOAT, NC_FILL_DOUBLE};
    return fills.at(static_cast<clw_dtype>(dtype) - CLW_INT8);
}

template <class T> T nearest(long double value) {
    using Limits = std::numeric_limits<T>;
    return static_cast<T>(Limits::has_infinity && std::isinf(value)
                              ? value
                              : std::clamp<long double>(value, Limits::lowest(), Limits::max()));
}

} // namespace

NetcdfMeaning::NetcdfMeaning(const FormatFile& source, const NetcdfVariable& variable)
    : stored_(*variable.dtype) {
    const bool is_marked_unsigned =
        is_signed(stored_) &&
        lower_case(read_attribute(variable, "_Unsigned", source.name).text) == "true";
    if (is_marked_unsigned) {
        stored_ = static_cast<Dtype>(static_cast<clw_dtype>(stored_) - CLW_INT8 + CLW_UINT8);
    }
    real_ = source.stage.floating(stored_);
    const auto numeric = [&](const char* name) {
        Attribute attribute = read_attribute(variable, name, source.name);
        if (!attribute.text.empty()) {
            source.stage.warn("the ", name, " of '", variable.name, "' in '", source.name,
                              "' is the text ", in_quotes(attribute.text),
                              ", so it is not applied");
        }
        is_declared_ = is_declared_ || !attribute.numbers.empty();
        return attribute;
    };
    const auto stored_values = [&](const char* name) {
        std::vector<long double> values = numeric(name).numbers;
        for (long double& value : values) {
            value += is_marked_unsigned && value < 0
                         ? std::ldexp(1.0L, static_cast<int>(8 * size_of(stored_)))
                         : 0;
        }
        return values;
    };
    gaps_ = stored_values("_FillValue");
    // Every byte may be data, unless the file says that it fills.
    int never_fills = 0;
    check_netcdf(libnetcdf().nc_inq_var_fill(variable.group, variable.id, &never_fills, nullptr),
                 source.name);
    if (gaps_.empty() && !is_marked_unsigned && (never_fills == 0 || size_of(stored_) > 1)) {
        gaps_.push_back(default_fill(stored_));
    }
    std::ranges::copy(stored_values("missing_value"), std::back_inserter(gaps_));
    const auto range = stored_values("valid_range");
    const auto least = stored_values("valid_min");
    const auto most = stored_values("valid_max");
    least_ = range.size() == 2 ? range[0] : least.empty() ? least_ : least[0];
    most_ = range.size() == 2 ? range[1] : most.empty() ? most_ : most[0];
    // Limits that the stored type cannot hold are of the scaled values, against the conventions.
    if (is_integer(stored_) && (least_ != std::trunc(least_) || most_ != std::trunc(most_))) {
        least_ = -HUGE_VALL;
        most_ = HUGE_VALL;
    }
    for (const auto& [name, value] :
         {std::pair("scale_factor", &scale_), std::pair("add_offset", &offset_)}) {
        if (const Attribute attribute = numeric(name); !attribute.numbers.empty()) {
            *value = static_cast<double>(attribute.numbers[0]);
            real_ = promote(real_, attribute.dtype);
        }
    }
}

/// The tests for a gap, in the stored type.
template <class T> class NetcdfMeaning::Gaps {
  public:
    explicit Gaps(const NetcdfMeaning& meaning)
        : least_(nearest<T>(meaning.least_)), most_(nearest<T>(meaning.most_)) {
        for (const long double gap : meaning.gaps_) {
            if (!std::isnan(gap) && (std::is_floating_point_v<T> || nearest<T>(gap) == gap)) {
                marks_.push_back(nearest<T>(gap));
            }
        }
    }

    bool operator()(T value) const {
        return value < least_ || value > most_ || std::ranges::find(marks_, value) != marks_.end();
    }

  private:
    T least_;
    T most_;
    std::vector<T> marks_;
};

bool NetcdfMeaning::has_gap(const std::byte* stored, int64_t count) const {
    return with_real_type(stored_, [&]<class T>(T) {
        const auto* from = reinterpret_cast<const T*>(stored);
        return std::any_of(from, from + count, Gaps<T>(*this));
    });
}

bool NetcdfMeaning::decode(const std::byte* stored, int64_t count, Dtype dtype,
                           std::byte* values) const {
    return with_real_type(stored_, [&]<class T>(T) {
        const auto* from = reinterpret_cast<const T*>(stored);
        return is_double(dtype) ? decode_as(from, count, reinterpret_cast<double*>(values))
                                : decode_as(from, count, reinterpret_cast<float*>(values));
    });
}

template <class From, class To>
bool NetcdfMeaning::decode_as(const From* from, int64_t count, To* to) const {
    const Gaps<From> is_gap(*this);
    const auto scale = static_cast<To>(scale_);
    const auto offset = static_cast<To>(offset_ == 0 ? -0.0 : offset_); // adding -0 changes nothing
    bool is_exact = true;
    for (int64_t k = 0; k < count; ++k) {
        const auto value = static_cast<To>(from[k]);
        to[k] = is_gap(from[k]) ? std::numeric_limits<To>::quiet_NaN() : value * scale + offset;
        if constexpr (std::is_integral_v<From> && sizeof(From) == 8) {
            is_exact =
                is_exact && (std::isnan(to[k]) || static_cast<long double>(value) == from[k]);
        }
    }
    return is_exact;
}

} // namespace clweave::io
