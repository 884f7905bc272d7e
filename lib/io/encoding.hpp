#pragma once

#include "io/manifest.hpp"
#include "world/core.hpp"

#include <deque>

namespace weft::detail {

StoredType stored_type(const Component& type);

/// Throws Error, naming `call`, if two have one name, which only types with none of their own can.
void sort_by_name(std::vector<const Component*>& types, const char* call);

/// The components that any of these rows of a table has, local ones apart. Null `blocks` mean all
/// rows.
ComponentMask components_in(const Table& table, const std::span<const RowBlock>* blocks);

/// For messages: "plain with a size of 12 bytes".
std::string way_of(const StoredType& type);

/// A world, or some of its entities, in the file format. Whole plain columns are not copied, so it
/// is good only during the structural call that made it, unless it is detached.
class Encoding {
public:
    enum class For : std::uint8_t { hash, hash_without_frame_clock, file };

    /// Throws Error, naming `call`, for a type that Weft cannot store.
    static Encoding of_world(Core& core, const char* call, For purpose = For::hash);
    /// Given `columns`, it has only those, and no links of any kind.
    static Encoding of_rows(const Core& core, const RowSet& rows, const char* call,
                            std::optional<ComponentMask> columns = {});

    /// Only the rows that have the component, and only that column.
    static Encoding of_component(const Core& core, const Component& component, const char* call);

    Encoding(Encoding&&) = default; // NOLINT(performance-noexcept-move-constructor)
    Encoding& operator=(Encoding&&) = delete;
    ~Encoding() = default;

    [[nodiscard]] const Manifest& manifest() const { return manifest_; }

    /// Calls `write` with the bytes of the file, piece by piece.
    void write(FunctionRef<void(std::span<const std::byte>)> write) const;
    [[nodiscard]] Bytes bytes() const;
    /// As `bytes`, in the memory that `all` has.
    void write_over(Bytes& all) const;
    [[nodiscard]] std::uint64_t hash() const { return manifest_.hash(); }

    void detach();

    // For the parts of a world's state.

    [[nodiscard]] const char* call() const { return call_; }
    [[nodiscard]] For purpose() const { return purpose_; }
    [[nodiscard]] Manifest& manifest() { return manifest_; }
    [[nodiscard]] WriteContext& context() { return context_; }

    /// A section of its own for these values.
    Section encode(const Component& type, ValueList values) {
        return keep(encode_values(type, values, context_));
    }

    /// Before the tables that have them.
    void list_components(const Core& core, const ComponentMask& used);
    /// Null `blocks` mean the whole table.
    void add_table(const Core& core, const Table& table, const std::span<const RowBlock>* blocks);
    /// After the tables. Null `rows` mean all.
    void add_links(const Core& core, const RowSet* rows);

    /// A section of bytes that outlive the encoding, or of bytes that it keeps.
    template <class Range>
    static Section borrow(const Range& items) {
        const std::span<const std::byte> bytes = std::as_bytes(std::span(items));
        return {.length = bytes.size(), .data = bytes.data()};
    }
    Section keep(Bytes bytes) { return borrow(owned_.emplace_back(std::move(bytes))); }
    template <class T>
    Section keep(const std::vector<T>& items) {
        return keep(Bytes(borrow(items).bytes().begin(), borrow(items).bytes().end()));
    }

private:
    Encoding(const Core& core, const char* call, For purpose);

    /// Whether the column holds a provisional handle that is to be written as the real one.
    [[nodiscard]] bool has_stale_handles(const Core& core, const Table& table,
                                         const Component& type) const;

    /// Null `rows` mean the whole table.
    void add_toggled(std::uint32_t type, const Table& table, const std::vector<Row>* rows);
    void add_checksums(const Workers& workers);

    const char* call_;
    For purpose_;
    WriteContext context_;
    Manifest manifest_;
    std::vector<const Component*> components_; ///< As the manifest lists them.
    std::deque<Buffer<std::byte>> gathered_;   ///< Like `owned_`, but never filled with zeros.
    std::deque<Bytes> owned_;
};

} // namespace weft::detail
