#include "io/value_reader.hpp"

#include "io/value_writer.hpp"
#include "support/utility.hpp"

#include <weft/detail/io/memberwise.hpp>

#include <cmath>
#include <limits>

namespace weft::detail {

namespace {

using Action = ReadStep::Action;
using Fate = ReadStep::Choice::Fate;

/// Nothing unless a `To` holds exactly this value.
template <class To, class From>
std::optional<To> convert_exactly(From value) {
    using Limits = std::numeric_limits<To>;
    if constexpr (std::is_integral_v<To> && std::is_integral_v<From>) {
        return std::in_range<To>(value) ? std::optional(static_cast<To>(value)) : std::nullopt;
    } else if constexpr (std::is_integral_v<To>) {
        const bool fits = value == std::floor(value) &&
                          value >= static_cast<double>(Limits::min()) &&
                          value < std::ldexp(1.0, Limits::digits);
        return fits ? std::optional(static_cast<To>(value)) : std::nullopt;
    } else if constexpr (std::is_integral_v<From>) {
        const auto real = static_cast<To>(value);
        return convert_exactly<From>(double{real}) == value ? std::optional(real) : std::nullopt;
    } else {
        const bool fits = !std::isfinite(value) ||
                          (std::abs(value) <= Limits::max() && static_cast<To>(value) == value);
        return fits ? std::optional(static_cast<To>(value)) : std::nullopt;
    }
}

template <class To>
bool store_as(Number number, std::byte* to) {
    const auto value = std::visit([](auto from) { return convert_exactly<To>(from); }, number);
    if (value) {
        std::memcpy(to, &*value, sizeof(To));
    }
    return value.has_value();
}

/// Returns false if the number does not fit.
bool store_number(const Layout& layout, Number number, std::byte* to) {
    switch (layout.kind == Kind::enumeration ? layout.element().kind : layout.kind) {
    case Kind::boolean:
        return std::visit([](auto value) { return value == 0 || value == 1; }, number) &&
               store_as<std::uint8_t>(number, to);
    case Kind::i8: return store_as<std::int8_t>(number, to);
    case Kind::i16: return store_as<std::int16_t>(number, to);
    case Kind::i32: return store_as<std::int32_t>(number, to);
    case Kind::i64: return store_as<std::int64_t>(number, to);
    case Kind::u16: return store_as<std::uint16_t>(number, to);
    case Kind::u32: return store_as<std::uint32_t>(number, to);
    case Kind::u64: return store_as<std::uint64_t>(number, to);
    case Kind::f32: return store_as<float>(number, to);
    case Kind::f64: return store_as<double>(number, to);
    default: return store_as<std::uint8_t>(number, to);
    }
}

[[noreturn]] void throw_lost(const ReadStep& step, const std::string& value,
                             const std::string& why) {
    throw Error("the member " + step.path + " holds " + value + ", " + why);
}

std::string stored_text(const ReadStep& step, const std::byte* bytes) {
    return StoredValue{step.stored, {bytes, step.stored->size}}.to_string();
}

constexpr const char* is_gone = "which is gone; rename or drop that with Conversions";

void read_enumerator(const ReadStep& step, const std::byte* from, std::byte* to) {
    const Layout::Enumerator* const stored = find_enumerator(*step.stored, from);
    if (stored == nullptr) {
        throw_lost(
            step, stored_text(step, from),
            "which has no name, and the enumerators have changed; convert it with Conversions");
    }
    const auto [fate, number] =
        step.choices[static_cast<std::size_t>(stored - step.stored->enumerators.data())];
    if (fate == Fate::gone) {
        throw_lost(step, '\'' + stored->name + '\'', is_gone);
    }
    if (fate == Fate::kept) {
        store_number(*step.target, std::uint64_t{number}, to);
    }
}

// NOLINTBEGIN(misc-no-recursion): these follow the nesting of a value.

class PlanRunner {
public:
    PlanRunner(ValueStream& in, ReadContext& context) : in_(&in), context_(&context) {}

