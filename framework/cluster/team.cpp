#include "cluster/team.hpp"

#include "cluster/ranks.hpp"
#include "core/messages.hpp"
#include "core/system.hpp"
#include "registry/search.hpp"
#include "run/local_worker.hpp"

#include <dlfcn.h>

namespace clweave {
namespace {

int number_in(std::string_view text, int fallback) {
    std::from_chars(text.data(), text.data() + text.size(), fallback);
    return fallback;
}

// Absent where the launcher gives a rank and no count, so that only MPI can tell.
std::optional<int> launched_ranks() {
    for (const char* variable : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}) {
        if (const std::string text = environment(variable); !text.empty()) {
            return number_in(text, 1);
        }
    }
    return environment("PMIX_RANK").empty() ? std::optional(1) : std::nullopt;
}

// Ranks that each ran the whole job would write the same files at once, so that is never silent.
std::unique_ptr<Transport> open_transport(std::optional<int> ranks) {
    const auto self = ranks ? cat("this is one of ", *ranks, " tasks")
                            : cat("this is the launcher's task ", environment("PMIX_RANK"));
    const char* apart = "; to run each task as a job of its own, set CLWEAVE_NO_MPI=1";
    const auto path = install_prefix() + "/lib/clweave/cluster/mpi.so";
    // Open MPI's components look for its symbols among the global ones.
    void* module = dlopen(path.c_str(), RTLD_NOW | RTLD_GLOBAL);
    void* entry = module != nullptr ? dlsym(module, transport_symbol) : nullptr;
    if (entry == nullptr) {
        throw failure(self, ", and clweave has no MPI (", dlerror(),
                      "); install libopenmpi-dev and build again", apart);
    }
    // Open MPI would abort with pages of its own. An MPI that is built with Slurm's library goes
    // on.
    if (std::ranges::all_of(std::array{"PMIX_RANK", "PMI_SIZE", "OMPI_COMM_WORLD_SIZE"},
                            [](const char* name) { return environment(name).empty(); })) {
        warn(cat("srun started this task without PMIx; if MPI fails, use srun --mpi=pmix", apart));
    }
    std::unique_ptr<Transport> transport(reinterpret_cast<OpenTransport*>(entry)());
    if (ranks ? transport->size != *ranks
              : transport->size <= number_in(environment("PMIX_RANK"), 0)) {
        throw failure(self, ", and MPI sees ", transport->size,
                      "; use srun --mpi=pmix, or the mpirun that clweave was built with", apart);
    }
    return transport;
}

// The ranks of a host take its devices in turn, and share them where there are too few. Under
// srun --gpus-per-task=[TYPE:]N, a rank that sees no more than N sees only its own.
std::vector<DeviceInfo> share_of(std::vector<DeviceInfo> devices, size_t rank, size_t ranks) {
    const auto count =
        static_cast<size_t>(std::ranges::count(devices, false, &DeviceInfo::is_reserve));
    const auto granted = environment("SLURM_GPUS_PER_TASK");
    if (std::cmp_less_equal(count, number_in(granted.substr(granted.rfind(':') + 1), 0))) {
        return devices;
    }
    std::vector<DeviceInfo> share;
    for (size_t k = 0; k < devices.size(); ++k) {
        if (devices[k].is_reserve || k % ranks == rank % count) {
            share.push_back(devices[k]);
        }
    }
    return share;
}

} // namespace

Team::Team(std::string devices, int64_t memory_cap, bool traces)
    : devices_(std::move(devices)), memory_cap_(memory_cap) {
    if (const auto ranks = launched_ranks();
        ranks.value_or(2) > 1 && environment("CLWEAVE_NO_MPI").empty()) {
        exchange_ = std::make_shared<RankExchange>(std::make_shared<Mailbox>(open_transport(ranks)),
                                                   traces);
    }
}

Team::~Team() {
    if (exchange_ && exchange_->mailbox->rank == 0) {
        dismiss(*exchange_->mailbox);
    }
}

Workers Team::own_workers() const {
    const auto chosen = devices_for_jobs(devices_);
    if (!exchange_) {
        return local_workers(chosen, memory_cap_);
    }
    const Mailbox& own = *exchange_->mailbox;
    return local_workers(share_of(chosen, own.host_rank, own.host_size), memory_cap_, own.rank);
}

bool Team::serves(const std::vector<std::string>& plugin_folders) {
    if (!exchange_ || exchange_->mailbox->rank == 0) {
        return false;
    }
    follow(
        exchange_, [&] { return own_workers(); }, plugin_folders);
    return true;
}

void Team::add_traffic(Measurements& measured) const {
    if (exchange_) {
        clweave::add_traffic(*exchange_, measured);
    }
}

const Workers& Team::workers() {
    if (workers_.empty() && !refusal_) {
        try {
            Workers all = own_workers();
            std::ranges::copy(exchange_ ? remote_workers(exchange_) : Workers(),
                              std::back_inserter(all));
            workers_ = all;
        } catch (const Error& error) {
            refusal_ = error;
        }
    }
    if (refusal_) {
        throw Error(*refusal_);
    }
    return workers_;
}

} // namespace clweave
