#include "tests/fuzz/targets.hpp"

namespace pastor::fuzz {

const Targets& targets() {
    static const Targets all = [] {
        Targets merged;
        for (const auto some :
             {agent_targets, config_targets, forge_targets, mcp_targets, network_targets,
              output_targets, protocol_targets, repo_targets, rule_targets, search_targets}) {
            merged.merge(some());
        }
        return merged;
    }();
    return all;
}

}  // namespace pastor::fuzz
