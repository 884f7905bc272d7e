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

    // These fill a new mailbox, and then put it in the old one's place.
    virtual void keep(std::size_t letter) = 0;
    virtual void read(std::span<const std::byte> in) = 0;
    virtual void finish() noexcept = 0;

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

    void keep(std::size_t letter) override { new_.send(at(letter)); }

    void read(std::span<const std::byte> in) override {
        while (!in.empty()) {
            new_.send({Wire<Entity>::take(in), Wire<Message>::take(in)});
        }
    }

    void finish() noexcept override { *old_ = std::move(new_); }

private:
    [[nodiscard]] const Letter<Message>& at(std::size_t letter) const {
        return old_->begin()[static_cast<std::ptrdiff_t>(letter)];
    }

    Mailbox<Message>* old_ = nullptr;
    Mailbox<Message> new_;
};

void forward_mail(mpi::Ranks& ranks, World& world, MailTransport& office);

} // namespace detail

namespace mpi {

/// Collective and structural: moves each letter for a ghost to its owner's Mailbox, where it is
/// addressed to the original. `Channel` is that resource's type. Each mailbox then has its letters
/// in the order of the ranks that sent them. A message is a value as for `Ranks::gather`; to name
/// an entity in one, use its GlobalId.
///
/// Call it, and read the mail, before the ghosts are next replaced or the entities migrate.
/// Throws RankError if anything throws; every mailbox is then as it was.
template <class Channel>
void forward_mail(Ranks& ranks, World& world) {
    detail::MailTransportOf<Channel> office;
    detail::forward_mail(ranks, world, office);
}

} // namespace mpi
} // namespace weft
