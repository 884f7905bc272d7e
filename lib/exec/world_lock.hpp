#pragma once

// Claims wait in one line, in order of arrival, and stay in it while they are held. A claim is
// granted once nothing ahead of it conflicts with it, whether held or waiting. So the first in
// line always holds its claim, and nobody starves. A claim is asked for whole, by a thread that
// holds no other, so nobody waits in a circle.

#include "exec/access.hpp"

#include <oneapi/tbb/rw_mutex.h>

#include <condition_variable>
#include <cstddef>
#include <mutex>

namespace weft::detail {

class Claim;

/// The line of claims on one world.
class Claims {
public:
    /// How many claims are not granted yet. Tests wait on this rather than on a clock.
    [[nodiscard]] std::size_t waiting() const;

private:
    friend Claim;

    mutable std::mutex mutex_;
    Claim* last_ = nullptr;
    std::size_t waiting_ = 0;
};

/// Waits for a claim, and holds it until it is destroyed.
class Claim {
public:
    /// `access` must outlive the claim. Null claims everything.
    Claim(Claims& line, const Access* access);
    Claim(const Claim&) = delete;
    Claim& operator=(const Claim&) = delete;
    ~Claim();

private:
    [[nodiscard]] bool conflicts_with(const Claim& other) const;

    Claims* line_;
    const Access* access_; ///< Null for everything.
    Claim* ahead_ = nullptr;
    Claim* behind_ = nullptr;
    std::size_t blockers_ = 0; ///< The claims ahead that conflict with this one.
    std::condition_variable* granted_ = nullptr;
};

/// Held by a structural call while it changes the tables, and shared by glances.
///
/// A glance cannot wait in the line of claims: it may come from a closure of another world, and
/// two of those could wait for each other. Nobody who holds this lock waits for anything else in
/// this process; two calls of weft::mpi wait for other ranks. TBB's lock prefers writers, so that a
/// stream of glances cannot starve a commit.
using StructureLock = tbb::rw_mutex;

} // namespace weft::detail
