#pragma once

// A world as Python's threads share it.
//
// A claim of the library belongs to one thread and must end in the order it began, and Python code
// promises neither: a `with` block may lie in a generator. So no claim lasts while Python code
// runs. Each call takes the world's *turn* instead, which is a plain flag that any thread may give
// back, and a `columns` block keeps that from its start to its end.
//
// No thread waits for the turn, or calls the world, while it has the GIL.

#include <weft/dynamic.hpp>

#include <pybind11/pybind11.h>

#include <condition_variable>
#include <mutex>
#include <thread>

namespace weft::binding {

namespace py = pybind11;

/// Calls `work` with the GIL released. Taking that back is left to no destructor, since it ends a
/// daemon thread by unwinding it once the interpreter has ended.
template <class Work>
void without_gil(Work work) {
    std::exception_ptr failure;
    PyThreadState* const state = PyEval_SaveThread();
    try {
        work();
    } catch (...) {
        failure = std::current_exception();
    }
    PyEval_RestoreThread(state);
    if (failure) {
        std::rethrow_exception(failure);
    }
}

/// Raises KeyboardInterrupt after a Ctrl-C.
inline void check_signals() {
    if (PyErr_CheckSignals() != 0) {
        throw py::error_already_set();
    }
}

class SharedWorld {
public:
    enum class Holder : std::uint8_t { nobody, call, block };

    /// Has the turn while it lives.
    class Turn {
    public:
        /// With the GIL. Throws Error where waiting would never end, or might not.
        explicit Turn(SharedWorld& shared, Holder holder = Holder::call) : shared_(&shared) {
            shared.take(holder);
        }
        Turn(const Turn&) = delete;
        Turn& operator=(const Turn&) = delete;
        ~Turn() { shared_->give_back(); }

    private:
        SharedWorld* shared_;
    };

    SharedWorld(std::shared_ptr<void> owner, World& own) : world(own), owner_(std::move(owner)) {}

    /// With the GIL: takes the turn, and calls `work` without the GIL.
    template <class Work>
    void use(Work work) {
        const Turn turn(*this);
        without_gil(work);
    }

    /// For a thread that is not Python's: calls `work` if the turn is free.
    void use_if_free(const std::function<void()>& work);

    World& world;

private:
    bool try_take(Holder holder);
    void take(Holder holder);
    void give_back() noexcept;

    std::shared_ptr<void> owner_;
    std::mutex mutex_;
    std::condition_variable is_free_;
    Holder holder_ = Holder::nobody;
    std::thread::id holding_thread_;
};

using WorldPointer = std::shared_ptr<SharedWorld>;

// Each of these adds its calls to the module.
using WorldClass = py::class_<SharedWorld, WorldPointer>;
void bind_types(py::module_& module, WorldClass& world);
void bind_changes(WorldClass& world);
void bind_columns(py::module_& module, WorldClass& world);
void bind_running(py::module_& module);

} // namespace weft::binding
