#pragma once

#include "core/protocol/frames.hpp"

namespace pastor {

/// Does what `pastor repo` asks of this machine. A failure is the answer's one check. Blocks.
frame::Examined answer_repo_order(const std::string& id, const RepoOrder& order,
                                  bool on_head_machine);

}  // namespace pastor
