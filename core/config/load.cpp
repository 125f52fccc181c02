#include "core/config/load.hpp"

#include <fcntl.h>

#include <tuple>

#include "core/base/system.hpp"
#include "core/config/sections.hpp"

namespace pastor {
namespace {

ConfigFile read_under_lease(const fs::path& path) {
    const Fd file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    if (!file) {
        return {read_file(path, kMaxConfigBytes).value_or(""), ConfigFile::Writers::unknown};
    }
    auto [text, has_writer] = read_at_rest(file, kMaxConfigBytes, path.string());
    if (has_writer == false) {
        return {std::move(text)};
    }
    return {std::move(text), has_writer ? ConfigFile::Writers::some : ConfigFile::Writers::unknown};
}

}  // namespace

ConfigFile look_at_config_file(const fs::path& file, Problems& problems, const std::string* known) {
    try {
        auto text = read_file(file, kMaxConfigBytes);
        if (!text && fs::is_symlink(file)) {
            // Reading this as "no config" would silently drop every deny in the missing file.
            problems.push_back({Severity::error, file, 1, "", "is a link that leads nowhere",
                                "restore its target, or remove the link"});
        }
        if (!text || (known != nullptr && *text == *known)) {
            return {std::move(text).value_or("")};
        }
        return read_under_lease(file);
    } catch (const std::exception& failure) {
        problems.push_back({Severity::error, file, 1, "", failure.what(),
                            "make it a readable text file of at most 1 MiB"});
        return {};
    }
}

Problem being_saved(const fs::path& file) {
    return {Severity::error,
            file,
            1,
            "",
            "is being saved",
            "it is read once the program that writes it has closed it"};
}

std::string read_config_file(const fs::path& file, Problems& problems) {
    ConfigFile found = look_at_config_file(file, problems);
    if (found.writers == ConfigFile::Writers::some) {
        problems.push_back(being_saved(file));
        return "";
    }
    return std::move(found.text);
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
