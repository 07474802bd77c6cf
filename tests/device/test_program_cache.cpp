#include "core/system.hpp"
#include "device/context.hpp"

#include "catch.hpp"
#include "scratch.hpp"

using namespace clweave;

namespace {

const std::string small_kernel = "kernel void one(global uint* result) { result[0] = 1; }";

} // namespace

TEST_CASE("a store gives back any bytes under their own key alone") {
    const ScratchFolder folder;
    const Store store(folder.path, "section");
    const std::string content("a\n\0b\n", 5);
    REQUIRE(store.put("key", content));
    REQUIRE(store.put("empty", ""));
    CHECK(store.get("key").value_or("missing") == content);
    CHECK(store.get("empty").value_or("missing").empty());
    CHECK(!store.get("other").has_value());
    CHECK(!Store(folder.path, "elsewhere").get("key").has_value());
}

TEST_CASE("an entry that is cut short, changed or misfiled reads as missing") {
    const ScratchFolder folder;
    const Store store(folder.path, "section");
    REQUIRE(store.put("key", "some content"));
    const std::string path = glob_paths(store.folder() + "/*").at(0);
    const std::string whole = read_file(path).value_or("");
    REQUIRE(whole.ends_with("some content"));
    for (size_t at = 0; at < whole.size(); ++at) {
        std::string changed = whole;
        changed[at] ^= 1;
        for (const std::string& damaged : {whole.substr(0, at), changed}) {
            REQUIRE(replace_file(path, damaged));
            REQUIRE(!store.get("key").has_value());
        }
    }
    REQUIRE(replace_file(cat(store.folder(), '/', digest("other")), whole));
    CHECK(!store.get("other").has_value());
}

TEST_CASE("a program is built again only for other source, options, device or driver") {
    const ScratchFolder folder;
    const Context context(discover_devices()[0], 0, "");
    const auto builds = [&](const DeviceInfo& device, const std::string& source,
                            const std::string& options) {
        ProgramCache cache(context.handle(), device, folder.path);
        const SharedProgram program = cache.get(source, options);
        CHECK(cache.get(source, options) == program);
        return cache.built();
    };
    DeviceInfo other_driver = context.device();
    other_driver.driver += ".1";
    DeviceInfo other_model = context.device();
    other_model.name += " Ti";
    CHECK(builds(context.device(), small_kernel, "") == 1);
    CHECK(builds(context.device(), small_kernel + '\n', "") == 1);
    CHECK(builds(context.device(), small_kernel, "-DOTHER") == 1);
    CHECK(builds(other_driver, small_kernel, "") == 1);
    CHECK(builds(other_model, small_kernel, "") == 1);
    CHECK(builds(context.device(), small_kernel, "") == 0);
}

TEST_CASE("threads that want one program build it once") {
    const Context context(discover_devices()[0], 0, "");
    ProgramCache cache(context.handle(), context.device(), "");
    std::array<SharedProgram, 8> programs{};
    parallel_for(programs.size(), [&](size_t k) { programs.at(k) = cache.get(small_kernel); });
    CHECK(std::ranges::count(programs, programs[0]) == 8);
    CHECK(cache.built() == 1);
}

TEST_CASE("only the values that were used last are kept") {
    Recent<int> recent(2);
    recent.keep("a", std::make_shared<int>(1));
    recent.keep("b", std::make_shared<int>(2));
    CHECK(*recent.find("a") == 1);
    recent.keep("c", std::make_shared<int>(3));
    CHECK(recent.find("b") == nullptr);
    CHECK(*recent.find("a") + *recent.find("c") == 4);
}
