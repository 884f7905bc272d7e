#pragma once

#include <exception>

namespace weft::detail {

/// For several things that must all be tried, whichever of them throw.
class FirstError {
public:
    template <class Body>
    void attempt(Body body) noexcept {
        try {
            body();
        } catch (...) {
            error_ = error_ ? error_ : std::current_exception();
        }
    }

    void rethrow() const {
        if (error_) {
            std::rethrow_exception(error_);
        }
    }

private:
    std::exception_ptr error_;
};

} // namespace weft::detail
