#pragma once

#include <weft/detail/set_operation.hpp>
#include <weft/id_set.hpp>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <variant>
#include <vector>

namespace weft {

namespace detail {

class ScheduleState;

/// Numbers the steps of one schedule. One is never used twice.
enum class StepId : std::uint32_t { none };

/// Names a step without keeping its schedule alive, since closures of that schedule may hold it.
struct StepLink {
    std::weak_ptr<ScheduleState> schedule;
    StepId id = StepId::none;
};

struct CaptureSource {
    StepLink system;
    std::size_t number;
};
using CaptureTerm = std::variant<CaptureSource, IdSet, SetOperation>;

} // namespace detail

/// Stands for the set that a system will capture in each frame, for the later steps of its
/// schedule. It is empty in a frame in which the system does not run. After a fixed-step group, a
/// capture from within it holds all that the group's steps captured in that frame. One from outside
/// such a group cannot be used in it, since it would serve several steps, or none.
class Capture {
public:
    /// Always empty.
    Capture() : Capture(IdSet{}) {}
    /// The same set in every frame.
    Capture(const IdSet& ids) : terms_{ids} {}

    friend Capture operator|(const Capture& a, const Capture& b); ///< Union.
    friend Capture operator&(const Capture& a, const Capture& b); ///< Intersection.
    friend Capture operator-(const Capture& a, const Capture& b); ///< Difference.

private:
    friend class System;
    friend detail::ScheduleState;

    explicit Capture(detail::CaptureSource source) : terms_{std::move(source)} {}
    Capture(const Capture& a, const Capture& b, detail::SetOperation operation);

    std::vector<detail::CaptureTerm> terms_; ///< In postfix order.
};

} // namespace weft
