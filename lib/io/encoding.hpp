#pragma once

#include "io/manifest.hpp"
#include "world/core.hpp"

#include <deque>

namespace weft::detail {

/// The name that a type has in a file.
std::string stored_name(const Component& type);
StoredType stored_type(const Component& type);

/// For messages: "plain with a size of 12 bytes".
std::string way_of(const StoredType& type);

/// A world, or some of its entities, in the file format. Whole plain columns are not copied, so it
/// is good only during the structural call that made it, unless it is detached.
class Encoding {
public:
    /// Throws Error, naming `call`, for a type that does not say how it is stored.
    static Encoding of_world(const Core& core, const char* call);
    /// The same, with what frames have left unfinished.
    static Encoding for_file(Core& core);
    static Encoding of_rows(const Core& core, const RowSet& rows, const char* call);
    /// Only those columns, and no hierarchy.
    static Encoding of_columns(const Core& core, const RowSet& rows, const ComponentMask& columns,
                               const char* call);

    /// Only the tables that have the component, and only that column.
    static Encoding of_component(const Core& core, const Component& component, const char* call);

    Encoding(Encoding&&) = default; // NOLINT(performance-noexcept-move-constructor)
    Encoding& operator=(Encoding&&) = delete;
    ~Encoding() = default;

    [[nodiscard]] const Manifest& manifest() const { return manifest_; }

    /// Calls `write` with the bytes of the file, piece by piece.
    void write(FunctionRef<void(std::span<const std::byte>)> write) const;
    [[nodiscard]] Bytes bytes() const;
    [[nodiscard]] std::uint64_t hash() const { return hash_bytes(manifest_.encode()); }

    void detach();

private:
    Encoding() = default;

    void add_world(const Core& core, const char* call);
    void list_components(const Core& core, const ComponentMask& used, const char* call);
    void add_rows(const Core& core, const RowSet& rows, const ComponentMask& columns,
                  const char* call);
    /// Null `blocks` mean the whole table.
    void add_table(const Core& core, const Table& table, const std::span<const RowBlock>* blocks);
    void add_links(const Core& core, const RowSet* rows);
    void add_resources(const Core& core, const char* call);
    void add_checksums(const Workers& workers);

    template <class T>
    Section keep(const std::vector<T>& items);
    Section keep_bytes(Bytes bytes);

    Manifest manifest_;
    std::vector<const Component*> components_; ///< As the manifest lists them.
    std::deque<Bytes> owned_;
};

} // namespace weft::detail
