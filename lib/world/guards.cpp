#include "world/guards.hpp"

#include "exec/bound_kernel.hpp"

namespace weft::detail {

void refuse(const std::string& call, const CallbackContext& callback) {
    if (callback.closure == nullptr) {
        throw Error("weft: " + call + " was called by a component that " +
                    callback.structural_call +
                    " was copying, moving or destroying; these may stage, and call nothing else");
    }
    throw Error("weft: " + call + " was called inside the closure " + describe(*callback.closure) +
                (callback.structural_call != nullptr
                     ? std::string(" of ") + callback.structural_call
                     : "") +
                ", which holds a claim. To change entities, stage the change for the next "
                "insert_all (staging is lock-free); to reach other entities or a resource, take a "
                "View or a Res");
}

// A job that has its World is the one place where a thread waits while it holds a claim. Of any
// such jobs that would wait in a circle, the last to raise its flag sees that of the next.
void WorldClaim::claim_from_frame(Core& core, Core& held, const Access* access) {
    held.frame_waits = true;
    const bool might_be_circle = core.frame_waits;
    if (!might_be_circle) {
        claim_.emplace(core.claims, access);
    }
    held.frame_waits = false;
    if (might_be_circle) {
        throw Error("weft: a job made a call on another world while a job of that world was "
                    "waiting to make one too, which could deadlock; stage the change instead, or "
                    "make the call between frames");
    }
}

} // namespace weft::detail
