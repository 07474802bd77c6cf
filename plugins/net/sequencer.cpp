#include "sequencer.hpp"

namespace clweave::net {
namespace {

/// A missing packet is given up after so many later ones, or after so long.
constexpr int64_t reorder_packets = 64;
constexpr std::chrono::milliseconds reorder_time{100};

/// A number at most so far back, and after the origin, is more likely a repeat than a restart.
constexpr int64_t repeat_packets = 1024;

/// So many strays in a row are believed, unless they look like repeats.
constexpr int64_t convincing_strays = 4;

/// A gap is filled with zeros up to this size or that of the buffer. A longer one is a restart.
constexpr int64_t longest_gap_bytes = 256 << 20;

constexpr const char* repeat_warning = "a packet was repeated or came too late, and is dropped";

} // namespace

void Sequencer::add(uint64_t number, Bytes payload, Time now) {
    if (payload_bytes_ == 0) {
        if (payload.empty() || payload.size() % inbox_.queue.sample_bytes() != 0) {
            inbox_.warn("a first packet does not hold a whole number of samples, and is dropped; "
                        "check 'header' and the type of the samples");
            return;
        }
        payload_bytes_ = std::ssize(payload);
        origin_ = number;
    }
    const int64_t ahead = numbering_.distance(number, origin_ + next_);
    if (ahead < 0 || ahead > end_ - next_ + reorder_packets) {
        hold_stray(number, payload, now);
        return;
    }
    drop_strays();
    place(next_ + ahead, payload, now);
}

void Sequencer::place(int64_t index, Bytes payload, Time now) {
    end_ = std::max(end_, index + 1);
    if (index == next_) {
        deliver(payload);
    } else if (!early_.emplace(index, Held{0, {payload.begin(), payload.end()}, now}).second) {
        inbox_.warn(repeat_warning);
    }
    advance_to(end_ - 1 - reorder_packets);
}

void Sequencer::deliver(Bytes payload) {
    // A short packet is padded only once another follows, since the last of a stream may be short.
    if (const int64_t lacking = std::exchange(shortfall_, 0); lacking > 0) {
        inbox_.warn("a packet is shorter than the first, and is padded with zeros");
        inbox_.queue.add_lost(lacking);
    }
    if (std::ssize(payload) > payload_bytes_) {
        inbox_.warn("a packet is longer than the first, and becomes zeros; with 'sequence', all "
                    "packets must have one size");
        inbox_.queue.add_lost(payload_bytes_);
    } else {
        const Bytes samples = inbox_.whole_samples(payload);
        inbox_.add(samples);
        shortfall_ = payload_bytes_ - std::ssize(samples);
    }
    ++next_;
}

/// Gives up on the missing packets before `index`, and delivers all that then is in order.
void Sequencer::advance_to(int64_t index) {
    while (true) {
        const auto first = early_.begin();
        if (first != early_.end() && first->first == next_) {
            deliver(first->second.payload);
            early_.erase(first);
        } else if (next_ < index) {
            const int64_t stop = first != early_.end() ? std::min(index, first->first) : index;
            inbox_.warn("packets were lost, and become zeros");
            inbox_.queue.add_lost(std::exchange(shortfall_, 0) + (stop - next_) * payload_bytes_);
            next_ = stop;
        } else {
            return;
        }
    }
}

Sequencer::Jump Sequencer::jump_to(uint64_t number) const {
    const int64_t ahead = numbering_.distance(number, origin_ + next_);
    const int64_t longest_gap = std::max(longest_gap_bytes, inbox_.queue.capacity());
    if (ahead >= 0) {
        return ahead <= longest_gap / payload_bytes_ ? Jump::gap : Jump::restart;
    }
    return ahead > -next_ && ahead >= -repeat_packets ? Jump::repeat : Jump::restart;
}

void Sequencer::hold_stray(uint64_t number, Bytes payload, Time now) {
    if (!strays_.empty()) {
        const uint64_t last = strays_.back().number;
        if (number == last) {
            inbox_.warn(repeat_warning);
            return;
        }
        // Heavy loss leaves gaps between the strays too.
        const bool is_lossy = jump_to(last) == Jump::gap && jump_to(number) == Jump::gap;
        const int64_t step = numbering_.distance(number, last);
        if (step != 1 && !(is_lossy && step >= -reorder_packets)) {
            drop_strays();
        }
    }
    strays_.push_back({number, {payload.begin(), payload.end()}, now});
    const bool may_be_repeats = jump_to(strays_.front().number) == Jump::repeat;
    if (std::ssize(strays_) >= (may_be_repeats ? reorder_packets + 1 : convincing_strays)) {
        follow_strays();
    }
}

void Sequencer::drop_strays() {
    if (!strays_.empty()) {
        const int64_t ahead = numbering_.distance(strays_.front().number, origin_ + next_);
        inbox_.warn(ahead < 0 && ahead >= -repeat_packets
                        ? repeat_warning
                        : "a packet's number is far from its neighbours', so it is dropped; if "
                          "that goes on, check 'sequence'");
        strays_.clear();
    }
}

void Sequencer::follow_strays() {
    const std::vector<Held> strays = std::exchange(strays_, {});
    if (jump_to(strays.front().number) == Jump::gap) {
        for (const Held& stray : strays) {
            const int64_t ahead = numbering_.distance(stray.number, origin_ + next_);
            if (ahead >= 0) {
                place(next_ + ahead, stray.payload, stray.arrival);
            }
        }
        return;
    }
    inbox_.warn("the sequence numbers jumped, so the sender is taken to have restarted; the "
                "stream goes on without a gap");
    advance_to(end_);
    inbox_.queue.finish_row();
    payload_bytes_ = next_ = end_ = shortfall_ = 0;
    for (const Held& stray : strays) {
        add(stray.number, stray.payload, stray.arrival);
    }
}

void Sequencer::expire(Time now) {
    const auto is_overdue = [&](const Held& held) { return held.arrival <= now - reorder_time; };
    if (!strays_.empty() && is_overdue(strays_.back())) {
        const Jump jump = jump_to(strays_.front().number);
        if (jump == Jump::gap || (jump == Jump::restart && strays_.size() > 1)) {
            follow_strays();
        } else if (now == Time::max()) {
            drop_strays();
        }
    }
    int64_t overdue = 0;
    for (const auto& [index, held] : early_) {
        overdue = is_overdue(held) ? index : overdue;
    }
    advance_to(overdue);
}

} // namespace clweave::net
