#pragma once

#include <cstdint>

#include "core/base/names.hpp"
#include "core/base/text.hpp"

namespace pastor {

/// From the weakest.
enum class Isolation { none, worktree, clone, sandbox, container, vm };
constexpr auto names(Isolation) {
    return std::array{"none", "worktree", "clone", "sandbox", "container", "vm"};
}

/// Whether the whole agent runs inside walls that decide what exists.
constexpr bool encloses(Isolation level) { return level >= Isolation::sandbox; }

enum class Engine { podman, docker };
constexpr auto names(Engine) { return std::array{"podman", "docker"}; }

/// Reads "512M": digits and K, M, G or T, in 1024s.
std::optional<std::int64_t> parse_size(std::string_view text);

/// "512M", or "1.5G" for what is not whole.
std::string format_size(std::int64_t bytes);

/// An entry of `sandbox.network`, or what a task asks to reach.
struct HostPort {
    /// In small letters, with no brackets and no final dot.
    std::string host;
    std::optional<int> port;

    /// Nothing unless it is a name, which may begin with `*.`, or an address.
    static std::optional<HostPort> parse(std::string_view text);

    /// As `parse` reads it.
    std::string text() const;

    /// Whether this entry opens `target`. One without a port opens them all.
    bool covers(const HostPort& target) const;
};

}  // namespace pastor
