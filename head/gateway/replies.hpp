#pragma once

#include "core/config/provider.hpp"
#include "core/protocol/events.hpp"

// A provider's reply: as it goes on to the agent, and what it says of the account.
namespace pastor {

/// For a body in chunks, so that one that is cut short can be told from a whole one. Of the
/// provider's headers only those on the content and on limits pass.
std::string reply_head(int status, const StringMap& headers);
/// An empty one ends the body.
std::string chunk_of(std::string_view bytes);
std::string whole_reply(int status, const StringMap& headers, std::string_view body);

constexpr bool is_overloaded(int status) { return status == 529 || status == 503; }

/// A usage limit, an overload or a refused key, if that is what an error is.
std::optional<event::Ended> trouble_in(const Provider& provider, int status,
                                       const StringMap& headers, const std::string& body, Time now);

}  // namespace pastor
