#pragma once

// A type that a program has described by a list of members. It has the layout that the same struct
// would have in C++, so nothing that stores, hashes or moves values can tell the two apart.

#include "support/utility.hpp"
#include "types/layout.hpp"

#include <weft/detail/world_description.hpp>
#include <weft/dynamic/member.hpp>

namespace weft::detail {

class RunTimeType : NonCopyable {
public:
    /// `lay_out` makes the type's layout, by calls of `add`. The type keeps `kept` alive.
    RunTimeType(std::string name, bool is_tag, FunctionRef<const Layout&(RunTimeType&)> lay_out,
                std::shared_ptr<const void> kept = nullptr);

    [[nodiscard]] static Registration registration(const std::shared_ptr<const RunTimeType>& type);
    /// Throws Error for a member that such a type cannot have.

    [[nodiscard]] static Registration registration(const std::string& name,
                                                   const std::vector<dynamic::Member>& members);

    [[nodiscard]] const Layout& layout() const { return *whole_; }

    /// A part with no parts yet. Here and below, `path` names the member, for messages.
    Layout& add(Kind kind, std::size_t size, std::size_t alignment, const std::string& path);

private:
    const Layout& add_member(const dynamic::Member& member, const std::string& path);
    const Layout& add_element(const dynamic::Member& member, const std::string& path);
    const Layout& add_record(const std::vector<dynamic::Member>& members, const std::string& path);

    std::shared_ptr<const void> kept_;

    std::string name_;
    std::string members_;
    RunTimeName names_{};
    std::deque<Outline::Facts> facts_;
    LayoutGraph graph_;
    const Layout* whole_;
    std::byte tag_{};
    ComponentType type_{};
};

} // namespace weft::detail
