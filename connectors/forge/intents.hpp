#pragma once

#include "connectors/forge/vetting.hpp"
#include "core/forge/poll.hpp"

namespace pastor::connectors {

/// Whether the text addresses `mention` as a word, outside any quotation or code.
bool mentions(std::string_view text, const std::string& mention);

/// What each post that is not among `seen` means to pastor, the oldest first. One whose author's
/// access is not known is left out, to be judged again.
std::vector<Comment> comments_in(std::vector<Post> posts, const WatchedThread& thread,
                                 Vetting& vetting);

}  // namespace pastor::connectors
