#pragma once

#include "runner/round/folders.hpp"

namespace pastor {

// A stream between a round and a process on its head, by way of the link.

/// Has the link carry `socket` to the head. Returns false if there is no link just now.
bool hand_to_link(const fs::path& claims, const std::string& launch, const std::string& to,
                  const Fd& socket);

/// Throws the head's `Error` unless that first line of a stream accepts it.
void require_accepted(std::string_view answer);

/// Blocks, through any break of the link, until the head has answered. Throws the head's `Error` if
/// it refuses. `to` is as in `frame::Open`.
Fd open_head_stream(const fs::path& claims, const std::string& launch, const std::string& to);

/// The bundle that the head has on that stream, through any break of the link.
std::string receive_bundle(const fs::path& claims, const std::string& launch, const char* stream);

/// On the head: runs `prepare`, answers with how that went, and returns whether it went well.
bool answer_head_stream(const std::function<void()>& prepare);

/// One line, and not a byte more. Nothing if the stream ends first.
std::optional<std::string> read_own_line(const Fd& socket);

}  // namespace pastor
