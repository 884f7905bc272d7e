#pragma once

#include <oneapi/tbb/task_group.h>
#include <oneapi/tbb/version.h>

#include <memory>

namespace weft::detail {

/// A task group that nobody else can cancel, with the rounding mode of the thread that makes it.
class IsolatedGroup {
    using Context = tbb::task_group_context;
    static constexpr auto traits = Context::fp_settings | Context::concurrent_wait;

public:
    // NOLINTNEXTLINE(modernize-use-equals-default): TBB throws if nobody waited.
    ~IsolatedGroup() noexcept {}

    tbb::task_group* operator->() { return &group_; }

private:
#if TBB_INTERFACE_VERSION >= 12060
    Context context_{Context::isolated, traits};
    tbb::task_group group_{context_};
#else
    // In 2021.5 that constructor is a preview, whose macro would change inline functions that the
    // program's own files share. So this replaces the group's context before its first use.
    struct Group : tbb::task_group {
        Group() {
            std::destroy_at(&m_context);
            std::construct_at(&m_context, Context::isolated, traits);
        }
    } group_;
#endif
};

} // namespace weft::detail
