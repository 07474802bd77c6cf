// The operations that design filters. Each stands for a source with no input, `filter_design`,
// since it needs only its input's rate.
#include "design/coefficients.hpp"
#include "filters.hpp"

namespace clweave::filters {
namespace {

constexpr Range order_range{1, 200};
constexpr Range decibel_range{1e-12, 1000};

double design_rate(const Stage& stage) {
    const std::string remedy = "give this stage a `rate`: 2 makes the Nyquist frequency 1";
    if (!stage.has("rate")) {
        if (stage.inputs.empty()) {
            throw invalid("has no input to take the sample rate from; ", remedy);
        }
        return needed_rate(stage.input(), remedy);
    }
    if (!std::isfinite(stage.real("rate"))) {
        throw invalid("'rate' must be finite").at("rate");
    }
    return stage.real("rate");
}

/// The cutoffs, as fractions of the Nyquist frequency.
std::vector<double> band_edges(const Stage& stage) {
    const Value& cutoff = stage.value("cutoff");
    const double nyquist = design_rate(stage) / 2;
    std::vector<double> edges;
    for (const Value& item : cutoff.is_list() ? cutoff.items : std::vector{cutoff}) {
        if (item.is_list() || item.imag != 0 || !(item.real > 0 && item.real < nyquist)) {
            throw invalid("the cutoff ", item, " is not between 0 and the Nyquist frequency, ",
                          nyquist, ", which is half the rate")
                .at("cutoff");
        }
        if (!edges.empty() && item.real / nyquist <= edges.back()) {
            throw invalid("the cutoffs ", cutoff, " must rise").at("cutoff");
        }
        edges.push_back(item.real / nyquist);
    }
    return edges;
}

Band band_of(const Stage& stage, bool takes_more_edges) {
    const std::string& name = stage.text("band");
    Band band{name == "lowpass" || name == "bandstop", band_edges(stage)};
    const size_t count = band.edges.size();
    if (!name.starts_with("band") && count != 1) {
        throw invalid("a ", name, " filter has one cutoff, not ", count,
                      count == 2 ? "; for two, write band: bandpass or bandstop" : "")
            .at("cutoff");
    }
    if (name.starts_with("band") && (count < 2 || (count > 2 && !takes_more_edges))) {
        throw invalid("a ", name, " filter has two cutoffs, not ", count, "; write [low, high]")
            .at("cutoff");
    }
    return band;
}

Band fir_band(const Stage& stage) {
    Band band = band_of(stage, true);
    if (const int64_t taps = stage.integer("taps"); band.passes_nyquist() && taps % 2 == 0) {
        throw invalid("an even count of taps cannot pass the Nyquist frequency, as this ",
                      stage.text("band"), " filter must; use ", taps + 1)
            .at("taps");
    }
    return band;
}

Prototype prototype_of(const Stage& stage, const std::string& kind) {
    const auto order = static_cast<int>(stage.integer("order"));
    if (kind == "butter") {
        return butterworth(order);
    }
    if (kind == "cheby1") {
        return chebyshev1(order, stage.real("ripple"));
    }
    if (kind == "cheby2") {
        return chebyshev2(order, stage.real("attenuation"));
    }
    if (stage.real("attenuation") <= stage.real("ripple")) {
        throw invalid("the attenuation must be more than the ripple, ", stage.real("ripple"), " dB")
            .at("attenuation");
    }
    return elliptic(order, stage.real("ripple"), stage.real("attenuation"));
}

std::vector<double> designed_notch(const Stage& stage) {
    const double centre = band_edges(stage).at(0);
    if (centre / stage.real("q") >= 1) {
        throw invalid("the notch would be cutoff / q wide, which reaches the Nyquist frequency; "
                      "use a q above ",
                      centre)
            .at("q");
    }
    return notch_section(centre, stage.real("q"));
}

std::vector<double> designed(const Stage& stage, const std::string& kind) {
    if (kind == "firwin") {
        return windowed_taps(fir_band(stage), {stage.text("window"), stage.integer("taps"), true,
                                               stage.real("beta")});
    }
    if (kind == "iirnotch") {
        return designed_notch(stage);
    }
    auto rows = second_order_sections(prototype_of(stage, kind), band_of(stage, false));
    if (!std::isnormal(rows[0]) ||
        !std::ranges::all_of(rows, [](double value) { return std::isfinite(value); })) {
        throw invalid("this filter's coefficients are beyond float64; use a lower order")
            .at("order");
    }
    return rows;
}

ArrayType design_type(const Stage& stage, const std::string& kind) {
    if (kind == "firwin") {
        static_cast<void>(fir_band(stage));
        return {Dtype::float64, {stage.integer("taps")}};
    }
    return {Dtype::float64, {std::ssize(designed(stage, kind)) / 6, 6}};
}

class Design final : public Source {
  public:
    explicit Design(const Stage& stage)
        : type_(stage.output()),
          values_(Table::rounded(type_.dtype, designed(stage, stage.text("kind")))) {}

