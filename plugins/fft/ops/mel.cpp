// mel_bands: a spectrum's sums under librosa's triangles. Each bin lies under at most two, so this
// does far less than a matrix product, and it can follow a transform on chip.
#include "ops/operations.hpp"

#include "kernels.hpp"
#include "plan/factors.hpp"

namespace fft {
namespace {

// Slaney's scale is linear up to 1 kHz, which is 15 mels, and then takes 27 for a factor of 6.4.
struct MelScale {
    bool is_htk;

    [[nodiscard]] double mels(double hertz) const {
        if (is_htk) {
            return 2595 * std::log10(1 + hertz / 700);
        }
        return hertz < 1000 ? hertz * 15 / 1000 : 15 + 27 * std::log(hertz / 1000) / std::log(6.4);
    }

    [[nodiscard]] double hertz(double mels) const {
        if (is_htk) {
            return 700 * (std::pow(10, mels / 2595) - 1);
        }
        return mels < 15 ? mels * 1000 / 15 : 1000 * std::pow(6.4, (mels - 15) / 27);
    }
};

double last_frequency(const ArrayType& x) {
    return x.axes.back().start + static_cast<double>(x.shape.back() - 1) * x.axes.back().step;
}

double top_frequency(const Stage& stage) {
    const ArrayType& x = stage.input();
    return stage.has("fmax") ? stage.real("fmax") : x.rate > 0 ? x.rate / 2 : last_frequency(x);
}

struct Triangle {
    double low;
    double peak;
    double high;
    double height;
    int64_t first = 0; ///< the bins under it
    int64_t end = 0;