    void run(const ReadPlan& plan, const std::byte* block, std::byte* value) {
        if (++depth_ > most_nesting + 1) {
            throw_nested_too_deep();
        }
        for (const ReadStep& step : plan) {
            std::byte* const to = value + step.to;
            switch (step.action) {
            case Action::take: block = in_->take(step.size); break;
            case Action::take_to: copy_small(to, in_->take(step.size), step.size); break;
            case Action::skip: in_->take_value(*step.stored, depth_ - 1); break;
            case Action::verbatim: read_verbatim(step, to); break;
            case Action::elements: read_elements(step, to); break;
            case Action::variant: read_variant(step, to); break;
            case Action::copy: copy_small(to, block + step.from, step.size); break;
            case Action::number: convert_number(step, block + step.from, to); break;
            case Action::enumerator: read_enumerator(step, block + step.from, to); break;
            case Action::repeat: read_array(step, block, to); break;
            case Action::check: step.target->check(to); break;
            }
        }
        --depth_;
    }

private:
    WEFT_NOINLINE static void convert_number(const ReadStep& step, const std::byte* from,
                                             std::byte* to) {
        if (!store_number(*step.target, read_number(*step.stored, from), to)) {
            throw_lost(step, stored_text(step, from),
                       std::string("which its new type, ") + name_of(step.target->kind) +
                           ", cannot; convert or drop it with Conversions");
        }
    }

    void read_array(const ReadStep& step, const std::byte* block, std::byte* to) {
        for (std::size_t i = 0; i < step.stored->length; ++i) {
            run(*step.inner[0],
                step.stored->is_flat ? block + step.from + i * step.stored->element().size
                                     : nullptr,
                to + i * step.target->element().size);
        }
    }

    void read_verbatim(const ReadStep& step, std::byte* container) {
        const std::size_t count = in_->take_count(step.size);
        if (std::byte* const first = step.target->container->reset(container, count); count > 0) {
            copy_small(first, in_->take(count * step.size), count * step.size);
        }
    }

    WEFT_NOINLINE void read_elements(const ReadStep& step, std::byte* container) {
        const auto [count, buckets] = in_->take_front(*step.stored);
        const Container& calls = *step.target->container;
        if (calls.reset == nullptr) {
            calls.refill(container, count, context_->grants_buckets(buckets, count) ? buckets : 0,
                         [&](std::size_t part, std::byte* element) {
                             run(*step.inner[part], nullptr, element);
                         });
            if (calls.contents(container).count != count) {
                throw_lost(step, "equal keys",
                           "which its new type cannot; convert or drop it with Conversions");
            }
            return;
        }
        const std::size_t size = step.target->element().size;
        std::byte* const first = calls.reset(container, count);
        for (std::size_t i = 0; i < count; ++i) {
            run(*step.inner[0], nullptr, first + i * size);
        }
    }

    WEFT_NOINLINE void read_variant(const ReadStep& step, std::byte* variant) {
        const std::size_t stored = in_->take_front(*step.stored).count;
        const auto [fate, number] = step.choices[stored];
        if (fate == Fate::gone) {
            throw_lost(step, "a '" + step.stored->parts[stored].name + '\'', is_gone);
        }
        if (fate == Fate::kept) {
            run(*step.inner[stored], nullptr, step.target->container->reset(variant, number));
        } else {
            in_->take_value(*step.stored->parts[stored].layout, depth_);
        }
    }

    ValueStream* in_;
    ReadContext* context_;
    int depth_ = 0;
};

// NOLINTEND(misc-no-recursion)

} // namespace

void ValueReader::read(ValueStream& in, std::byte* values, std::size_t count,
                       ReadContext& context) const {
    PlanRunner runner(in, context);
    for (std::size_t i = 0; i < count; ++i) {
        runner.run(plans_.front(), nullptr, values + i * stride_);
    }
}

Memberwise::Memberwise(Outliner outliner) : layout_(make_layout(outliner)) {
    if (const FoundPart part = find_unfillable(*layout_)) {
        throw Error("weft: the elements of " + type_name(*layout_) + part.path +
                    " need a default constructor");
    }
    reader_ = std::make_shared<ValueReader>(*layout_, *layout_, type_name(*layout_));
}

void Memberwise::write(const std::byte* value, Bytes& out, HashedOrder order) const {
    const WriteContext context{order};
    ValueWriter(out, context).write(*layout_, value);
}

void Memberwise::read(std::span<const std::byte>& in, std::byte* value) const {
    ReadContext context = ReadContext::trusting();
    ValueStream stream(in);
    reader_->read(stream, value, 1, context);
    in = stream.rest();
}

} // namespace weft::detail
