// The functions of the expression language, with NumPy's types and results.
#include "expr/other_names.hpp"
#include "expr/terms.hpp"

#include <clweave/sdk/suggest.hpp>

#include <map>

namespace clweave {
namespace {

using Terms = std::vector<Term>;
constexpr int32_t transcendental_cost = 20;

Term real_type(Term type) {
    type.dtype = real_of(type.dtype);
    return type;
}

// The term as a variable of the given type, so that code can name it twice or take its parts.
std::string variable(TermWriter& w, const Term& term, const Term& type) {
    return w.emit(type, TermWriter::as(term, type.dtype), 0).code;
}

void refuse_complex(const std::string& name, const Term& type) {
    if (is_complex(type.dtype)) {
        throw invalid(name, " is not defined for ", type.dtype, "; take real() or abs() first");
    }
}

Term transcendental(TermWriter& w, const std::string& name, const Terms& in) {
    const Term type = w.floated(in[0]);
    const auto x = TermWriter::as(in[0], type.dtype);
    const bool built_in = is_real(type.dtype) && name != "sinc";
    return w.emit(type, built_in ? cat(name, '(', x, ')') : w.math(name, type.dtype, x),
                  transcendental_cost);
}

Term absolute(TermWriter& w, const std::string& /*name*/, const Terms& in) {
    const Dtype t = in[0].dtype;
    const auto x = variable(w, in[0], in[0]);
    if (is_complex(t)) {
        Term size =
            w.emit(real_type(in[0]), cat("hypot(", x, ".x, ", x, ".y)"), transcendental_cost);
        size.magnitude_of = x;
        return size;
    }
    if (is_signed(t)) {
        return w.emit(in[0], cat(x, " < 0 ? (", opencl_type(t), ")(0 - (ulong)", x, ") : ", x));
    }
    return w.emit(in[0], is_real(t) ? cat("fabs(", x, ')') : x);
}

Term abs2(TermWriter& w, const std::string& /*name*/, const Terms& in) {
    const Term type = w.floated(in[0]);
    const auto x = variable(w, in[0], type);
    return w.emit(real_type(type),
                  is_complex(type.dtype) ? cat(x, ".x * ", x, ".x + ", x, ".y * ", x, ".y")
                                         : cat(x, " * ", x),
                  2);
}

Term part(TermWriter& w, const std::string& name, const Terms& in) {
    if (!is_complex(in[0].dtype)) {
        return name == "imag" ? w.emit(in[0], "0", 0) : in[0];
    }
    const auto x = variable(w, in[0], in[0]);
    if (name == "conj") {
        return w.emit(in[0], cat('(', opencl_type(in[0].dtype), ")(", x, ".x, -", x, ".y)"), 0);
    }
    return w.emit(real_type(in[0]), cat(x, name == "real" ? ".x" : ".y"), 0);
}

Term arctangent(TermWriter& w, const Term& type, const std::string& y_and_x) {
    return w.emit(type,
                  is_double(type.dtype) ? cat("atan2(", y_and_x, ')')
                                        : w.math("atan2", type.dtype, y_and_x),
                  transcendental_cost);
}

Term angle(TermWriter& w, const std::string& /*name*/, const Terms& in) {
    Term type = w.floated(in[0]);
    type.dtype = complex_of(type.dtype);
    const auto z = variable(w, in[0], type);
    return arctangent(w, real_type(type), cat(z, ".y, ", z, ".x"));
}

Term of_two_reals(TermWriter& w, const std::string& name, const Terms& in) {
    Term type = w.common(w.floated(in[0]), w.floated(in[1]));
    refuse_complex(name, type);
    const auto both =
        cat(TermWriter::as(in[0], type.dtype), ", ", TermWriter::as(in[1], type.dtype));
    if (name == "atan2") {
        return arctangent(w, type, both);
    }
    if (name != "complex") {
        return w.emit(type, cat(name, '(', both, ')'), transcendental_cost);
    }
    type.dtype = complex_of(type.dtype);
    return w.emit(type, cat('(', opencl_type(type.dtype), ")(", both, ')'), 0);
}

Term is_nan(TermWriter& w, const std::string& /*name*/, const Terms& in) {
    const Dtype t = in[0].dtype;
    const auto test = cat(is_complex(t) ? "any" : "", "(isnan(", TermWriter::as(in[0], t), "))");
    return w.emit({Dtype::boolean, in[0].weak}, is_floating(t) ? test : "0");
}

Term is_finite(TermWriter& w, const std::string& /*name*/, const Terms& in) {
    const Dtype t = in[0].dtype;
    const auto test = cat(is_complex(t) ? "all" : "", "(isfinite(", TermWriter::as(in[0], t), "))");
    return w.emit({Dtype::boolean, in[0].weak}, is_floating(t) ? test : "1");
}

Term sign_of(TermWriter& w, const std::string& name, const Terms& in) {
    const Dtype t = in[0].dtype;
    if (t == Dtype::boolean) {
        throw invalid("sign is not defined for bool; multiply it by 1 first");
    }
    const auto x = variable(w, in[0], in[0]);
    if (is_complex(t)) {
        return w.emit(in[0], w.math(name, t, x), transcendental_cost);
    }
    const auto unit = cat('(', x, " > 0) - (", x, " < 0)");
    return w.emit(in[0], is_real(t) ? cat("isnan(", x, ") ? ", x, " : ", unit) : unit);
}

Term rounding(TermWriter& w, const std::string& name, const Terms& in) {
    if (!is_floating(in[0].dtype)) {
        return in[0];
    }
    if (name != "round") {
        refuse_complex(name, in[0]);
    }
    return w.emit(
        in[0], cat(name == "round" ? "rint" : name, '(', TermWriter::as(in[0], in[0].dtype), ')'));
}

Term where(TermWriter& w, const std::string& /*name*/, const Terms& in) {
    Term type = w.common(in[1], in[2]);
    type.is_picked = type.weak && (type.is_picked || !in[0].weak || in[0].is_picked);
    return w.emit(type,
                  cat(TermWriter::as(in[0], Dtype::boolean), " ? ",
                      TermWriter::as(in[1], type.dtype), " : ", TermWriter::as(in[2], type.dtype)));
}

// NaN on either side gives NaN.
Term extreme(TermWriter& w, const std::string& name, const Terms& in) {
    const Term type = w.common(in[0], in[1]);
    const Term a = w.emit(type, TermWriter::as(in[0], type.dtype), 0);
    const Term b = w.emit(type, TermWriter::as(in[1], type.dtype), 0);
    const Term wins = apply_operator(w, name == "min" ? "<=" : ">=", {a, b});
    return where(w, name, {apply_operator(w, "|", {wins, is_nan(w, name, {a})}), a, b});
}

struct Function {
    size_t arity;
    Term (*apply)(TermWriter&, const std::string&, const Terms&);
};

const std::map<std::string, Function>& functions() {
    static const std::map<std::string, Function> all = [] {
        std::map<std::string, Function> made{
            {"abs", {1, absolute}},       {"abs2", {1, abs2}},
            {"real", {1, part}},          {"imag", {1, part}},
            {"conj", {1, part}},          {"angle", {1, angle}},
            {"atan2", {2, of_two_reals}}, {"complex", {2, of_two_reals}},
            {"isnan", {1, is_nan}},       {"floor", {1, rounding}},
            {"ceil", {1, rounding}},      {"round", {1, rounding}},
            {"min", {2, extreme}},        {"max", {2, extreme}},
            {"where", {3, where}},        {"hypot", {2, of_two_reals}},
            {"sign", {1, sign_of}},       {"isfinite", {1, is_finite}}};
        for (const char* name :
             {"sqrt", "exp", "log", "log2", "log10", "sin", "cos", "tan", "tanh", "sinc", "log1p",
              "expm1", "asin", "acos", "atan", "sinh", "cosh"}) {
            made[name] = {1, transcendental};
        }
        return made;
    }();
    return all;
}

} // namespace

Term apply_function(TermWriter& writer, const std::string& name, const Terms& operands) {
    const auto found = functions().find(name);
    if (found == functions().end()) {
        std::vector<std::string> names{"clip"}; // The parser writes it as min and max.
        for (const auto& entry : functions()) {
            names.push_back(entry.first);
        }
        throw invalid("unknown function '", name, "'",
                      function_advice(name).value_or(suggest(name, names)));
    }
    const auto [arity, apply] = found->second;
    if (operands.size() != arity) {
        throw invalid(
            name, " takes ", arity, arity == 1 ? " argument" : " arguments", ", not ",
            operands.size(),
            apply == extreme && operands.size() == 1 ? "; over an axis, use a reduce stage" : "");
    }
    return apply(writer, name, operands);
}

} // namespace clweave
