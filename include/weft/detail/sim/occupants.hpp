#pragma once

#include <weft/detail/types/outline_of.hpp>

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

namespace weft::detail {

/// The agents on one cell. Most cells hold one or none, which takes no other memory.
class Occupants {
public:
    Occupants() = default;
    Occupants(const Occupants& other) { std::ranges::copy(other.all(), reset(other.size_)); }
    Occupants(Occupants&& other) noexcept { swap(other); }
    Occupants& operator=(const Occupants& other) { return *this = Occupants(other); }
    Occupants& operator=(Occupants&& other) noexcept {
        Occupants(std::move(other)).swap(*this);
        return *this;
    }
    ~Occupants() = default;

    [[nodiscard]] std::size_t size() const { return size_; }
    [[nodiscard]] bool empty() const { return size_ == 0; }
    /// For a size of 1. It is harmless to call for any other.
    [[nodiscard]] Entity only() const { return only_; }
    [[nodiscard]] std::span<const Entity> all() const {
        return {size_ > 1 ? several_->data() : &only_, size_};
    }

    void push_back(Entity agent) {
        if (size_ == 0) {
            only_ = agent;
        } else if (size_ == 1) {
            several().assign({only_, agent});
        } else {
            several_->push_back(agent);
        }
        ++size_;
    }

    /// The last agent takes its place.
    void erase(std::size_t place) noexcept {
        if (size_-- > 1) {
            (*several_)[place] = several_->back();
            several_->pop_back();
            only_ = several_->front();
        }
    }

    /// Makes room for so many, and returns the first.
    Entity* reset(std::size_t count) {
        if (count > 1) {
            several().resize(count);
        }
        size_ = count;
        return const_cast<Entity*>(all().data());
    }

private:
    std::vector<Entity>& several() {
        several_ =
            several_ != nullptr ? std::move(several_) : std::make_unique<std::vector<Entity>>();
        return *several_;
    }

    void swap(Occupants& other) noexcept {
        std::swap(only_, other.only_);
        std::swap(size_, other.size_);
        several_.swap(other.several_);
    }

    Entity only_;
    std::size_t size_ = 0;
    std::unique_ptr<std::vector<Entity>> several_; ///< All of them, if there are more than one.
};

/// A list of handles. None is ever provisional, so they count as foreign, and commits pass them by.
template <>
struct OwnOutline<Occupants> {
    using Parts = TypeList<Entity>;

    static constexpr Kind kind = Kind::list;

    static void add(Outline& out) {
        static constexpr Container container{
            [](std::byte* erased) {
                const std::span<const Entity> all = typed<Occupants>(erased)->all();
                return Container::Contents{bytes_of(*all.data()), all.size()};
            },
            [](std::byte* erased, std::size_t count) {
                return bytes_of(*typed<Occupants>(erased)->reset(count));
            }};
        out.add_part(&outline_foreign_entity);
        out.container = &container;
    }
};

} // namespace weft::detail
