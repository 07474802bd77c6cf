// Declaring an operation, one call for each port, option and callback.
#pragma once

#include <clweave/sdk/callbacks.hpp>
#include <clweave/sdk/description.hpp>

namespace clweave {

class Operation {
  public:
    Operation(std::string name, std::string help)
        : description_{std::move(name), std::move(help), 0, {}, {}, {}} {}

    Operation& input(std::string name, DtypeSet dtypes = all_types, std::string help = "",
                     int32_t presence = CLW_PORT_REQUIRED) {
        description_.inputs.push_back({std::move(name), std::move(help), dtypes, presence});
        return *this;
    }

    /// Needed only for several outputs: any operation but a sink has one called "out".
    Operation& output(std::string name, std::string help = "") {
        description_.outputs.push_back({std::move(name), std::move(help)});
        return *this;
    }

    /// An option with a default.
    template <class T>
    Operation& option(std::string name, Value fallback, std::string help,
                      std::optional<Range> range = {}) {
        optional<T>(std::move(name), std::move(help), range);
        description_.options.back().fallback = std::move(fallback);
        return *this;
    }

    template <class T>
    Operation& required(std::string name, std::string help, std::optional<Range> range = {}) {
        optional<T>(std::move(name), std::move(help), range);
        description_.options.back().required = true;
        return *this;
    }

    /// An option that may be absent; `help` should say what happens then.
    template <class T>
    Operation& optional(std::string name, std::string help, std::optional<Range> range = {}) {
        static_assert(option_type<T> >= 0, "not an option type");
        description_.options.push_back(
            {std::move(name), std::move(help), option_type<T>, false, {}, range, {}});
        return *this;
    }

    /// One of `words`; the first is the default.
    Operation& choice(std::string name, const std::vector<std::string>& words, std::string help) {
        description_.options.push_back(
            {std::move(name), std::move(help), CLW_OPTION_CHOICE, false, words.at(0), {}, words});
        return *this;
    }

    /// Lets the option before this call be one of `words` in place of a number.
    Operation& or_words(std::vector<std::string> words) {
        description_.options.back().words = std::move(words);
        return *this;
    }

    /// Adds CLW_OP_* flags.
    Operation& flags(uint32_t bits) {
        description_.flags |= bits;
        return *this;
    }

    Operation& infer(decltype(Callbacks::infer) f) { return set(callbacks_.infer, f); }
    Operation& expand(decltype(Callbacks::expand) f) { return set(callbacks_.expand, f); }
    Operation& source(decltype(Callbacks::source) f) { return set(callbacks_.source, f); }
    Operation& order(decltype(Callbacks::order) f) { return set(callbacks_.order, f); }
    Operation& sink(decltype(Callbacks::sink) f) { return set(callbacks_.sink, f); }
    Operation& prepare(decltype(Callbacks::prepare) f) { return set(callbacks_.prepare, f); }
    Operation& point(Describe<Point> f) { return set(callbacks_.point, f); }
    Operation& row(Describe<Row, int32_t, int32_t> f) { return set(callbacks_.row, f); }
    Operation& fold(Describe<Fold> f) { return set(callbacks_.fold, f); }
    Operation& anchor(Describe<Anchor> f) { return set(callbacks_.anchor, f); }
    Operation& split(decltype(Callbacks::split) f) { return set(callbacks_.split, f); }
    Operation& placement(decltype(Callbacks::placement) f) { return set(callbacks_.placement, f); }
    Operation& live(decltype(Callbacks::live) f) { return set(callbacks_.live, f); }

    /// Lets two stages of this anchor share their kernels; see clw_pair_extension.
    Operation& pair(decltype(Callbacks::accepts_pair) accepts,
                    decltype(Callbacks::prepare_pair) prepare_both) {
        return set(callbacks_.accepts_pair, accepts).set(callbacks_.prepare_pair, prepare_both);
    }

    /// Says how the operation follows a stream. `infer` must then cope with an unknown length.
    Operation& stream(decltype(Callbacks::stream) f) {
        return flags(CLW_OP_UNKNOWN_LENGTH).set(callbacks_.stream, f);
    }

    /// The same, where the stage makes no difference.
    Operation& stream(Streaming always = {}) {
        return stream([always = std::move(always)](const Stage&) { return always; });
    }

    Operation& tune(decltype(Callbacks::tune) f) { return set(callbacks_.tune, f); }
    Operation& workload(decltype(Callbacks::workload) f) { return set(callbacks_.workload, f); }

    /// Adds a job for `clweave test-plugin`: "[{op: random, shape: 999}, {op: mine}]".
    Operation& example(std::string stages, double tolerance = 0) {
        callbacks_.examples.push_back({std::move(stages), tolerance});
        return *this;
    }

    /// Says that the kernels reach every port through hooks, and load each element once.
    Operation& anchor() {
        return anchor([](const Stage&, const Device&) { return Anchor{}; });
    }

    /// The statements of a `Plugin::pointwise` operation. Inputs go by their names, in the output's
    /// type, and {{name}} is a numeric option.
    Operation& body(std::string text) {
        constexpr int32_t assumed_cost = 20;
        return point([text = std::move(text)](const Stage& stage, const Device&) {
            const Dtype dtype = stage.output().dtype;
            std::string inputs;
            for (size_t k = 0; k < stage.inputs.size(); ++k) {
                inputs += cat("const clw_out ", stage.input_names[k], " = ",
                              converted(cat("in", k), stage.input(k).dtype, dtype), ";\n");
            }
            std::vector<Hole> holes;
            for (const auto& name : stage.options.keys) {
                if (text.find(cat("{{", name, "}}")) != std::string::npos) {
                    holes.emplace_back(name, constant(stage.value(name), dtype));
                }
            }
            return Point::value(inputs + render(text, holes), assumed_cost);
        });
    }

    void add_to(clw_registrar& registrar) {
        if (description_.outputs.empty() && !callbacks_.sink) {
            output("out");
        }
        Arena arena;
        clw_operation& c = to_c(description_, arena);
        c.user = &callbacks_;
        c.infer = detail::infer;
        c.extension = detail::extension;
        detail::check(registrar.add_operation(&registrar, &c));
    }

  private:
    template <class Function> Operation& set(Function& slot, Function& function) {
        slot = std::move(function);
        return *this;
    }

    static std::string constant(const Value& value, Dtype dtype) {
        return value.kind == CLW_VALUE_REAL ? literal(real_of(floating(dtype)), value.real)
                                            : cat('(', value.integer, ')');
    }

    Description description_;
    Callbacks callbacks_;
};

} // namespace clweave
