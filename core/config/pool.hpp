#pragma once

#include <optional>
#include <variant>
#include <vector>

#include "core/base/json_fwd.hpp"
#include "core/base/text.hpp"
#include "core/base/time.hpp"

namespace pastor {

namespace driver {

struct Command {
    static constexpr const char* kType = "command";
    Strings create;
    Strings connect;
    Strings destroy;

    bool operator==(const Command&) const = default;
};
PASTOR_JSON(Command);

/// An empty text is one that is not set.
struct Nomad {
    struct Constraint {
        std::string attribute;
        std::string operand;
        std::string value;

        bool operator==(const Constraint&) const = default;
    };

    static constexpr const char* kType = "nomad";
    std::string address;
    std::string token_env;
    std::string name_space;
    std::string region;
    std::string ca_cert;
    std::string ca_path;
    std::string client_cert;
    std::string client_key;
    std::string tls_server_name;
    Strings datacenters;
    std::string node_pool;
    std::string task_driver;
    std::string image;
    std::string user;
    int megahertz = 0;
    std::int64_t memory = 0;
    std::vector<Constraint> constraints;

    bool operator==(const Nomad&) const = default;
};
PASTOR_JSON(Nomad::Constraint);
PASTOR_JSON(Nomad);

struct Qemu {
    static constexpr const char* kType = "qemu";
    /// A folder with `kernel`, `initrd` and `root.img`.
    std::string image;
    int cpus = 0;
    std::int64_t memory = 0;

    bool operator==(const Qemu&) const = default;
};
PASTOR_JSON(Qemu);

}  // namespace driver

using Driver = std::variant<driver::Command, driver::Nomad, driver::Qemu>;

const char* kind_of(const Driver& driver);

/// Makes a machine for one task, and destroys it afterwards. To routing and to the rules, a pool is
/// a `Machine` whose `max_agents` is its `max`.
struct Pool {
    Driver driver;
    int warm = 0;
    Seconds orphan_after = std::chrono::hours(24);
    Seconds start_timeout = std::chrono::minutes(10);
    /// Whether its machines clone a repo's address themselves, and not by way of the head.
    bool clone_urls = false;

    bool makes_vms() const { return std::holds_alternative<driver::Qemu>(driver); }
    bool makes_the_same_as(const Pool& other) const {
        return driver == other.driver && clone_urls == other.clone_urls;
    }
};
PASTOR_JSON(Pool);

}  // namespace pastor
