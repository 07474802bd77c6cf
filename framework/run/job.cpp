#include "run/job.hpp"

#include "core/system.hpp"

#include <filesystem>

#include <fcntl.h>

namespace clweave {

// Writing to a stream is far more likely to fail than renaming a draft, so the files come last.
void JobResult::commit() {
    std::ranges::stable_sort(sinks, {}, [](const PendingSink& sink) {
        return std::pair(sink.file().has_value(), sink.origin().full_number());
    });
    std::set<std::string> folders;
    for (PendingSink& sink : sinks) {
        sink.commit();
        if (const auto& file = sink.file()) {
            folders.insert(std::filesystem::path(*file).parent_path());
        }
    }
    sinks.clear();
    if (checkpoint) {
        // A crash must leave the outputs or the checkpoint. A sink may write several files.
        for (const std::string& folder : folders) {
            DataFile(folder, O_RDONLY | O_DIRECTORY).sync_file_system();
        }
        checkpoint->remove();
    }
}

Job::Job(Graph graph, Workers workers, RunOptions options)
    : graph_(std::move(graph)), workers_(workers_for(graph_, std::move(workers))),
      options_(std::move(options)), planning_(planning_for(workers_, options_.plan)) {
    graph_.prune();
    planning_.cut.forced = std::max(planning_.cut.forced, options_.force_chunks);
    for (Device& model : planning_.models) {
        model.resumable = options_.checkpoint.empty() ? 0 : 1;
    }
}

std::shared_ptr<const Program> Job::program() {
    const std::lock_guard lock(mutex_);
    if (!program_ && options_.checkpoint.empty()) {
        program_ = std::make_shared<Program>(lower(graph_, planning_));
    }
    return program_;
}

void Job::build() {
    const auto lowered = program();
    Replanner replanner(workers_, std::make_shared<Directory>());
    for (const Map* map : lowered ? lowered->maps() : std::vector<const Map*>()) {
        replanner.run({.schedule = map->schedule,
                       .phase = map->number,
                       .region = map->phase().region(0),
                       .execute = options_.execute,
                       .builds_only = true},
                      0, 0, {}, {});
        if (map->phase().chunks() > 1) {
            workers_[0]->rest(map->schedule.get());
        }
    }
}

JobResult Job::run_from(RunState& run, const Scope& given,
                        const std::function<void(const Arrays&, JobResult&)>& take_results) {
    const double start = now_ms();
    JobResult result;
    run_graph(
        run, graph_, given, [&](const Arrays& arrays) { take_results(arrays, result); }, program());
    result.sinks = std::move(run.sinks);
    result.checkpoint = run.checkpoint;
    result.measurements = run.measurements();
    result.measurements.wall_ms = now_ms() - start;
    return result;
}

JobResult Job::run(const std::map<ArrayId, HostArray>& inputs) {
    RunState run(workers_, options_);
    Scope given{planning_};
    for (const Node& node : graph_.nodes) {
        if (node.operation == nullptr) {
            const auto own = inputs.find(node.outputs[0]);
            given.arrays[node.outputs[0]] =
                run.directory->add(own != inputs.end() ? own->second : node.given);
        }
    }
    return run_from(run, given, [&](const Arrays& arrays, JobResult& result) {
        for (const ArrayId id : graph_.wanted) {
            const StoredArray& array = *arrays.at(id);
            result.arrays[id] = {array.type(), array.view(Region::whole(array.type().shape))};
        }
    });
}

JobResult Job::run_in(std::shared_ptr<Directory> directory, Arrays inputs) {
    constexpr double moment_ms = 50;
    RunState run(workers_, options_, std::move(directory));
    run.was_brief = was_brief_;
    JobResult done =
        run_from(run, {planning_, std::move(inputs)}, [&](const Arrays& arrays, JobResult& result) {
            for (const ArrayId id : graph_.wanted) {
                run.directory->hand_over(result.stored[id] = arrays.at(id));
            }
        });
    was_brief_ = done.measurements.wall_ms < moment_ms;
    return done;
}

} // namespace clweave
