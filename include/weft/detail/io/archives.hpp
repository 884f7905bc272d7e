#pragma once

// Archives for cereal. Unlike its own, they need no stream, and they check each size against the
// bytes that are left before a container allocates for it.
//
// Two members of cereal's base classes are specialised for them, since it has no other way in:
// `serializeDeferments`, which never forgets what it has written, and `registerClassVersion`, which
// writes to a global map with no lock.

#include <weft/detail/codec.hpp>
#include <weft/detail/io/contexts.hpp>
#include <weft/error.hpp>

#include <cereal/cereal.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/vector.hpp>

#include <algorithm>
#include <cstring>
#include <typeindex>
#include <unordered_map>
#include <unordered_set>

namespace weft::detail {

/// A longer container must take at least a byte for each element, or no reader could trust its
/// size.
inline constexpr std::uint64_t most_empty_elements = 4096;

/// Channels call it, through an archive, for what they hold.
template <class T>
constexpr bool check_serializable();

class OutputArchive : public cereal::OutputArchive<OutputArchive, cereal::AllowEmptyClassElision> {
public:
    OutputArchive(Bytes& out, WriteContext& common)
        : cereal::OutputArchive<OutputArchive, cereal::AllowEmptyClassElision>(this),
          context(&common), out_(&out) {}

    template <class T>
    static constexpr bool accepts() {
        return check_serializable<T>();
    }

    /// Returns the copy.
    std::span<std::byte> put(const void* data, std::size_t size) {
        const auto* const bytes = static_cast<const std::byte*>(data);
        out_->insert(out_->end(), bytes, bytes + size);
        return std::span(*out_).last(size);
    }

    void promise(std::uint64_t size) { promised_ = (std::max)(promised_, out_->size() + size); }

    /// At the end of a value.
    void check_promises() const {
        if (out_->size() < promised_) {
            throw Error("weft: a serialized container has more than 4,096 elements that write no "
                        "bytes, and could not be read back; serialize their number instead");
        }
    }

    WriteContext* context;

private:
    Bytes* out_;
    std::uint64_t promised_ = 0;
};

class InputArchive : public cereal::InputArchive<InputArchive, cereal::AllowEmptyClassElision> {
public:
    explicit InputArchive(ReadContext& common)
        : cereal::InputArchive<InputArchive, cereal::AllowEmptyClassElision>(this),
          context(&common) {}

    template <class T>
    static constexpr bool accepts() {
        return check_serializable<T>();
    }

    void require(std::uint64_t size) const {
        if (size > rest.size()) {
            throw Error("a value is shorter than its serialize function expects");
        }
    }

    void take(void* data, std::size_t size) {
        require(size);
        if (size > 0) {
            std::memcpy(data, rest.data(), size);
            rest = rest.subspan(size);
        }
    }

    std::span<const std::byte> rest; ///< Of the value that is being read.
    ReadContext* context;
    bool has_deferred = false;
};

/// Runs and forgets the deferments, and those that they add in turn.
template <class List>
void run_deferments(List& deferments) {
    while (!deferments.empty()) {
        for (const auto& deferment : std::exchange(deferments, {})) {
            deferment();
        }
    }
}

} // namespace weft::detail

// NOLINTBEGIN(readability-identifier-naming): the names are cereal's.
template <>
inline void cereal::OutputArchive<weft::detail::OutputArchive,
                                  cereal::AllowEmptyClassElision>::serializeDeferments() {
    weft::detail::run_deferments(itsDeferments);
}

template <>
inline void cereal::InputArchive<weft::detail::InputArchive,
                                 cereal::AllowEmptyClassElision>::serializeDeferments() {
    if (self->context->deferments == weft::detail::Deferments::per_value) {
        weft::detail::run_deferments(itsDeferments);
    } else {
        for (const auto& deferment : decltype(itsDeferments)(itsDeferments)) {
            deferment();
        }
    }
}

template <>
template <class T>
std::uint32_t cereal::OutputArchive<weft::detail::OutputArchive,
                                    cereal::AllowEmptyClassElision>::registerClassVersion() {
    // CEREAL_CLASS_VERSION fills the map before `main`, perhaps from another source file.
    static const std::size_t type = std::type_index(typeid(T)).hash_code();
    using Versions = detail::StaticObject<detail::Versions>;
    [[maybe_unused]] const auto lock = Versions::lock(); // Only under CEREAL_THREAD_SAFE.
    const auto& declared = Versions::getInstance().mapping;
    const auto found = declared.find(type);
    const std::uint32_t version =
        found != declared.end() ? found->second : detail::Version<T>::version;
    if (itsVersionedTypes.insert(type).second) {
        process(version);
    }
    return version;
}
// NOLINTEND(readability-identifier-naming)

