// Wilson's theorem: p > 1 is prime exactly when p divides (p - 1)! + 1.
#include "primes.hpp"
#include "ranges.hpp"

#include <clweave/sdk.hpp>

namespace clweave::wilson {
namespace {

/// Miller and Rabin's test can only stop a run: it never supplies an answer.
void check_verdict(uint64_t p, bool is_prime) {
    if (is_prime != passes_miller_rabin(p)) {
        throw failure("hardware or software fault: the device's factorial makes ", p,
                      is_prime ? " prime" : " composite",
                      ", and the Miller-Rabin test disagrees; try another device");
    }
}

/// (p - 1)! from h!, for any odd p = 2h + 1: since p - k = -k, it is (-1)^h h!^2.
Wide reflected(const Modulus& modulus, uint64_t p, Wide half_factorial) {
    const Wide square = modulus.product(half_factorial, half_factorial);
    return p / 2 % 2 != 0 ? modulus.negate(square) : square;
}

Factorial wilson_factorial(uint64_t p) {
    if (p < 2) {
        return {0, 1};
    }
    return {p % 2 != 0 ? p / 2 : p - 1, p};
}

uint64_t wilson_residue(uint64_t p, Wide factorial) {
    if (p < 2) {
        return 0;
    }
    return low_word(((p % 2 != 0 ? reflected(Modulus(p), p, factorial) : factorial) + 1) % p);
}

std::vector<Factorial> primality_factorials(const Elements& elements) {
    std::vector<Factorial> wanted;
    std::ranges::transform(elements.inputs[0], std::back_inserter(wanted), wilson_factorial);
    return wanted;
}

void store_verdicts(const Elements& elements, const std::vector<Wide>& results) {
    const auto& numbers = elements.inputs[0];
    std::vector<uint8_t> verdicts;
    std::vector<uint64_t> residues;
    for (size_t k = 0; k < numbers.size(); ++k) {
        residues.push_back(wilson_residue(numbers[k], results[k]));
        verdicts.push_back(numbers[k] > 1 && residues[k] == 0 ? 1 : 0);
        check_verdict(numbers[k], verdicts[k] != 0);
    }
    elements.store(0, verdicts);
    elements.store(1, residues);
}

std::vector<Factorial> plain_factorials(const Elements& elements) {
    std::vector<Factorial> wanted;
    for (size_t k = 0; k < elements.inputs[0].size(); ++k) {
        if (elements.inputs[1][k] == 0) {
            throw invalid("the modulus is 0 at element ", elements.number(k),
                          "; use 1 to 2^64 - 1");
        }
        wanted.push_back({elements.inputs[0][k], elements.inputs[1][k]});
    }
    return wanted;
}

void store_factorials(const Elements& elements, const std::vector<Wide>& results) {
    std::vector<uint64_t> words;
    std::ranges::transform(results, std::back_inserter(words), low_word);
    elements.store(0, words);
}

Error not_prime(uint64_t p) {
    return invalid(p, " is not prime, so it has no Wilson quotient; take the numbers from "
                      "`primes`, or `select` them with `wprime`");
}

/// Morley's congruence gives (p - 1)! = (-1)^h 4^(p - 1) h!^2 mod p^2, for a prime p = 2h + 1.
int64_t wilson_quotient(uint64_t p, Wide half_factorial) {
    const bool is_prime = wilson_residue(p, half_factorial % p) == 0;
    check_verdict(p, is_prime);
    if (!is_prime) {
        throw not_prime(p);
    }
    Wide factorial = half_factorial;
    if (p != 2) {
        const Modulus square(Wide{p} * p);
        factorial = square.multiply(square.power(square.to_form(4), p - 1),
                                    reflected(square, p, half_factorial));
    }
    const uint64_t quotient = low_word((factorial + 1) / p % p);
    return static_cast<int64_t>(quotient < p - quotient ? quotient : quotient - p);
}

std::vector<Factorial> quotient_factorials(const Elements& elements) {
    std::vector<Factorial> wanted;
    for (const uint64_t p : elements.inputs[0]) {
        if (p < 2 || (p > 2 && p % 2 == 0)) {
            throw not_prime(p);
        }
        wanted.push_back({p / 2, Wide{p} * p});
    }
    return wanted;
}

void store_quotients(const Elements& elements, const std::vector<Wide>& results) {
    std::vector<int64_t> quotients;
    std::ranges::transform(elements.inputs[0], results, std::back_inserter(quotients),
                           wilson_quotient);
    elements.store(0, quotients);
}

Operation& add_operation(Plugin& plugin, const char* name, const char* help, const Recipe& recipe,
                         Outputs (*infer)(const Stage&),
                         const std::vector<std::string>& outputs = {"out"}) {
    add_range_operations(plugin, name, recipe, outputs, infer);
    return plugin.operation(name, help)
        .choice("method", method_names,
                "direct multiplies every factor, sqrt takes about sqrt(n) log n steps, and auto "
                "picks the quicker for each number")
        .stream()
        .infer(infer)
        .split(split_elements)
        .expand(
            [name](const Stage& stage, Subgraph& graph) { expand_into_ranges(stage, graph, name); })
        .prepare([recipe](const Stage& stage, Builder& builder) {
            return prepare_elements(stage, builder, recipe);
        });
}

Outputs infer_verdicts(const Stage& stage) {
    return std::vector{stage.input().with(Dtype::boolean), stage.input().with(Dtype::uint64)};
}

Outputs infer_quotients(const Stage& stage) { return stage.input().with(Dtype::int64); }

Outputs infer_factorial(const Stage& stage) {
    ArrayType result = broadcast(stage.inputs, Dtype::uint64);
    result.bound = std::max(stage.input(0).bound, stage.input(1).bound);
    return result;
}

} // namespace
} // namespace clweave::wilson

CLWEAVE_PLUGIN("wprime", "1.0.0", plugin) {
    using namespace clweave;
    using namespace clweave::wilson;

    add_operation(plugin, "wprime", "Tests numbers for primality by Wilson's theorem.",
                  {primality_factorials, store_verdicts}, infer_verdicts, {"is_prime", "residue"})
        .input("p", integer_types, "Numbers from 0 to 2^64 - 1")
        .output("is_prime", "Whether p > 1 and the residue is 0")
        .output("residue", "((p - 1)! + 1) mod p, and 0 for p = 0");

    add_operation(plugin, "factorial", "Gives n! mod modulus, broadcasting.",
                  {plain_factorials, store_factorials}, infer_factorial)
        .input("n", integer_types, "Numbers from 0 to 2^64 - 1")
        .input("modulus", integer_types, "Numbers from 1 to 2^64 - 1");

    add_operation(plugin, "wilson_quotient",
                  "Gives ((p - 1)! + 1) / p mod p, in [-p/2, p/2). It is 0 for a Wilson prime.",
                  {quotient_factorials, store_quotients}, infer_quotients)
        .input("p", integer_types, "Primes; any other number is an error");

    plugin
        .operation("primes", "Lists the primes in [from, to). The length is unknown until the run.")
        .option<uint64_t>("from", 0, "Start of the range")
        .required<uint64_t>("to", "End of the range, which is left out")
        .infer(infer_primes)
        .split(split_primes)
        .prepare(prepare_primes);
}
