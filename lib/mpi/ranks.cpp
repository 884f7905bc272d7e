#include "mpi/communicator.hpp"

#include <weft/mpi/ranks.hpp>

namespace weft::mpi {

Ranks::Ranks(MPI_Comm communicator, std::size_t most_message_bytes)
    : link_(std::make_unique<detail::Link>(communicator, most_message_bytes)) {}

Ranks::~Ranks() = default;

int Ranks::rank() const noexcept {
    return link_->rank();
}

int Ranks::size() const noexcept {
    return link_->transport().size();
}

std::uint64_t Ranks::bytes_sent() const noexcept {
    return link_->transport().bytes_sent();
}

void Ranks::together(const std::function<void()>& body) {
    link_->together(body);
}

void Ranks::share(const std::string& type, const std::function<void(detail::Bytes&)>& write,
                  const std::function<void(std::span<const std::byte>)>& read) {
    link_->together([&] {
        detail::Bytes mine;
        write(mine);
        for (const detail::Bytes& part :
             link_->gather("gathering or reducing\nthe type " + type, std::move(mine))) {
            read(part);
        }
    });
}

} // namespace weft::mpi
