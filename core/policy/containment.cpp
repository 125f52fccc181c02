#include "core/policy/containment.hpp"

#include "core/base/json.hpp"

namespace pastor {

PASTOR_JSON_FIELDS(Sandbox, network, env, read_only, memory, pids, cpus, max_sandboxes, home, image,
                   engine, disk)
PASTOR_JSON_FIELDS(Containment, level, no_touch, sandbox)

void Sandbox::grant(const SandboxLayer& layer) {
    network = layer.network.value_or(network);
    env = layer.env.value_or(env);
    read_only = layer.read_only.value_or(read_only);
    memory = layer.memory.value_or(memory);
    pids = layer.pids.value_or(pids);
    cpus = layer.cpus.value_or(cpus);
    max_sandboxes = layer.max_sandboxes.value_or(max_sandboxes);
    home = layer.home ? layer.home : home;
    image = layer.image ? layer.image : image;
    engine = layer.engine ? layer.engine : engine;
    disk = layer.disk ? layer.disk : disk;
}

void Sandbox::narrow(const SandboxLayer& layer, const std::string& who) {
    Sandbox wanted = *this;
    wanted.grant(layer);
    // With no image of the flock's to replace, choosing one widens nothing.
    image = image ? image : wanted.image;
    intersect(wanted);
    const Json asked = wanted;
    const Json given = *this;
    for (const auto& entry : asked.items()) {
        if (given[entry.key()] != entry.value()) {
            throw Error(
                "sandbox_not_allowed",
                "{} asks for more in sandbox.{} than its flock grants; set that on the flock", who,
                entry.key());
        }
    }
}

void Sandbox::intersect(const Sandbox& other) {
    const auto common = [](Strings theirs, const auto& is_ours) {
        std::erase_if(theirs, [&](const std::string& entry) { return !is_ours(entry); });
        return theirs;
    };
    network = common(other.network, [&](const std::string& entry) {
        const auto host = HostPort::parse(entry);
        return std::any_of(network.begin(), network.end(), [&](const std::string& own) {
            return host && HostPort::parse(own).value_or(HostPort{}).covers(*host);
        });
    });
    env = common(other.env, [&](const std::string& name) { return contains(env, name); });
    read_only =
        common(other.read_only, [&](const std::string& path) { return contains(read_only, path); });
    memory = std::min(memory, other.memory);
    pids = std::min(pids, other.pids);
    cpus = std::min(cpus, other.cpus);
    max_sandboxes = std::min(max_sandboxes, other.max_sandboxes);
    if (other.disk) {
        disk = std::min(disk.value_or(*other.disk), *other.disk);
    }
    home = home == other.home ? home : std::nullopt;
}

void Containment::add_no_touch(const Strings& paths) {
    for (const auto& path : paths) {
        if (!contains(no_touch, path)) {
            no_touch.push_back(path);
        }
    }
}

bool is_repo_address(std::string_view repo) {
    return repo.starts_with("https://") || repo.starts_with("http://");
}

}  // namespace pastor
