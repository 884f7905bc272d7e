#pragma once

#include <weft/detail/parameter.hpp>
#include <weft/error.hpp>

namespace weft {

/// A parameter for the closures of a schedule's step, such as one that `when` often skips. The
/// schedule's clock keeps the time of the last run. Any other closure that takes it throws Error.
struct SinceLastRun {
    /// How much `Time::elapsed` has grown since the step last ran. The first time, it is
    /// `Time::dt`.
    double seconds;
};

template <>
struct detail::ParameterTraits<SinceLastRun> : ParameterOf<Form::anywhere, const double> {
    static constexpr Parameter description{Role::since_last_run};

    static SinceLastRun at(const double* seconds, std::size_t /*row*/) {
        if (seconds == nullptr) {
            throw Error("weft: only a step of a schedule can take SinceLastRun");
        }
        return {*seconds};
    }
};

} // namespace weft
