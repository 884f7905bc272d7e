#pragma once

#include <type_traits>
#include <utility>

namespace weft::detail {

template <class Signature>
class FunctionRef;

/// A borrowed callable, for parameters only. Unlike std::function it never allocates.
template <class R, class... Args>
class FunctionRef<R(Args...)> {
public:
    template <class Fn>
        requires(!std::is_same_v<Fn, FunctionRef>)
    FunctionRef(const Fn& fn)
        : target_(&fn), call_([](const void* target, Args... args) -> R {
              return (*static_cast<const Fn*>(target))(std::forward<Args>(args)...);
          }) {}

    R operator()(Args... args) const { return call_(target_, std::forward<Args>(args)...); }

private:
    const void* target_;
    R (*call_)(const void*, Args...);
};

} // namespace weft::detail