    [[nodiscard]] double at(double hertz) const {
        const double share = std::min((hertz - low) / (peak - low), (high - hertz) / (high - peak));
        return height * std::max(share, 0.0);
    }
};

// A chunk has all the bins, and its arrays need not have units.
std::vector<Triangle> triangles_of(const Stage& part) {
    const Stage stage = part.whole();
    const MelScale scale{stage.flag("htk")};
    const int64_t bands = stage.integer("n_mels");
    const double bottom = scale.mels(stage.real("fmin"));
    const double step =
        (scale.mels(top_frequency(stage)) - bottom) / static_cast<double>(bands + 1);
    const auto edge = [&](int64_t k) {
        return scale.hertz(bottom + static_cast<double>(k) * step);
    };
    const Axis& axis = stage.input().axes.back();
    const auto bin_at = [&](double hertz) { return (hertz - axis.start) / axis.step; };
    const auto bins = static_cast<double>(stage.input().shape.back());
    std::vector<Triangle> triangles;
    for (int64_t k = 0; k < bands; ++k) {
        Triangle made{edge(k), edge(k + 1), edge(k + 2), 1};
        made.height = stage.text("norm") == "slaney" ? 2 / (made.high - made.low) : 1;
        made.first = static_cast<int64_t>(std::clamp(std::floor(bin_at(made.low)) + 1, 0.0, bins));
        made.end = static_cast<int64_t>(std::clamp(std::ceil(bin_at(made.high)), 0.0, bins));
        triangles.push_back(made);
    }
    return triangles;
}

ArrayType infer_mel(const Stage& stage) {
    ArrayType x = stage.input();
    if (x.rank() == 0 || x.axes.back().unit != "Hz" || x.axes.back().step < 0 ||
        x.axes.back().period != 0) {
        throw invalid("needs a one-sided spectrum in hertz on the last axis; give the signal a "
                      "rate, and transform it with rfft");
    }
    static_cast<void>(x.needed_length(x.rank() - 1));
    const double top = top_frequency(stage);
    if (x.rate > 0 && top > x.rate / 2 * (1 + 1e-12)) {
        throw invalid("fmax is ", top, " Hz, past the Nyquist frequency of ", x.rate / 2, " Hz")
            .at("fmax");
    }
    if (stage.real("fmin") >= top) {
        throw invalid("fmin must lie below fmax, which is ", top, " Hz").at("fmin");
    }
    const auto empty = std::ranges::count_if(
        triangles_of(stage), [](const Triangle& band) { return band.end <= band.first; });
    if (empty > 0) {
        stage.warn(empty, " of the bands hold no bin, and stay 0; use fewer, or longer frames");
    }
    x.shape.back() = stage.integer("n_mels");
    x.axes.back() = {};
    return x;
}

// The tables of mel_sum.cl, for so many work-items that take neighbouring bands.
std::vector<Table> band_tables(const Stage& stage, int64_t lanes) {
    const Axis axis = stage.whole().input().axes.back();
    std::vector<int32_t> places;
    std::vector<double> weights;
    int64_t start = 0;
    int64_t lane = 0;
    for (const Triangle& band : triangles_of(stage)) {
        start = lane == 0 ? std::ssize(weights) / 4 : start;
        const int64_t first = band.first / 4;
        const int64_t quads = band.end > band.first ? ceil_div(band.end, 4) - first : 0;
        places.insert(places.end(), {static_cast<int32_t>(first), static_cast<int32_t>(quads),
                                     static_cast<int32_t>(start + lane), 0});
        weights.resize(std::max<size_t>(weights.size(), 4 * (start + quads * lanes)));
        for (int64_t bin = band.first; bin < band.end; ++bin) {
            weights[4 * (start + (bin / 4 - first) * lanes + lane) + bin % 4] =
                band.at(axis.start + static_cast<double>(bin) * axis.step);
        }
        lane = (lane + 1) % lanes;
    }
    weights.resize(std::max<size_t>(weights.size(), 4));
    return {Table(Dtype::int32, places), Table::rounded(stage.input().dtype, weights)};
}

std::string band_sum(const Stage& stage, int64_t lanes) {
    return render(kernels::mel_sum, {{"real", stage.input().dtype}, {"lanes", lanes}});
}

Enqueue prepare_mel(const Stage& stage, Builder& builder) {
    const int64_t bins = stage.input().shape.back();
    const int64_t bands = stage.output().shape.back();
    const int64_t count = stage.output().count();
    const int64_t group = std::min<int64_t>(128, builder.device().max_group_size);
    const Kernel kernel = builder.kernel(
        {"mel_bands",
         render(kernels::mel_bands, {{"real", stage.input().dtype},
                                     {"bins", bins},
                                     {"bands", bands},
                                     {"sum", band_sum(stage, 1)}}),
         {group},
         {load_hook(0, {count / bands, bins}), store_hook(0, {count / bands, bands})}});
    const auto tables = band_tables(stage, 1);
    const std::vector<Argument> arguments{builder.table(tables[0]), builder.table(tables[1]),
                                          count};
    return [=](Queue& queue) { queue.launch(kernel, {ceil_div(count, group)}, arguments); };
}

std::optional<Row> mel_row(const Stage& stage, const Device& device, int32_t lanes, int32_t run) {
    constexpr int64_t most_cpu_bins = 1 << 15;
    const Dtype real = stage.input().dtype;
    const int64_t bins = stage.input().shape.back();
    const int64_t bands = stage.output().shape.back();
    if (bins < 2 || bands < 2 || std::max(bins, bands) > most_cpu_bins) {
        return std::nullopt;
    }
    Row row{lanes, run, 1};
    if (lanes == 0) {
        return row;
    }
    const int64_t slots = row_slots(bins, lanes, run);
    const int64_t band_slots = row_slots(bands, lanes, 1);
    row.registers = static_cast<int32_t>(std::max(slots, band_slots + 12) * size_of(real) / 4 + 8);
    row.local_bytes = lanes > 1 ? ceil_div(bins, 4) * 4 * size_of(real) : 0;
    row.body =
        render(kernels::mel_row, {{"real", real},
                                  {"lanes", lanes},
                                  {"run", run},
                                  {"bins", bins},
                                  {"bands", bands},
                                  {"slots", slots},
                                  {"band_slots", band_slots},
                                  {"unroll", device.kind == CLW_DEVICE_CPU ? "" : "#pragma unroll"},
                                  {"sum", band_sum(stage, lanes)}});
    row.tables = band_tables(stage, lanes);
    return row;
}

void split_mel(const Stage& stage, Piece& piece) {
    const size_t last = stage.input().rank() - 1;
    piece.output.set(last, 0, stage.output().shape[last]);
    piece.follow_except(0, last);
}

} // namespace

void add_mel_bands(Plugin& plugin) {
    plugin
        .operation("mel_bands",
                   "Sums the bins of a power spectrum into mel bands, with the weights "
                   "of librosa.filters.mel.")
        .flags(CLW_OP_LATER_BUILT_IN)
        .stream([](const Stage& stage) {
            return stream_across(stage.input(), {stage.input().rank() - 1});
        })
        .input("x", real_types, "Its last axis is in hertz")
        .option<int64_t>("n_mels", 128, "The number of bands", Range{1, 1 << 16})
        .option<double>("fmin", 0.0, "Where the first band starts, in hertz", not_negative)
        .optional<double>("fmax", "Where the last band ends; half the sample rate if absent",
                          Range{positive.minimum, 1e18})
        .option<bool>("htk", false, "Uses HTK's formula for mels, and not Slaney's")
        .choice("norm", {"slaney", "none"},
                "Whether each triangle has an area of 1, or a peak of 1")
        .infer(infer_mel)
        .anchor([](const Stage&, const Device&) { return Anchor{.reads = 2}; })
        .prepare(prepare_mel)
        .row(mel_row)
        .split(split_mel);
}

} // namespace fft
