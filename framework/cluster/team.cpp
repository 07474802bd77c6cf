#include "cluster/team.hpp"

#include "cluster/ranks.hpp"
#include "core/system.hpp"
#include "registry/search.hpp"
#include "run/local_worker.hpp"

#include <dlfcn.h>

namespace clweave {
namespace {

int launched_ranks() {
    for (const char* variable : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}) {
        if (const std::string text = environment(variable); !text.empty()) {
            int count = 1;
            std::from_chars(text.data(), text.data() + text.size(), count);
            return count;
        }
    }
    return 1;
}

// Ranks that each ran the whole job would write the same files at once, so that is never silent.
std::unique_ptr<Transport> open_transport(int ranks) {
    const char* apart = "; to run each task as a job of its own, set CLWEAVE_NO_MPI=1";
    const auto path = install_prefix() + "/lib/clweave/cluster/mpi.so";
    // Open MPI's components look for its symbols among the global ones.
    void* module = dlopen(path.c_str(), RTLD_NOW | RTLD_GLOBAL);
    void* entry = module != nullptr ? dlsym(module, transport_symbol) : nullptr;
    if (entry == nullptr) {
        throw failure("this is one of ", ranks, " ranks, and clweave has no MPI (", dlerror(),
                      "); install libopenmpi-dev and build again", apart);
    }
    std::unique_ptr<Transport> transport(reinterpret_cast<OpenTransport*>(entry)());
    if (transport->size != ranks) {
        throw failure("this is one of ", ranks, " tasks, and MPI sees ", transport->size,
                      "; use srun --mpi=pmix, or the mpirun that clweave was built with", apart);
    }
    return transport;
}

// The ranks of a host take its devices in turn, and share them where there are too few.
std::vector<DeviceInfo> share_of(const std::vector<DeviceInfo>& devices, size_t rank,
                                 size_t ranks) {
    std::vector<DeviceInfo> share;
    for (size_t k = rank % devices.size(); k < devices.size(); k += ranks) {
        share.push_back(devices[k]);
    }
    return share;
}

} // namespace

Team::Team(std::string devices, int64_t memory_cap)
    : devices_(std::move(devices)), memory_cap_(memory_cap) {
    if (const int ranks = launched_ranks(); ranks > 1 && environment("CLWEAVE_NO_MPI").empty()) {
        mailbox_ = std::make_shared<Mailbox>(open_transport(ranks));
    }
}

Team::~Team() {
    if (mailbox_ && mailbox_->rank == 0) {
        dismiss(*mailbox_);
    }
}

Workers Team::own_workers() const {
    const auto chosen = select_devices(discover_devices(), devices_);
    return mailbox_ ? local_workers(share_of(chosen, mailbox_->host_rank, mailbox_->host_size),
                                    memory_cap_, mailbox_->rank)
                    : local_workers(chosen, memory_cap_);
}

bool Team::serves(const std::vector<std::string>& plugin_folders) {
    if (!mailbox_ || mailbox_->rank == 0) {
        return false;
    }
    follow(
        mailbox_, [&] { return own_workers(); }, plugin_folders);
    return true;
}

const Workers& Team::workers() {
    if (workers_.empty() && !refusal_) {
        try {
            Workers all = own_workers();
            std::ranges::copy(mailbox_ ? remote_workers(mailbox_) : Workers(),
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
