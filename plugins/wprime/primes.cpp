#include "primes.hpp"

#include "kernels.hpp"
#include "workspace.hpp"

#include <bit>

namespace clweave::wilson {
namespace {

constexpr int64_t word_bits = 32;

/// The numbers in [from, to) that may be prime.
struct Candidates {
    bool has_two;
    uint64_t first_odd;
    int64_t odd_count;

    static Candidates of(const Stage& stage) {
        const auto from = static_cast<uint64_t>(stage.integer("from"));
        const auto to = static_cast<uint64_t>(stage.integer("to"));
        const uint64_t first = std::max<uint64_t>(from | 1, 3);
        return {from <= 2 && 2 < to, first,
                first < to ? static_cast<int64_t>((to - first + 1) / 2) : 0};
    }

    /// Among any `count` of these in a row. No y numbers in a row hold more than 2 y / log y primes
    /// (Montgomery and Vaughan), and the first x hold fewer than 1.26 x / log x (Rosser and
    /// Schoenfeld).
    [[nodiscard]] int64_t most_primes(int64_t count) const {
        const double length = 2 * static_cast<double>(count) + 2;
        const double end = static_cast<double>(first_odd) + 2 * static_cast<double>(odd_count) + 2;
        const double most = std::min(2 * length / std::log(length), 1.26 * end / std::log(end));
        return std::min(count, static_cast<int64_t>(most) + 1) + (has_two ? 1 : 0);
    }

    [[nodiscard]] int64_t bound() const { return most_primes(odd_count); }

    /// How many odd numbers stand for so much of the bound, rounded down.
    [[nodiscard]] int64_t odd_within(int64_t share) const {
        return static_cast<int64_t>(static_cast<Wide>(odd_count) * share / bound());
    }

    /// The part that stands for a region of the bound.
    [[nodiscard]] Candidates part(const Region& share) const {
        const int64_t skipped = odd_within(share.start[0]);
        return {has_two && share.start[0] == 0, first_odd + 2 * static_cast<uint64_t>(skipped),
                odd_within(share.end(0)) - skipped};
    }
};

struct PrimeSearch {
    Candidates all;
    int64_t group;
    int64_t block_words;
    Kernel mark;
    Kernel list;
    Buffer words;
    Buffer places;
    Buffer output;

    void operator()(Queue& queue) const {
        const Candidates candidates = all.part(queue.region());
        int64_t found = 0;
        if (candidates.has_two) {
            queue.write<uint64_t>(output, found++, {2});
        }
        int64_t done = 0;
        do {
            const int64_t count = std::min(candidates.odd_count - done, block_words * word_bits);
            found += search_block(queue, candidates.first_odd + 2 * static_cast<uint64_t>(done),
                                  count, found);
            done += count;
            queue.progress(static_cast<double>(done + 1) /
                           static_cast<double>(candidates.odd_count + 1));
        } while (done < candidates.odd_count);
    }

    /// Lists the primes among `count` odd numbers after those found before, and counts them.
    int64_t search_block(Queue& queue, uint64_t first, int64_t count, int64_t before) const {
        const int64_t word_count = ceil_div(count, word_bits);
        const int64_t groups = std::max<int64_t>(ceil_div(word_count, group), 1);
        queue.launch(mark, {groups}, {first, static_cast<uint32_t>(count), words});
        auto sums = queue.read<uint32_t>(words, 0, word_count);
        uint32_t found = 0;
        for (uint32_t& word : sums) {
            word = std::exchange(found, found + std::popcount(word));
        }
        queue.write(places, 0, sums);
        queue.launch(list, {groups},
                     {first, static_cast<uint32_t>(word_count), words, places, before,
                      before + found, output});
        return found;
    }
};

} // namespace

ArrayType infer_primes(const Stage& stage) {
    const int64_t most = Candidates::of(stage).bound();
    if (most >> 50 != 0) {
        throw invalid("the range has more primes than any memory holds; narrow it").at("to");
    }
    ArrayType result(Dtype::uint64, {most == 0 ? 0 : unknown});
    result.bound = most;
    return result;
}

// Shares of one size get one bound, wherever they lie, and so they share a plan.
void split_primes(const Stage& stage, Piece& piece) {
    // A sieve, and Miller and Rabin's test for what it leaves.
    constexpr double candidate_work = 256;
    const Candidates all = Candidates::of(stage);
    const int64_t count = std::min(all.odd_within(piece.output.shape[0]) + 1, all.odd_count);
    piece.output.shape[0] = all.most_primes(count);
    piece.work = static_cast<double>(count) * candidate_work;
}

Enqueue prepare_primes(const Stage& stage, Builder& builder) {
    const Device& device = builder.device();
    const Candidates candidates = Candidates::of(stage);
    const int64_t group = group_size(device, 16, 128);
    const int64_t most_words =
        std::min({device.compute_units * 4096, device.memory_bytes / 64, int64_t{1} << 24});
    const int64_t words =
        std::max<int64_t>(std::min(ceil_div(candidates.odd_count, word_bits), most_words), 1);
    const auto kernel = [&](const char* name, std::string_view text) {
        return builder.kernel(
            {name, cat(arithmetic_source(device, Ring::narrow, group), text), {group}});
    };
    return PrimeSearch{candidates,
                       group,
                       words,
                       kernel("mark_primes", kernels::mark_primes),
                       kernel("list_primes", kernels::list_primes),
                       builder.scratch(Dtype::uint32, words),
                       builder.scratch(Dtype::uint32, words),
                       builder.output()};
}

} // namespace clweave::wilson
