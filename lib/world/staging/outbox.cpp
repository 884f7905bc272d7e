#include "world/staging/outbox.hpp"

#include "world/staging/stager.hpp"

#include <algorithm>
#include <utility>

namespace weft::detail {

struct Outbox::Letter {
    std::shared_ptr<Inbox> inbox; // Before the segment, whose memory it owns.
    std::unique_ptr<Segment> segment;
    OrderTag tag;
    Letter* next = nullptr;
    HeldSerials* held = nullptr; ///< Null for commands.

    ~Letter() {
        if (held != nullptr) {
            held->released = true;
        }
    }
};

void Outbox::add(const std::shared_ptr<Inbox>& inbox, OrderTag tag,
                 std::unique_ptr<Segment> segment) {
    std::unique_ptr<Letter> letter(new Letter{inbox, std::move(segment), tag});
    if (letter->segment->commands == nullptr) {
        letter->held = inbox->hold(*letter->segment);
    }
    push(letter.release());
}

std::vector<const Segment*> Outbox::segments_for(const Inbox& inbox) const {
    std::vector<const Segment*> segments;
    for (const Letter* letter = letters_; letter != nullptr; letter = letter->next) {
        if (letter->inbox.get() == &inbox) {
            segments.push_back(letter->segment.get());
        }
    }
    std::ranges::reverse(segments);
    return segments;
}

void Outbox::push(Letter* letter) noexcept {
    letter->next = letters_;
    while (!letters_.compare_exchange_weak(letter->next, letter)) {
    }
}

void Outbox::add(Parcel* parcel) noexcept {
    parcel->next_of_pass = parcels_;
    while (!parcels_.compare_exchange_weak(parcel->next_of_pass, parcel)) {
    }
}

void Outbox::deliver_parcels(const Core& core) {
    std::vector<Parcel*> all;
    for (Parcel* parcel = parcels_; parcel != nullptr; parcel = parcel->next_of_pass) {
        all.push_back(parcel);
    }
    std::ranges::reverse(all);
    std::ranges::stable_sort(all, {},
                             [](const Parcel* p) { return std::pair(p->channel, p->tag); });
    try {
        for (auto begin = all.begin(); begin != all.end();) {
            const auto end =
                std::ranges::upper_bound(begin, all.end(), (*begin)->channel, {}, &Parcel::channel);
            (*begin)->append({begin, end});
            begin = end;
        }
    } catch (...) {
        std::ranges::for_each(all, &Parcel::take_back);
        throw;
    }
    for (Parcel* parcel : all) {
        parcel->confirm(core);
    }
    drop_parcels();
}

/// By tag, then oldest first. A merge sort in place, since a failed pass may have no memory left.
// NOLINTNEXTLINE(misc-no-recursion): the depth is the logarithm of the length.
Outbox::Letter* Outbox::sorted(Letter* newest_first) noexcept {
    if (newest_first == nullptr || newest_first->next == nullptr) {
        return newest_first;
    }
    Letter* middle = newest_first;
    for (const Letter* scout = middle->next; scout != nullptr && scout->next != nullptr;
         scout = scout->next->next) {
        middle = middle->next;
    }
    Letter* older = sorted(std::exchange(middle->next, nullptr));
    Letter* newer = sorted(newest_first);

    Letter* merged = nullptr;
    Letter** end = &merged;
    while (older != nullptr && newer != nullptr) {
        Letter*& first = newer->tag < older->tag ? newer : older;
        *end = std::exchange(first, first->next);
        end = &(*end)->next;
    }
    *end = older != nullptr ? older : newer;
    return merged;
}

void Outbox::post_after(Stager& caller) noexcept {
    if (empty()) {
        return;
    }
    if (const Destination to = caller.destination(); to.outbox != nullptr) {
        caller.close_all();
        forward(*to.outbox, to.tag);
    } else {
        post(&caller);
    }
}

void Outbox::post_only(const Inbox& inbox, Stager& caller) noexcept {
    Outbox chosen;
    for (Letter* letters = sorted(letters_.exchange(nullptr)); letters != nullptr;) {
        Outbox& to = letters->inbox.get() == &inbox ? chosen : *this;
        to.push(std::exchange(letters, letters->next));
    }
    chosen.post(&caller);
}

void Outbox::forward(Outbox& other, OrderTag tag) noexcept {
    for (Letter* letters = empty() ? nullptr : sorted(letters_.exchange(nullptr));
         letters != nullptr;) {
        letters->tag = tag;
        other.push(std::exchange(letters, letters->next));
    }
}

void Outbox::label(std::optional<BatchNumber> batch, const Inbox* frame_of) noexcept {
    for (const Letter* letter = letters_; letter != nullptr; letter = letter->next) {
        letter->segment->batch = batch;
        letter->segment->is_of_frame = letter->inbox.get() == frame_of;
    }
}

void Outbox::post(Stager* caller) noexcept {
    for (Letter* letters = sorted(letters_.exchange(nullptr)); letters != nullptr;) {
        const std::shared_ptr<Inbox> inbox = letters->inbox;
        Bundle bundle;
        Letter* posted = nullptr;
        for (Letter** link = &letters; *link != nullptr;) {
            if ((*link)->inbox == inbox) {
                Letter* const letter = std::exchange(*link, (*link)->next);
                bundle.add(std::move(letter->segment));
                letter->next = std::exchange(posted, letter);
            } else {
                link = &(*link)->next;
            }
        }
        if (caller != nullptr) {
            caller->close(*inbox);
        }
        inbox->post(bundle, inbox->epoch(), inbox->new_ticket());
        while (posted != nullptr) {
            delete std::exchange(posted, posted->next);
        }
    }
}

void Outbox::drop() noexcept {
    for (Letter* letters = sorted(letters_.exchange(nullptr)); letters != nullptr;) {
        delete std::exchange(letters, letters->next);
    }
}

} // namespace weft::detail
