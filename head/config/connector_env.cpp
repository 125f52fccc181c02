#include "head/config/connector_env.hpp"

#include "core/base/process.hpp"

namespace pastor {

StringMap env_file_of(const Places& places, SavedFiles& files, const std::string& connector) {
    const fs::path file = places.env_file(connector);
    Problems problems;
    StringMap variables = parse_env_file(file, files.read(file, problems), problems);
    throw_first_error(problems);
    return variables;
}

StringMap variables_of(const Connector& connector, StringMap env_file) {
    const Strings secrets = keys_of(connector.secrets);
    const auto given = [&](const std::string& name) { return !variable(env_file, name).empty(); };
    if (connector.built_in() && std::none_of(secrets.begin(), secrets.end(), given)) {
        for (const auto& name : secrets) {
            env_file[name] = variable(name.c_str());
        }
    }
    return env_file;
}

StringMap secrets_of(const Connector& connector, StringMap env_file) {
    StringMap secrets = variables_of(connector, std::move(env_file));
    std::erase_if(secrets, [&](const auto& entry) {
        return entry.second.empty() || !(connector.secrets.contains(entry.first) ||
                                         (is_forge(connector) && is_token_variable(entry.first)));
    });
    return secrets;
}

bool is_token_variable(const std::string& name) {
    return contains(kPlainTokenNames, name) || name.starts_with(kHostTokenPrefix);
}

}  // namespace pastor
