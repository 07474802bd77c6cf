#include "cli/wprime/request.hpp"
#include "cluster/team.hpp"
#include "run/dispatcher.hpp"
#include "run/job.hpp"
#include "yaml/loader.hpp"

namespace clweave {
namespace {

Graph primality_graph(uint64_t number) {
    const auto text = cat("stages:\n  - {op: constant, values: [", number, "], dtype: uint64}\n",
                          "  - {op: wprime, id: test}\n");
    Graph graph = parse_pipeline("wprime", text, standard_registry());
    graph.wanted = {graph.ids.at("test.is_prime"), graph.ids.at("test.residue")};
    return graph;
}

template <class T> T first_element(const HostArray& array) {
    T value{};
    std::memcpy(&value, array.data.get(), sizeof value);
    return value;
}

std::string answer(const PrimeRequest& request) {
    Team team(request.devices, 0);
    if (team.serves({})) {
        return "";
    }
    const Graph graph = primality_graph(request.number);
    RunOptions options;
    options.shows_progress = true;
    const JobResult result = run_job(graph, team.workers(), options);
    const auto residue = first_element<uint64_t>(result.arrays.at(graph.ids.at("test.residue")));
    const auto is_prime = first_element<bool>(result.arrays.at(graph.ids.at("test.is_prime")));
    return cat(residue, '\n',
               request.human ? cat(request.number, " is prime : ", is_prime) : cat(+is_prime),
               '\n');
}

// The pipeline is the program's own, so a place in it would mean nothing to the user.
int report(const char* message, int status) {
    std::fputs(cat("wprime: error: ", message, '\n').c_str(), stderr);
    return leave_with(status);
}

} // namespace
} // namespace clweave

int main(int argc, char** argv) {
    using namespace clweave;
    try {
        const PrimeRequest request = parse_request({argv + 1, argv + argc});
        const auto text = request.text.empty() ? answer(request) : request.text;
        if (std::fputs(text.c_str(), stdout) < 0 || std::fflush(stdout) != 0) {
            throw failure("cannot write to standard output");
        }
        return leave_with(CLW_OK);
    } catch (const Error& error) {
        return report(error.what(), error.status);
    } catch (const std::exception& error) {
        return report(error.what(), CLW_FAILED);
    }
}
