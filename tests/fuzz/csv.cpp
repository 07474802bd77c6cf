// CSV, from its bytes to its values. Four bytes first choose the options.
#include "fuzz.hpp"

#include "io/common/file.cpp"
#include "io/common/numbers.cpp"
#include "io/common/pipe.cpp"
#include "io/csv/advice.cpp"
#include "io/csv/cells.cpp"
#include "io/csv/columns.cpp"
#include "io/csv/encoding.cpp"
#include "io/csv/head.cpp"
#include "io/csv/layout.cpp"
#include "io/csv/lines.cpp"
#include "io/csv/rows.cpp"
#include "io/csv/sample.cpp"
#include "io/csv/table.hpp"

using namespace clweave;
using namespace clweave::io;
using namespace std::string_literals;

namespace {

CsvOptions options_from(std::string_view bytes) {
    uint64_t bits = decode_unsigned(bytes);
    const auto pick = [&]<class T>(std::initializer_list<T> choices) {
        return choices.begin()[std::exchange(bits, bits / choices.size()) % choices.size()];
    };
    using Count = std::optional<int64_t>;
    using Names = std::vector<std::string>;
    CsvOptions options;
    options.dtype =
        pick({Dtype::float64, Dtype::int8, Dtype::uint64, Dtype::complex64, Dtype::float32});
    options.is_dtype_given = options.dtype != Dtype::float64;
    options.columns =
        pick({Names{}, Names{"a"}, Names{"-1", "0"}, Names{"1:", "2"}, Names{"b", "\u00c9"}});
    options.header = pick({std::optional<bool>(), std::optional(true), std::optional(false)});
    options.delimiter = pick({'\0', ',', ' ', '\t'});
    options.style = pick({NumberStyle{}, NumberStyle{',', '.'}, NumberStyle{0, ' '}});
    options.skip = pick({Count(), Count(2)});
    options.rows = pick({Count(), Count(0), Count(3)});
    options.missing =
        pick({std::optional<std::string>(), std::optional("7"s), std::optional("skip"s)});
    return options;
}

std::string try_survey(const std::string& path, const CsvOptions& options, CsvSurvey& survey) {
    try {
        TextLines text(File::for_reading(path, "input"), 256);
        survey = survey_csv(text, options, 8);
        return cat(survey.rows, " rows; ", join(survey.warnings));
    } catch (const Error& error) {
        return error.what();
    }
}

} // namespace

std::vector<std::string> fuzz::seeds() {
    std::vector<std::string> all;
    for (
        const std::string& text :
        {"a,b\n1,2.5\n-3,4e2\n"s,
         "\xef\xbb\xbfsep=;\r\nRate;10\r\n\r\na;b;\xc9\r\ns;V;\r\n1,5;\"2\";1.234,5\r\n;;\r\n"s,
         "# a b\n% x\n 1.0D+00  nan # z\n2 inf\n"s,
         "\xff\xfe"
         "a\0\t\0=\xd8\0\xde\n\0"
         "1\0\t\0"
         "2\0\r\0"s,
         "b,a\n\"x\"\"\ny\",(1+2j)\n#1,#N/A\nTotal,\xe2\x88\x92"
         "3\n"s,
         "a\n1\n\n\"\"\n18446744073709551615\n"s, ",0,1\n0,true,NA\n"s,
         "x,2,3\ns,V,V\n0,-1.#J,1.#QNAN0\n"s,
         "***End_of_Header***\nX_Value\ta\tComment\n\t1\tb\n\nChannels\t1\n***End_of_Header***\nX_Value\ta\n\t2\n"s}) {
        all.push_back("\0\0\0\0"s + text);
        all.push_back("\5\0\0\0"s + text);
    }
    return all;
}

void fuzz::try_input(std::string_view input) {
    if (input.size() < 4) {
        return;
    }
    const CsvOptions options = options_from(input.substr(0, 4));
    CsvOptions long_way = options;
    long_way.takes_short_way = false;
    const std::string path = as_file(input.substr(4));
    CsvSurvey survey;
    const std::string outcome = try_survey(path, options, survey);
    CsvSurvey other;
    require(outcome == try_survey(path, long_way, other), "both ways come to one outcome");
    if (survey.rows == 0) {
        return;
    }
    try {
        // Tiny blocks end within every kind of cell, character and line end.
        TextLines again(File::for_reading(path, "input"), 3);
        CsvTable forward(again, survey, long_way);
        const size_t row_bytes = survey.layout.chosen.size() * size_of(options.dtype);
        std::vector<std::byte> want(survey.rows * row_bytes);
        forward.read(0, survey.rows, want.data());
        TextLines text(File::for_reading(path, "input"), 64);
        CsvTable backward(text, survey, options);
        std::vector<std::byte> got(want.size());
        for (int64_t end = survey.rows, count = 0; end > 0; end -= count) {
            count = std::min(count % 3 + 1, end);
            backward.read(end - count, count, &got[(end - count) * row_bytes]);
        }
        require(got == want, "a row is the same however it is reached");
    } catch (const Error&) {
        require(false, "what the survey accepts can be read");
    }
}
