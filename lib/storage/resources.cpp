#include "storage/resources.hpp"

#include "storage/column.hpp"

#include <weft/error.hpp>

namespace weft::detail {

Resources::Resources(const WorldDescription& description)
    : types_(std::make_shared<const Registry>(description, Registry::Kind::resources)),
      writes_(types_->size()) {}

void Resources::take_values(const WorldDescription& description) {
    values_.reserve(description.resources.size());
    for (const ResourceSource& source : description.resources) {
        values_.push_back(source.make(*source.original));
        if (values_.back() == nullptr) {
            throw Error("weft: the resource " + type_name(*source.type) +
                        " was moved into an earlier world; to build several, give the Builder a "
                        "value that it can copy, or none");
        }
    }
}

void Resources::borrow_values(const Resources& lender) {
    for (const Component& type : types_->all()) {
        if (!type.is_stored() || type.codec.mode == StorageMode::tag) {
            values_.push_back(lender.values_[index(type.id)]);
        } else if (type.codec.type != nullptr) {
            const auto own = std::make_shared<Values>(*type.codec.type, 1);
            own->build([&](std::byte* place, std::size_t) { type.codec.construct(place); });
            values_.emplace_back(own, own->at(0));
        } else {
            const auto own = std::make_shared<Values>(type, 1);
            std::memcpy(own->at(0), lender.value(type.id), type.size);
            values_.emplace_back(own, own->at(0));
        }
    }
}

void Resources::clear() noexcept {
    while (!values_.empty()) {
        values_.pop_back();
    }
}

} // namespace weft::detail
