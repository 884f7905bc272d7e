#include "storage/resources.hpp"

#include "storage/type_name.hpp"

#include <weft/error.hpp>

namespace weft::detail {

Resources::Resources(const Blueprint& blueprint)
    : types_(std::make_shared<const Registry>(blueprint, Registry::Kind::resources)),
      writes_(types_->size()) {}

void Resources::take_values(const Blueprint& blueprint) {
    values_.reserve(blueprint.resources.size());
    for (const ResourceSource& source : blueprint.resources) {
        values_.push_back(source.make(*source.original));
        if (values_.back() == nullptr) {
            throw Error("weft: the resource " + type_name(*source.type) +
                        " was moved into an earlier world; to build several, give the Builder a "
                        "value that it can copy, or none");
        }
    }
}

void Resources::clear() noexcept {
    while (!values_.empty()) {
        values_.pop_back();
    }
}

} // namespace weft::detail
