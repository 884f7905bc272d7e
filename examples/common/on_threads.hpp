#pragma once

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_arena.h>

namespace example {

/// Runs `body` on this thread, with that many threads for TBB's work, even on fewer cores.
template <class Body>
auto on_threads(int count, Body body) {
    const tbb::global_control limit(tbb::global_control::max_allowed_parallelism,
                                    static_cast<std::size_t>(count));
    return tbb::task_arena(count).execute(body);
}

} // namespace example
