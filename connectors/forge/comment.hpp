#pragma once

#include "connectors/forge/forge.hpp"

namespace pastor::connectors {

struct NewComment {
    std::int64_t number = 0;
    std::string text;
    /// It goes in the comment, so an attempt that was cut off after it had posted is found.
    std::string marker;
    std::string reply_to = {};
};

bool is_posted(Forge& forge, const NewComment& comment);

/// Posts it unless it is there. With `forced`, even if an earlier attempt may still arrive.
void comment_once(Forge& forge, const NewComment& comment, bool forced);

/// The head has redacted what it knows; a token from `gh` is known only here.
std::string without_token(const Forge& forge, std::string_view text);

}  // namespace pastor::connectors
