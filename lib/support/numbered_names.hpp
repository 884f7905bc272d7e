#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace weft::detail {

/// Tells apart those that share a name: each gets the lowest number that none of the living has.
class NumberedNames {
public:
    /// The name itself for the first, and for the others the name, a null and the number.
    static std::string key(const std::string& name, std::size_t number) {
        return number == 0 ? name : name + '\0' + std::to_string(number + 1);
    }

    [[nodiscard]] std::size_t take(const std::string& name) {
        Numbers& numbers = all_[name];
        if (numbers.free.empty()) {
            if (numbers.free.capacity() <= numbers.issued) { // So that `release` needs no memory.
                numbers.free.reserve(2 * numbers.issued + 1);
            }
            return numbers.issued++;
        }
        std::ranges::pop_heap(numbers.free, std::greater{});
        const std::size_t number = numbers.free.back();
        numbers.free.pop_back();
        return number;
    }

    void release(const std::string& name, std::size_t number) noexcept {
        const auto found = all_.find(name);
        Numbers& numbers = found->second;
        numbers.free.push_back(number);
        std::ranges::push_heap(numbers.free, std::greater{});
        if (numbers.free.size() == numbers.issued) {
            all_.erase(found);
        }
    }

    [[nodiscard]] bool empty() const { return all_.empty(); }

private:
    struct Numbers {
        std::size_t issued = 0;
        std::vector<std::size_t> free; ///< A heap, with the lowest on top.
    };

    std::map<std::string, Numbers> all_;
};

} // namespace weft::detail
