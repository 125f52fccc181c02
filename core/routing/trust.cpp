#include "core/routing/trust.hpp"

#include <fnmatch.h>

#include <span>

#include "core/base/files.hpp"

namespace pastor {
namespace {

using PathNames = std::span<const std::string>;

bool path_matches(PathNames pattern, PathNames path) {
    if (pattern.empty() || path.empty()) {
        return pattern.empty() && path.empty();
    }
    if (::fnmatch(pattern[0].c_str(), path[0].c_str(), FNM_PERIOD) == 0 &&
        path_matches(pattern.subspan(1), path.subspan(1))) {
        return true;
    }
    return pattern[0] == "**" &&
           (path_matches(pattern.subspan(1), path) ||
            (!path[0].starts_with('.') && path_matches(pattern, path.subspan(1))));
}

}  // namespace

std::optional<std::string> trust_entry_for(const TrustedRepos& trusted, const std::string& machine,
                                           const std::string& repo) {
    if (trusted.contains({machine, repo})) {
        return repo;
    }
    // Such a path may lead out of the folder that a pattern names.
    const Strings path = split(repo, '/');
    if (contains(path, "..") || (is_repo_address(repo) && contains(repo, '%'))) {
        return std::nullopt;
    }
    for (auto entry = trusted.lower_bound({machine, ""});
         entry != trusted.end() && entry->first == machine; ++entry) {
        const std::string& pattern = entry->second;
        if (pattern.find_first_of("*?[") != std::string::npos && pattern[0] == repo[0] &&
            path_matches(split(pattern, '/'), path)) {
            return pattern;
        }
    }
    return std::nullopt;
}

bool is_trusted(const Board& board, const std::string& machine, const Request& request) {
    // The CLI writes the repo that it is in from `~`, which the user may have written out.
    return request.repo && (trust_entry_for(board.trusted, machine, *request.repo) ||
                            (request.is_heads_repo &&
                             trust_entry_for(board.trusted, machine,
                                             expand_home(*request.repo, board.config.home))));
}

}  // namespace pastor