namespace weft::detail {

template <class T>
void prologue(InputArchive& archive, const cereal::DeferredData<T>& /*deferred*/) {
    archive.has_deferred = true;
}

/// Writes a value whole, with the members that it has deferred.
template <class T>
void write_value(OutputArchive& archive, const T& value) {
    archive(value);
    archive.serializeDeferments();
    archive.check_promises();
}

template <class T>
void read_value(InputArchive& archive, T& value) {
    archive(value);
    if (archive.context->deferments == Deferments::per_value) {
        archive.serializeDeferments();
    }
}

template <class T>
    requires std::is_arithmetic_v<T>
void save(OutputArchive& archive, const T& value) {
    static_assert(!std::is_same_v<T, long double>, "weft: a long double has no portable form");
    archive.put(&value, sizeof value);
}

template <class T>
    requires std::is_arithmetic_v<T>
void load(InputArchive& archive, T& value) {
    std::conditional_t<std::is_same_v<T, bool>, std::uint8_t, T> stored{};
    archive.take(&stored, sizeof stored);
    value = static_cast<T>(stored);
}

template <class T>
void save(OutputArchive& archive, const cereal::NameValuePair<T>& named) {
    archive(named.value);
}

template <class T>
void load(InputArchive& archive, cereal::NameValuePair<T>& named) {
    archive(named.value);
}

template <class T>
void save(OutputArchive& archive, const cereal::SizeTag<T>& tag) {
    const auto size = static_cast<std::uint64_t>(tag.size);
    archive(size);
    archive.promise(size > most_empty_elements ? size : 0);
}

template <class T>
void load(InputArchive& archive, cereal::SizeTag<T>& tag) {
    std::uint64_t size = 0;
    archive(size);
    archive.require(size > most_empty_elements ? size : 0);
    tag.size = size;
}

template <class T>
void save(OutputArchive& archive, const cereal::BinaryData<T>& block) {
    using Element =
        std::remove_cv_t<std::remove_all_extents_t<std::remove_pointer_t<std::remove_cvref_t<T>>>>;
    const std::span<std::byte> bytes = archive.put(block.data, block.size);
    if constexpr (requires { sizeof(Element); }) {
        static const ValueMask mask = value_mask<Element>();
        for (std::size_t at = 0;
             !mask.empty() && bytes.size() % mask.size() == 0 && at < bytes.size();
             at += mask.size()) {
            copy_masked(&bytes[at], &bytes[at], mask);
        }
    }
}

template <class T>
void load(InputArchive& archive, cereal::BinaryData<T>& block) {
    archive.take(block.data, block.size);
}

template <class T>
constexpr bool check_serializable() {
    constexpr bool valid =
        std::is_empty_v<T> || cereal::traits::is_output_serializable<T, OutputArchive>::value;
    static_assert(
        valid, "weft: a serialized channel needs a 'serialize' function for its message; add one, "
               "or leave the storage mode out");
    return valid;
}

// Cereal keeps an object shared only within one archive, and each section has its own. So each
// `shared_ptr` is followed by a number that holds for all sections, and leads to the first copy.

template <class T>
void epilogue(OutputArchive& archive, const std::shared_ptr<T>& pointer) {
    archive(pointer != nullptr ? archive.context->number_of(pointer, typeid(T)) : 0);
}

template <class T>
void epilogue(InputArchive& archive, const std::shared_ptr<T>& pointer) {
    std::uint32_t number = 0;
    if (archive.context->version >= 3) {
        archive(number);
    }
    if (number != 0 && pointer != nullptr) {
        const auto own = std::const_pointer_cast<std::remove_const_t<T>>(pointer);
        const auto first = archive.context->shared.try_emplace({number, typeid(T)}, own).first;
        const_cast<std::shared_ptr<T>&>(pointer) = std::static_pointer_cast<T>(first->second);
    }
}

// Cereal would write an unordered container in the order of its buckets, and read it into another.

template <class Hashed>
void save_hashed(OutputArchive& archive, const Hashed& all) {
    using Entry = typename Hashed::value_type;
    const auto write = [](OutputArchive& to, const Entry& entry) {
        if constexpr (requires { typename Hashed::mapped_type; }) {
            to(entry.first, entry.second);
        } else {
            to(entry);
        }
    };
    const bool is_sorted = archive.context->order == HashedOrder::sorted;
    std::vector<std::pair<Bytes, const Entry*>> entries;
    for (const Entry& entry : all) {
        entries.emplace_back(Bytes(), &entry);
        if (is_sorted) {
            WriteContext alone{HashedOrder::sorted, archive.context->provisional};
            OutputArchive scratch(entries.back().first, alone);
            write(scratch, entry);
        }
    }
    if (is_sorted) {
        std::ranges::sort(entries, std::greater{}, [](const auto& entry) {
            return std::string_view(reinterpret_cast<const char*>(entry.first.data()),
                                    entry.first.size());
        });
    }
    archive(cereal::make_size_tag(all.size()), std::uint64_t{is_sorted ? 0 : all.bucket_count()});
    for (auto entry = entries.rbegin(); entry != entries.rend(); ++entry) {
        write(archive, *entry->second);
    }
}

template <class Hashed>
void load_hashed(InputArchive& archive, Hashed& all) {
    std::size_t count = 0;
    std::uint64_t buckets = 0;
    archive(cereal::make_size_tag(count));
    if (archive.context->version >= 3) {
        archive(buckets);
    }
    all.clear();
    if (buckets != all.bucket_count() && archive.context->grants_buckets(buckets, count)) {
        all.rehash(buckets);
    }
    for (; count > 0; --count) {
        auto key = typename Hashed::key_type();
        if constexpr (requires { typename Hashed::mapped_type; }) {
            auto value = typename Hashed::mapped_type();
            archive(key, value);
            all.emplace(std::move(key), std::move(value));
        } else {
            archive(key);
            all.emplace(std::move(key));
        }
    }
}

#define WEFT_SERIALIZE_HASHED(Hashed)                                                              \
    template <class... Ts>                                                                         \
    void save(OutputArchive& archive, const std::Hashed<Ts...>& all) {                             \
        save_hashed(archive, all);                                                                 \
    }                                                                                              \
    template <class... Ts>                                                                         \
    void load(InputArchive& archive, std::Hashed<Ts...>& all) {                                    \
        load_hashed(archive, all);                                                                 \
    }
WEFT_SERIALIZE_HASHED(unordered_map)
WEFT_SERIALIZE_HASHED(unordered_multimap)
WEFT_SERIALIZE_HASHED(unordered_set)
WEFT_SERIALIZE_HASHED(unordered_multiset)
#undef WEFT_SERIALIZE_HASHED

struct Serialized {
    template <class T, bool IsResource>
    static constexpr Codec codec() {
        Codec codec = default_building_codec<T>(StorageMode::serialized);
        codec.write = [](std::span<std::byte* const> values, std::uint64_t* lengths, Bytes& out,
                         WriteContext& context) {
            OutputArchive archive(out, context);
            for (std::byte* const value : values) {
                const std::size_t before = out.size();
                write_value(archive, *typed<const T>(value));
                *lengths++ = out.size() - before;
            }
        };
        codec.read = [](std::byte* values, std::span<const std::uint64_t> lengths,
                        std::span<const std::byte> in, ReadContext& context) {
            InputArchive archive(context);
            try {
                for (T* value = typed<T>(values); const std::uint64_t length : lengths) {
                    archive.rest = in.first(length);
                    in = in.subspan(length);
                    read_value(archive, *value++);
                    if (!archive.rest.empty()) {
                        throw Error("a value is longer than its serialize function expects");
                    }
                }
            } catch (const std::runtime_error&) {
                if (archive.has_deferred && context.version < 3 &&
                    context.deferments == Deferments::per_value) {
                    return false;
                }
                throw;
            }
            return true;
        };
        return codec;
    }
};

} // namespace weft::detail

CEREAL_REGISTER_ARCHIVE(weft::detail::OutputArchive)
CEREAL_REGISTER_ARCHIVE(weft::detail::InputArchive)
CEREAL_SETUP_ARCHIVE_TRAITS(weft::detail::InputArchive, weft::detail::OutputArchive)
