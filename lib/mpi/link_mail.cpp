#include "mpi/link_mail.hpp"

#include "io/encoding.hpp"
#include "io/values.hpp"

#include <numeric>

namespace weft::detail {

namespace {

template <class T>
void put_list(const std::vector<T>& list, Bytes& out) {
    Wire<std::uint64_t>::put(list.size(), out);
    const std::span<const std::byte> bytes = std::as_bytes(std::span(list));
    out.insert(out.end(), bytes.begin(), bytes.end());
}

template <class T>
std::vector<T> take_list(std::span<const std::byte>& in) {
    std::vector<T> list(Wire<std::uint64_t>::take(in));
    const std::span<std::byte> bytes = std::as_writable_bytes(std::span(list));
    std::ranges::copy(in.first(bytes.size()), bytes.begin());
    in = in.subspan(bytes.size());
    return list;
}

/// A handle holds on one rank only, and the link's value is on two.
void require_no_handles(const Core& core, const Component& relation,
                        const NewsOut::ValuedLinks& list, const char* call) {
    for (std::size_t i = 0; !relation.references.empty() && i < list.values.size(); ++i) {
        visit_handles(relation, list.values[i], [&](Entity handle) {
            if (is_provisional(handle) || core.storage().entities.find(handle) != nullptr) {
                throw Error(std::string("weft: ") + call + " cannot keep a link of " +
                            relation.name + " between ranks, since its value holds the handle of " +
                            name_of(handle) + "; name that by its GlobalId");
            }
        });
    }
}

void put_news(const Core& core, const Component& relation, const NewsOut& news, const char* call,
              Bytes& out) {
    for (const NewsOut::ValuedLinks* list : {&news.made, &news.changed}) {
        put_list(list->links, out);
        if (!list->values.empty()) {
            require_storable(core.registry->relations(), relation, call);
            require_no_handles(core, relation, *list, call);
            WriteContext context{HashedOrder::exact};
            put_list(encode_values(relation, list->values, context), out);
        }
    }
    put_list(news.removed, out);
    put_list(news.orphaned, out);
    put_list(news.orders, out);
    put_list(news.listed, out);
}

void take_news(const Component& relation, std::span<const std::byte>& in, NewsIn& news) {
    for (NewsIn::ValuedLinks* list : {&news.made, &news.changed}) {
        list->links = take_list<NamedLink>(in);
        if (const std::size_t count = list->links.size(); count > 0 && !relation.is_tag()) {
            ReadContext context = ReadContext::trusting();
            list->values.emplace(
                Decoder(relation).decode(take_list<std::byte>(in), count, context));
            const auto dead = [](Entity /*elsewhere*/) { return Entity{}; };
            rename_handles(relation, list->values->at(0), count, HandleMap(dead));
        }
    }
    news.removed = take_list<NamedLink>(in);
    news.orphaned = take_list<NamedLink>(in);
    news.orders = take_list<ListOrder>(in);
    news.listed = take_list<mpi::GlobalId>(in);
}

/// Enough for the links that it makes, unless their values are large.
std::size_t usual_bytes(const NewsOut& news) {
    return 64 + news.made.links.size() * (sizeof(NamedLink) + 16);
}

bool has_any(const NewsOut& news) {
    return !news.made.links.empty() || !news.changed.links.empty() || !news.removed.empty() ||
           !news.orphaned.empty() || !news.orders.empty();
}

} // namespace

std::vector<const Component*> relations_by_name(const Core& core) {
    std::vector<const Component*> relations;
    for (const Component& relation : core.registry->relations().all()) {
        relations.push_back(&relation);
    }
    sort_by_name(relations, "a collective call");
    return relations;
}

Messages Outbox::encode(const char* call) && {
    Messages messages(ranks_);
    for (std::size_t rank = 0; !empty() && rank < ranks_; ++rank) {
        const std::span<NewsOut> news = std::span(news_).subspan(rank * relations_, relations_);
        if (std::ranges::any_of(news, has_any)) {
            messages[rank].reserve(std::transform_reduce(news.begin(), news.end(), std::size_t{0},
                                                         std::plus{}, usual_bytes));
            for (const Component* relation : relations_by_name(*core_)) {
                put_news(*core_, *relation, std::exchange(news[index(relation->id)], {}), call,
                         messages[rank]);
            }
        }
    }
    return messages;
}

std::vector<NewsIn> decode_news(const Core& core, std::span<const std::byte> message) {
    if (message.empty()) {
        return {};
    }
    std::vector<NewsIn> news(core.registry->relations().size());
    for (const Component* relation : relations_by_name(core)) {
        take_news(*relation, message, news[index(relation->id)]);
    }
    return news;
}

Messages post(Communicator& comm, FunctionRef<Messages()> write) {
    Messages out;
    Messages in;
    comm.exchange_after_sync([&] { out = write(); }, out, in);
    in[comm.home()] = std::move(out[comm.home()]);
    return in;
}

} // namespace weft::detail
