#pragma once

#include <weft/detail/compiler.hpp>

#include <stdexcept>

namespace weft {

/// The base of every error that Weft raises itself. The message names the component or entity.
class WEFT_EXPORT Error : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

} // namespace weft
