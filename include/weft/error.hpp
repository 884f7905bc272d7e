#pragma once

#include <stdexcept>

namespace weft {

/// The base of every error that Weft raises itself. The message names the component or entity.
class Error : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

} // namespace weft
