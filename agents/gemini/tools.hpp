#pragma once

#include <array>
#include <utility>

namespace pastor::gemini {

/// Gemini's tools, and what rules call them.
constexpr std::array<std::pair<const char*, const char*>, 12> kTools{{
    {"run_shell_command", "Bash"},
    {"read_file", "Read"},
    {"read_many_files", "Read"},
    {"list_directory", "Glob"},
    {"glob", "Glob"},
    {"grep_search", "Grep"},
    {"replace", "Edit"},
    {"write_file", "Write"},
    {"web_fetch", "WebFetch"},
    {"google_web_search", "WebSearch"},
    {"invoke_agent", "Agent"},
    {"activate_skill", "Skill"},
}};

}  // namespace pastor::gemini
