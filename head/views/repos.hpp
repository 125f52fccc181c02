#pragma once

#include "core/api/repo.hpp"
#include "core/routing/board.hpp"

namespace pastor {

api::RepoRow repo_view(const Board& board, const RepoConfig& repo);

}  // namespace pastor
