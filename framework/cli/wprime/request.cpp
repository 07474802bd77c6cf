#include "cli/wprime/request.hpp"

#include <clweave/sdk/error.hpp>

#include <sstream>

#include <boost/program_options.hpp>

namespace clweave {
namespace {

namespace po = boost::program_options;

constexpr const char* usage = "wprime [-h|--human] [-o|--octal] [-b|--base N] [--devices LIST] P";

po::options_description shown_options() {
    po::options_description options(
        cat("Tests P, from 0 to 2^64 - 1, by Wilson's theorem. Prints ((P - 1)! + 1) mod P, then 1 "
            "if P is prime\nand 0 if not.\n\nUsage: ",
            usage, "\n\nOptions"),
        100);
    auto add = options.add_options();
    add("human,h", "print the second line as 'P is prime : true' or 'false'");
    add("octal,o", "read P in base 8");
    add("base,b", po::value<std::string>()->value_name("N"), "read P in base N, from 2 to 36");
    add("devices", po::value<std::string>()->value_name("LIST"),
        "all, gpu, cpu, or numbers such as 0,2 (default: a GPU, else the CPU)");
    add("version,v", "print the version");
    add("help", "print this text");
    return options;
}

/// Lets "-5" through as an operand, so that it is refused as a number and not as an option.
std::pair<std::string, std::string> negative_operand(const std::string& word) {
    if (word.size() > 1 && word[0] == '-' && word[1] >= '0' && word[1] <= '9') {
        return {"number", word};
    }
    return {};
}

po::variables_map read_words(const std::vector<std::string>& words) {
    po::options_description options = shown_options();
    // "ocatal" is how earlier programs of this name spelt it.
    options.add_options()("ocatal", "")("number", po::value<std::vector<std::string>>());
    po::positional_options_description operands;
    operands.add("number", -1);
    po::variables_map values;
    try {
        po::store(
            po::command_line_parser(words)
                .options(options)
                .positional(operands)
                .style(po::command_line_style::unix_style & ~po::command_line_style::allow_guessing)
                .extra_parser(negative_operand)
                .run(),
            values);
    } catch (const po::error& error) {
        throw invalid(error.what(), "\nusage: ", usage);
    }
    return values;
}

int base_of(const po::variables_map& values) {
    const bool octal = values.count("octal") + values.count("ocatal") != 0;
    if (values.count("base") == 0) {
        return octal ? 8 : 10;
    }
    const auto& text = values["base"].as<std::string>();
    const char* end = text.data() + text.size();
    int base = 0;
    if (std::from_chars(text.data(), end, base).ptr != end || base < 2 || base > 36) {
        throw invalid("--base takes a number from 2 to 36, not '", text, "'");
    }
    if (octal && base != 8) {
        throw invalid("--octal contradicts --base ", base, "; give one of them");
    }
    return base;
}

uint64_t parse_natural(const std::string& text, int base) {
    std::string_view digits = text;
    if (digits.starts_with('-')) {
        throw invalid("'", text, "' is negative; give a number from 0 to 2^64 - 1");
    }
    digits.remove_prefix(digits.starts_with('+') ? 1 : 0);
    if (base == 16 && (digits.starts_with("0x") || digits.starts_with("0X"))) {
        digits.remove_prefix(2);
    }
    if (digits.empty()) {
        throw invalid("'", text, "' has no digits");
    }
    uint64_t number = 0;
    const char* end = digits.data() + digits.size();
    const auto [stop, problem] = std::from_chars(digits.data(), end, number, base);
    if (stop != end) {
        throw invalid("'", text, "' has a character that is not a digit in base ", base, ", at '",
                      std::string_view(stop, end), "'; -b N sets the base");
    }
    if (problem != std::errc{}) {
        throw invalid("'", text, "' does not fit 64 bits; the largest number is ", UINT64_MAX);
    }
    return number;
}

} // namespace

PrimeRequest parse_request(const std::vector<std::string>& words) {
    const auto values = read_words(words);
    if (values.count("help") != 0) {
        std::ostringstream help;
        help << shown_options();
        return {help.str()};
    }
    if (values.count("version") != 0) {
        return {"wprime " CLWEAVE_VERSION "\n"};
    }
    if (values.count("number") == 0) {
        throw invalid("no number given\nusage: ", usage);
    }
    const auto& numbers = values["number"].as<std::vector<std::string>>();
    if (numbers.size() > 1) {
        throw invalid("unexpected argument '", numbers[1], "'; give one number\nusage: ", usage);
    }
    return {"", parse_natural(numbers[0], base_of(values)), values.count("human") != 0,
            values.count("devices") != 0 ? values["devices"].as<std::string>() : ""};
}

} // namespace clweave
