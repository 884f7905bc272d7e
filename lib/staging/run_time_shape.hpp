#pragma once

#include "support/containers.hpp"
#include "types/registry.hpp"

#include <algorithm>

namespace weft::detail {

/// Values for one entity of one world, whose types are known only at run time.
class RunTimeShape : NonCopyable {
public:
    /// Returns false if it had that component already, whose value it has then replaced.
    bool set(const Component& type, Value value) {
        const auto place =
            static_cast<std::size_t>(std::ranges::find(types_, type.description) - types_.begin());
        if (place < types_.size()) {
            values_[place] = value;
            return false;
        }
        types_.push_back(type.description);
        values_.push_back(value);
        // The caches that know shapes serve one world each, in which the ids name the types.
        Fingerprint all{shape_.fingerprint};
        all.add(index(type.id));
        shape_ = {{types_.begin(), types_.end()}, all.value};
        return true;
    }

    [[nodiscard]] const Shape& shape() const { return shape_; }
    [[nodiscard]] std::span<const Value> values() const { return {values_.begin(), values_.end()}; }

private:
    InlineVector<const ComponentType*, 16> types_;
    InlineVector<Value, 16> values_;
    Shape shape_{{}, Fingerprint().value};
};

} // namespace weft::detail
