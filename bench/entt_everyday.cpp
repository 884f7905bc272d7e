#include "entt_quiet.hpp"
#include "everyday.hpp"

namespace bench {

namespace {

/// It changes entities through their storage, which is its fastest way, and reads them as the
/// cases ask: through the registry, or in place of a View through the storage.
class EnttCalls {
public:
    using Handle = QuietEntity;

    explicit EnttCalls(const Case& /*unused*/) {}

    template <class Body>
    void batch(Body body) {
        body();
    }

    Handle spawn(std::size_t i) {
        const Handle e = registry_.create();
        pos_.emplace(e, pos_of(i));
        vel_.emplace(e, vel_of(i));
        health_.emplace(e, flat_health);
        return e;
    }
    void remove(Handle e) { registry_.destroy(e); }
    void attach(Handle e) { burn_.emplace(e, Burn{1}); }
    void detach(Handle e) { burn_.erase(e); }
    const Pos& get(Handle e) { return registry_.get<Pos>(e); }
    bool has(Handle e) { return registry_.all_of<Burn>(e); }
    bool alive(Handle e) { return registry_.valid(e); }
    void clear() { registry_.clear(); }
    void run_empty_frame() {} // It has no scheduler, and does not enter that case.

    template <class Use>
    void write_each(std::span<const Handle> handles, Use use) {
        for (const Handle e : handles) {
            use(pos_.get(e));
        }
    }
    template <class Use>
    void read_each(std::span<const Handle> handles, Use use) {
        write_each(handles, use);
    }

    void create_few(std::size_t first, std::size_t count) {
        for (std::size_t i = first; i < first + count; ++i) {
            spawn(i);
        }
    }

    Checksum checksum() {
        Checksum sum;
        registry_.view<Pos, Vel, Health>().each(
            [&](const Pos& p, const Vel& v, const Health& h) { sum.add(p, v, h); });
        return sum;
    }

private:
    entt::basic_registry<Handle> registry_;
    entt::storage_for_t<Pos, Handle>& pos_ = registry_.storage<Pos>();
    entt::storage_for_t<Vel, Handle>& vel_ = registry_.storage<Vel>();
    entt::storage_for_t<Health, Handle>& health_ = registry_.storage<Health>();
    entt::storage_for_t<Burn, Handle>& burn_ = registry_.storage<Burn>();
};

} // namespace

Trial entt_everyday_trial(const Case& c) {
    return c.work != Work::empty_frame ? EverydayTrial<EnttCalls>::make(c) : Trial{};
}

} // namespace bench
