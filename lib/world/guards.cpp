#include "world/guards.hpp"

#include "exec/bound_kernel.hpp"

namespace weft::detail {

void refuse(const std::string& call, const Activity& activity) {
    if (activity.closure == nullptr) {
        throw Error("weft: " + call + " was called by a component that " +
                    activity.structural_call +
                    " was copying, moving or destroying; these may stage, and call nothing else");
    }
    throw Error("weft: " + call + " was called inside the closure " + describe(*activity.closure) +
                (activity.structural_call != nullptr
                     ? std::string(" of ") + activity.structural_call
                     : "") +
                ", which holds a claim. To change entities, stage the change for the next "
                "insert_all (staging is lock-free); to reach other entities or a resource, take a "
                "View or a Res");
}

} // namespace weft::detail
