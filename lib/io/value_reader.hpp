#pragma once

#include "io/read_plan.hpp"
#include "io/stored_value.hpp"

#include <weft/detail/io/contexts.hpp>

namespace weft::detail {

/// Reads values that were stored with one layout into those of another. Both must outlive it.
class ValueReader {
public:
    /// Throws Error, as `plan_reading` does.
    ValueReader(const Layout& stored, const Layout& target, const std::string& name,
                std::span<const MemberRule> rules = {}, bool has_defaults = true)
        : plans_(plan_reading(stored, target, name, rules, has_defaults)), stride_(target.size) {}

    ValueReader(const ValueReader&) = delete;
    ValueReader& operator=(const ValueReader&) = delete;

    /// Into consecutive values that have been built. A member that was not stored stays as it is.
    /// Throws Error, with no prefix, if the bytes are corrupt, or a member would lose its value.
    void read(ValueStream& in, std::byte* values, std::size_t count, ReadContext& context) const;

private:
    ReadPlans plans_;
    std::size_t stride_;
};

} // namespace weft::detail
