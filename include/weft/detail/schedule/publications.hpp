#pragma once

// The inside of a Published. Whoever writes or reads a publication holds it, and so does the
// Published for as long as it is the latest. The newest few are used again, with their memory, once
// nobody holds them. Any other goes with its last holder.

#include <weft/detail/piece_loops.hpp>
#include <weft/detail/schedule/system_parts.hpp>

#include <atomic>
#include <memory>
#include <mutex>
#include <span>
#include <utility>
#include <vector>

namespace weft::detail {

struct Publication {
    std::atomic<std::size_t> holders = 0;
    std::uint64_t number = 0;
};

template <class T>
struct PublicationOf : Publication {
    static std::shared_ptr<Publication> make() { return std::make_shared<PublicationOf>(); }

    std::vector<T> items;
};

/// Keeps a publication alive, and from being used again. It may be empty.
class PublicationHold {
public:
    PublicationHold() = default;
    explicit PublicationHold(std::shared_ptr<Publication> held) noexcept : held_(std::move(held)) {
        if (held_ != nullptr) {
            ++held_->holders;
        }
    }
    PublicationHold(const PublicationHold& other) noexcept : PublicationHold(other.held_) {}
    PublicationHold(PublicationHold&& other) noexcept = default;
    PublicationHold& operator=(const PublicationHold& other) noexcept {
        return *this = PublicationHold(other);
    }
    PublicationHold& operator=(PublicationHold&& other) noexcept {
        PublicationHold(std::move(other)).held_.swap(held_);
        return *this;
    }
    ~PublicationHold() {
        if (held_ != nullptr) {
            --held_->holders;
        }
    }

    [[nodiscard]] Publication* get() const { return held_.get(); }

private:
    std::shared_ptr<Publication> held_;
};

template <class T>
struct HeldItems : std::span<const T> {
    PublicationHold hold;
};

/// For any thread. Its mutex is held only to pass on a pointer.
class Publications {
public:
    [[nodiscard]] PublicationHold latest();
    /// One that nobody else holds, for writing.
    [[nodiscard]] PublicationHold draft(std::shared_ptr<Publication> (*make)());
    void publish(PublicationHold draft);

private:
    static constexpr std::size_t most_kept = 8;

    std::mutex mutex_;
    std::vector<std::shared_ptr<Publication>> all_;
    PublicationHold latest_;
};

/// Collects into a draft, and publishes that at the end of the pass.
template <class T, class Fn, class Parameters = typename Signature<Fn>::Parameters>
class PublishLoop;

template <class T, class Fn, class... Ps>
class PublishLoop<T, Fn, TypeList<Ps...>> {
    struct Item {
        T operator()(Ps... arguments) { return fn(arguments...); }

        Fn fn;
    };

public:
    PublishLoop(std::shared_ptr<Publications> publications, Fn fn)
        : publications_(std::move(publications)), item_{std::move(fn)} {}

    static SystemParts parts(std::shared_ptr<Publications> publications, Fn fn) {
        constexpr Race race = race_in<Fn>();
        const Kernel* const kernel =
            &PieceKernel<PublishLoop, Item, SplitPolicy::fixed_pieces>::kernel;
        SystemParts parts;
        const auto loop = std::make_shared<PublishLoop>(std::move(publications), std::move(fn));
        parts.update =
            calling({kernel, race == Race::none ? kernel : nullptr, race, loop}, loop->item_.fn);
        parts.is_summary = true;
        return parts;
    }

    void prepare(std::size_t rows, std::size_t pieces) {
        draft_ = {}; // That of a pass which threw.
        draft_ = publications_->draft(&PublicationOf<T>::make);
        collect_.redirect(static_cast<PublicationOf<T>*>(draft_.get())->items);
        collect_.prepare(rows, pieces);
    }
    void run(const Rows& rows) { collect_.run(rows); }
    void finish() {
        collect_.finish();
        publications_->publish(std::move(draft_));
    }

private:
    std::shared_ptr<Publications> publications_;
    Item item_;
    CollectLoop<Item> collect_{item_};
    PublicationHold draft_;
};

} // namespace weft::detail
