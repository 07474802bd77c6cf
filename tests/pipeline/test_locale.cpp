#include "device/discovery.hpp"
#include "kernel/plan.hpp"
#include "yaml/loader.hpp"

#include "catch.hpp"

#include <clocale>
#include <locale>
#include <sstream>

using namespace clweave;

namespace {

// Sets both the C and the C++ locale, as a host program in Germany would.
class GermanLocale {
  public:
    GermanLocale() {
        // A build that was moved to another machine says where its locales are now.
        const char* moved = std::getenv("CLWEAVE_TEST_LOCALES");
        setenv("LOCPATH", moved != nullptr ? moved : CLWEAVE_TEST_LOCALES, 1);
        std::locale::global(std::locale("de_DE"));
    }
    GermanLocale(const GermanLocale&) = delete;
    GermanLocale& operator=(const GermanLocale&) = delete;
    ~GermanLocale() {
        std::locale::global(std::locale::classic());
        unsetenv("LOCPATH");
    }
};

Graph decimal_pipeline() {
    return parse_pipeline("job.yaml", R"(
params: {gain: 1234.5}
stages:
  - {op: generate, shape: [1500, 1024], expr: sin(0.001 * i) * $gain + 1e-3}
  - {op: window, kind: kaiser, beta: 1.500}
  - {op: reduce, fn: mean, axis: 0}
  - {op: print}
)",
                          standard_registry());
}

std::string all_kernels(const Graph& graph, const DeviceInfo& device) {
    Device limits = device.limits;
    limits.name = device.name.c_str();
    std::string text;
    for (const Command& command : make_plan(graph, limits).commands) {
        for (const KernelSource& program : command.programs) {
            text += program.source;
        }
    }
    return text;
}

} // namespace

TEST_CASE("a decimal-comma locale changes no parsed number and no kernel") {
    const DeviceInfo device = discover_devices()[0];
    const std::string plain = all_kernels(decimal_pipeline(), device);
    REQUIRE_THAT(plain, has_text("0x1.34ap+10")); // 1234.5

    const GermanLocale german;
    std::ostringstream stream;
    stream << 1234.5;
    REQUIRE(stream.str() == "1.234,5");
    REQUIRE(std::to_string(0.5) == "0,500000");

    const Graph graph = decimal_pipeline();
    CHECK(graph.nodes[1].options.find("beta")->real == 1.5);
    CHECK(all_kernels(graph, device) == plain);
}
