#pragma once

#include "core/base/files.hpp"

namespace pastor {

/// Listens at `path`, in place of whatever socket was there, for this user only.
Fd listen_at(const fs::path& path);

/// An empty `Fd` when nothing listens at `path`.
Fd connect_to(const fs::path& path);

std::pair<Fd, Fd> make_socket_pair();

}  // namespace pastor
