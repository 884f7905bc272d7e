#pragma once

#include <weft/mpi/ranks.hpp>
#include <weft/sim/mailbox.hpp>
#include <weft/world.hpp>

namespace weft {

namespace detail {

/// One rank's side of `forward_mail`, with the types erased.
class MailTransport {
public:
    [[nodiscard]] virtual std::string name() const = 0;

    /// Lists the targets of the letters that the mailbox has.
    [[nodiscard]] virtual std::vector<Entity> targets(World& world) = 0;
    virtual void write(std::size_t letter, Entity new_target, Bytes& out) const = 0;

    [[nodiscard]] virtual const ComponentType& type() const = 0;

    // These list the new letters, and then put them in the place of the mailbox's last ones.
    virtual void keep(std::size_t letter) = 0;
    virtual void read(std::span<const std::byte> in) = 0;
    virtual void reserve() = 0;

    /// The letters from `first_replaced` on are replaced. The `forwarded` ones before it lose their
    /// target.
    virtual void finish(std::size_t first_replaced,
                        std::span<const std::size_t> forwarded) noexcept = 0;

protected:
    ~MailTransport() = default;
};

template <class Channel>
class MailTransportOf final : public MailTransport {
    using Message = decltype(Channel::Item::message);

public:
    [[nodiscard]] std::string name() const override {
        return typeid(Channel).name() + (" for " + Wire<Message>::name());
    }

    [[nodiscard]] std::vector<Entity> targets(World& world) override {
        old_ = &world.resource<Channel>();
        std::vector<Entity> all;
        for (const Letter<Message>& letter : *old_) {
            all.push_back(letter.target);
        }
        return all;
    }

    void write(std::size_t letter, Entity new_target, Bytes& out) const override {
        Wire<Entity>::put(new_target, out);
        Wire<Message>::put(at(letter).message, out);
    }

    [[nodiscard]] const ComponentType& type() const override { return resource_type<Channel>; }

    void keep(std::size_t letter) override { new_.push_back(at(letter)); }

    void read(std::span<const std::byte> in) override {
        while (!in.empty()) {
            new_.push_back({Wire<Entity>::take(in), Wire<Message>::take(in)});
        }
    }

    void reserve() override {
        auto& items = ChannelAccess::items(*old_);
        items.reserve(items.size() + new_.size());
    }

    void finish(std::size_t first_replaced,
                std::span<const std::size_t> forwarded) noexcept override {
        auto& items = ChannelAccess::items(*old_);
        const std::size_t hidden = items.size() - old_->size();
        for (const std::size_t letter : forwarded) {
            items[hidden + letter].target = {};
        }
        items.resize(hidden + first_replaced);
        std::ranges::move(new_, std::back_inserter(items));
        ChannelAccess::window(*old_).settled = 0;
        ChannelAccess::forget_index(*old_);
        static_cast<void>(old_->size()); // A job has now seen the new letters too.
    }

private:
    [[nodiscard]] const Letter<Message>& at(std::size_t letter) const {
        return old_->begin()[static_cast<std::ptrdiff_t>(letter)];
    }

    Mailbox<Message>* old_ = nullptr;
    std::vector<Letter<Message>> new_;
};

void forward_mail(mpi::Ranks& ranks, World& world, MailTransport& office);

} // namespace detail

namespace mpi {

/// Collective and structural: moves each letter for a ghost to its owner's Mailbox, where it is
/// addressed to the original. `Channel` is that resource's type. Each mailbox then has its unread
/// letters in the order of the ranks that sent them. A message is a value as for `Ranks::gather`;
/// to name an entity in one, use its GlobalId.
///
/// `refresh_ghosts` and `migrate` throw RankError if a letter for a ghost has not been forwarded.
/// Throws RankError if anything throws; every mailbox is then as it was.
template <class Channel>
void forward_mail(Ranks& ranks, World& world) {
    detail::MailTransportOf<Channel> office;
    detail::forward_mail(ranks, world, office);
}

} // namespace mpi
} // namespace weft
