#pragma once

#include <memory>
#include <utility>

namespace weft::detail {

/// `std::make_shared`, in the code of the copy of Weft that made this factory.
///
/// A shared_ptr's control block points into the code that created it. A plug-in may link a copy of
/// Weft of its own and then be unloaded, so whatever a world keeps must come from the world's copy.
template <class T, class... Arguments>
class SharedFactory {
public:
    std::shared_ptr<T> operator()(Arguments... arguments) const {
        return make_(std::move(arguments)...);
    }

private:
    static std::shared_ptr<T> make(Arguments&&... arguments) {
        return std::make_shared<T>(std::move(arguments)...);
    }

    std::shared_ptr<T> (*make_)(Arguments&&...) = &make;
};

} // namespace weft::detail