    std::optional<int64_t> read(const Region& region, std::byte* data) override {
        const int64_t size = size_of(type_.dtype);
        for_each_run(region, type_.shape, [&](int64_t from, int64_t to, int64_t count) {
            std::memcpy(data + to * size, values_.data.data() + from * size, count * size);
        });
        return std::nullopt;
    }

  private:
    ArrayType type_;
    Table values_;
};

Operation& add_design(Plugin& plugin, const std::string& kind, const std::string& help) {
    return plugin.operation(kind, help)
        .input("x", all_types, "The signal to be filtered, for its rate alone", CLW_PORT_OPTIONAL)
        .stream(Streaming{.kind = Streaming::Kind::expands})
        .infer([kind](const Stage& stage) { return design_type(stage, kind); })
        .expand([kind](const Stage& stage, Subgraph& graph) {
            Value settings = stage.options;
            settings.set("kind", kind);
            settings.set("rate", design_rate(stage));
            graph.output(graph.add("filter_design", {}, settings));
        });
}

Operation& add_rate_option(Operation& operation) {
    return operation.optional<double>("rate", "Samples a second; the input's if absent", positive);
}

Operation& add_band_options(Operation& operation, const std::string& edge) {
    operation
        .required<option::Numbers>(
            "cutoff", cat("The frequency in Hz ", edge, "; [low, high] for bandpass and bandstop"))
        .choice("band", {"lowpass", "highpass", "bandpass", "bandstop"}, "What the filter passes");
    return add_rate_option(operation);
}

Operation& add_iir(Plugin& plugin, const std::string& kind, const std::string& what,
                   const std::string& edge) {
    Operation& operation =
        add_design(plugin, kind,
                   cat("Designs ", what, ", as scipy.signal.", kind,
                       ". It gives second-order sections for sosfilt, as float64[sections, 6]."))
            .required<int64_t>("order", "Of the filter; bandpass and bandstop double it",
                               order_range);
    return add_band_options(operation, edge);
}

void add_design_source(Plugin& plugin) {
    plugin.operation("filter_design", "The coefficients that the operation `kind` designs.")
        .flags(CLW_OP_PRIVATE)
        .required<std::string>("kind", "The operation")
        .required<option::Numbers>("cutoff", "As for that operation")
        .required<double>("rate", "Likewise")
        .optional<std::string>("band", "Likewise")
        .optional<int64_t>("order", "Likewise")
        .optional<double>("ripple", "Likewise")
        .optional<double>("attenuation", "Likewise")
        .optional<double>("q", "Likewise")
        .optional<int64_t>("taps", "Likewise")
        .optional<std::string>("window", "Likewise")
        .optional<double>("beta", "Likewise")
        .option<Dtype>("dtype", Dtype::float64, "Of the coefficients")
        .infer([](const Stage& stage) {
            return design_type(stage, stage.text("kind")).with(stage.dtype("dtype"));
        })
        .source([](const Stage& stage) { return std::make_unique<Design>(stage); });
}

} // namespace

Operation& add_window_options(Operation& operation, const std::string& window, double beta) {
    auto kinds = arrays::window_kinds();
    std::erase(kinds, window);
    kinds.insert(kinds.begin(), window);
    return operation.choice("window", kinds, "Shape of the window on the taps")
        .option<double>("beta", beta, "For kaiser: a higher value deepens the stopband",
                        Range{0, arrays::largest_beta});
}

void add_designs(Plugin& plugin) {
    const std::string ripple = "Largest loss in the passband, in dB";
    const std::string attenuation = "Least loss in the stopband, in dB";
    const std::string passband_edge = "where the loss passes `ripple`";
    add_iir(plugin, "butter", "a Butterworth filter", "where the loss is 3 dB");
    add_iir(plugin, "cheby1", "a Chebyshev filter with ripple in the passband", passband_edge)
        .required<double>("ripple", ripple, decibel_range);
    add_iir(plugin, "cheby2", "a Chebyshev filter with ripple in the stopband",
            "where the loss reaches `attenuation`")
        .required<double>("attenuation", attenuation, decibel_range);
    add_iir(plugin, "ellip", "an elliptic filter", passband_edge)
        .required<double>("ripple", ripple, decibel_range)
        .required<double>("attenuation", attenuation, decibel_range);
    add_rate_option(
        add_design(plugin, "iirnotch",
                   "Designs a filter that removes one frequency, as scipy.signal.iirnotch. It "
                   "gives one second-order section for sosfilt, as float64[1, 6].")
            .required<double>("cutoff", "The frequency to remove, in Hz")
            .required<double>("q", "That frequency over the notch's width at 3 dB", positive));
    Operation& firwin =
        add_design(plugin, "firwin",
                   "Designs an FIR filter by the window method, as scipy.signal.firwin. It gives "
                   "float64 taps for upfirdn or convolve.")
            .required<int64_t>("taps", "Length of the filter", Range{1, most_taps});
    add_window_options(add_band_options(firwin, "where the gain is a half"), "hamming", 8.6);
    add_design_source(plugin);
}

} // namespace clweave::filters
