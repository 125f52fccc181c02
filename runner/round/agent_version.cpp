#include "runner/round/agent_version.hpp"

#include "core/base/error.hpp"
#include "core/base/process.hpp"

namespace pastor {

std::optional<std::string> agent_version(const RoundContext& context, const fs::path& claims) {
    const fs::path program = fs::canonical(context.program);
    const fs::path note =
        claims / "versions" / std::to_string(std::hash<std::string>()(context.program));
    const std::string stamp =
        fmt::format("{} {} {} ", local_date(current_time()), fs::file_size(program),
                    fs::last_write_time(program).time_since_epoch().count());
    std::string noted = read_file(note, 4096).value_or("");
    if (!noted.starts_with(stamp)) {
        const std::string said =
            capture_apart({{context.program, "--version"}, context.environment, context.folder},
                          Seconds(20))
                .output;
        const std::string rest =
            said.substr(std::min(said.find_first_of("0123456789"), said.size()), 40);
        noted = stamp + rest.substr(0, rest.find_first_not_of("0123456789."));
        fs::create_directories(note.parent_path());
        write_file(note, noted);
    }
    return noted.size() > stamp.size() ? std::optional(noted.substr(stamp.size())) : std::nullopt;
}

}  // namespace pastor
