#include "core/config/load.hpp"

#include <tuple>

#include "core/config/sections.hpp"

namespace pastor {

std::string read_config_file(const fs::path& file, Problems& problems) {
    try {
        const auto text = read_file(file, kMaxConfigBytes);
        if (!text && fs::is_symlink(file)) {
            // Reading this as "no config" would silently drop every deny in the missing file.
            problems.push_back({Severity::error, file, 1, "", "is a link that leads nowhere",
                                "restore its target, or remove the link"});
        }
        return text.value_or("");
    } catch (const std::exception& failure) {
        problems.push_back({Severity::error, file, 1, "", failure.what(),
                            "make it a readable text file of at most 1 MiB"});
        return "";
    }
}

ConfigSources read_config_files(const fs::path& folder, Problems& problems) {
    return {read_config_file(folder / "pastor.toml", problems),
            read_config_file(folder / "flock.toml", problems)};
}

Config load_config(const ConfigSources& sources, const fs::path& folder, const BuiltIns& built_ins,
                   Problems& problems) {
    Config config;
    Context context{config, folder, built_ins.agent_kinds};
    auto standard = Table::parse("built-in", built_ins.tables, problems).value();
    auto settings = Table::parse(folder / "pastor.toml", sources.pastor_toml, problems);
    auto fleet = Table::parse(folder / "flock.toml", sources.flock_toml, problems);

    context.names_known = settings.has_value();
    if (settings) {
        config.profiles = read_profiles(standard, *settings);
        read_prices(standard, config.prices);
        read_providers(*settings, config);
        read_settings(*settings, context);
    }
    if (fleet) {
        read_fleet(*fleet, context);
    }
    std::stable_sort(problems.begin(), problems.end(), [](const Problem& a, const Problem& b) {
        return std::tie(b.file, a.line) < std::tie(a.file, b.line);
    });
    return config;
}

}  // namespace pastor
