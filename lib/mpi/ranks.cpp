#include "mpi/communicator.hpp"

#include <weft/mpi/ranks.hpp>

namespace weft::mpi {

Ranks::Ranks(MPI_Comm communicator, std::size_t most_message_bytes)
    : comm_(std::make_unique<detail::Communicator>(communicator, most_message_bytes)) {}

Ranks::~Ranks() = default;

int Ranks::rank() const noexcept {
    return comm_->rank();
}

int Ranks::size() const noexcept {
    return comm_->transport().size();
}

std::uint64_t Ranks::bytes_sent() const noexcept {
    return comm_->transport().bytes_sent();
}

void Ranks::together(const std::function<void()>& body) {
    comm_->together(body);
}

void Ranks::share(const std::string& type, const std::function<void(detail::Bytes&)>& write,
                  const std::function<void(std::span<const std::byte>)>& read) {
    comm_->together([&] {
        detail::Bytes mine;
        write(mine);
        for (const detail::Bytes& part :
             comm_->gather("gathering or reducing\nthe type " + type, std::move(mine))) {
            read(part);
        }
    });
}

} // namespace weft::mpi
