// Makes every call of release 0.1.0's clweave.hpp: caller JOB PLUGIN_FOLDER
#include <clweave/clweave.hpp>

#include <cstdio>

using clweave::Layout;
using clweave::Pipeline;

namespace {

void print(const char* label, const void* data, const Layout& layout) {
    std::printf("%s", label);
    for (int64_t k = 0; k < layout.shape.at(0); ++k) {
        std::printf(" %.9g", static_cast<const float*>(data)[k]);
    }
    std::printf("\n");
}

template <class Call> void print_status(const char* label, Call call) {
    try {
        call();
    } catch (const clweave::PipelineError& error) {
        std::printf("%s %d\n", label, *error.what() != 0 ? error.status() : -1);
    }
}

} // namespace

int main(int, char** arguments) {
    const clweave::PipelineSettings settings{.params = {{"gain", "3"}},
                                             .devices = "0",
                                             .memory = "16MiB",
                                             .fuse = false,
                                             .checkpoint = "saved",
                                             .plugin_paths = {arguments[2]}};
    const Pipeline pipeline = Pipeline::from_file(arguments[1], settings);
    const std::vector<float> x{0, 0.125, -0.25, 0.5};
    const Layout layout{CLW_FLOAT32, {4}};
    const Pipeline::ById<Pipeline::Input> inputs{{"x", {x.data(), layout}}};
    std::printf("prepare %d\n",
                pipeline.prepare({{"x", layout}}, {"scaled"}).at("scaled") == layout ? 1 : 0);

    const Pipeline::Result result = pipeline.run(inputs, {"compressed"}).at("compressed");
    print("run", result.data.get(), result.layout);

    std::vector<float> scaled(4);
    const Pipeline::ById<Pipeline::Output> outputs{{"scaled", {scaled.data(), layout}}};
    Pipeline(pipeline).run_into(inputs, outputs, [] { return false; });
    print("run_into", scaled.data(), layout);

    const Pipeline ramp = Pipeline::from_text("stages: [{op: generate, shape: 3, expr: i, id: y}]");
    const Pipeline::Result made = ramp.run({}, {"y"}).at("y");
    print("from_text", made.data.get(), made.layout);

    print_status("invalid", [] { Pipeline::from_text("stages: [{op: ftt}]", {}, "named.yaml"); });
    print_status("interrupted", [&] { ramp.run({}, {"y"}, [] { return true; }); });
}
