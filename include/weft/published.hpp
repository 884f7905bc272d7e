#pragma once

/// \file
/// Results of a frame, for a thread that must not wait for the next one, such as a renderer.

#include <weft/detail/schedule/publications.hpp>
#include <weft/local.hpp>
#include <weft/schedule.hpp>

#include <cstdint>
#include <span>

namespace weft {

class StepList;

/// Where the step `StepList::publish` puts a `T` for each entity. Any thread may use it at any
/// time. Its copies, and the steps that publish to it, share one list of results.
template <class T>
class Published {
    static_assert(!std::is_same_v<T, bool>, "weft: a span cannot show bools that are packed into "
                                            "bits; publish a struct or a char");

public:
    /// One whole result. It does not change, and lasts as long as any copy of it does.
    class Frame {
    public:
        /// In the order of the step's entities. Empty before the first publication.
        [[nodiscard]] std::span<const T> items() const& {
            const auto* const held = static_cast<const detail::PublicationOf<T>*>(hold_.get());
            return held != nullptr ? std::span<const T>(held->items) : std::span<const T>();
        }

        /// For a temporary, as in `for (const T& item : published.latest().items())`: a span that
        /// holds the result too.
        [[nodiscard]] detail::HeldItems<T> items() const&& { return {items(), hold_}; }

        /// How many publications there had been with this one. No restore rewinds it.
        [[nodiscard]] std::uint64_t number() const {
            return hold_.get() != nullptr ? hold_.get()->number : 0;
        }

    private:
        friend Published;

        detail::PublicationHold hold_;
    };

    /// With nothing published yet.
    Published() = default;
    /// Another way to the same results. Moving does the same, so that the other stays usable.
    Published(const Published&) = default;
    /// \copydoc Published(const Published&)
    Published& operator=(const Published&) = default;
    ~Published() = default;

    /// The newest result. It never waits for a frame.
    [[nodiscard]] Frame latest() const {
        Frame frame;
        frame.hold_ = publications_->latest();
        return frame;
    }

private:
    friend StepList;

    template <class Fn>
    [[nodiscard]] detail::SystemParts system_for(Fn fn) const {
        if constexpr (detail::check_closure<Fn, detail::Threading::serial>()) {
            constexpr bool fits = std::is_convertible_v<detail::ResultOf<Fn>, T>;
            static_assert(fits,
                          "weft: the closure of publish must return what the Published holds");
            if constexpr (fits) {
                return detail::PublishLoop<T, Fn>::parts(publications_, std::move(fn));
            }
        }
        return {};
    }

    std::shared_ptr<detail::Publications> publications_ = std::make_shared<detail::Publications>();
};

} // namespace weft
