#include "core/config/pool.hpp"

#include "core/base/json.hpp"

namespace pastor {

namespace driver {

// These names are the stored format: add to them, but never rename one.
PASTOR_JSON_FIELDS(Command, create, connect, destroy)
PASTOR_JSON_FIELDS(Nomad::Constraint, attribute, operand, value)
PASTOR_JSON_FIELDS(Nomad, address, token_env, name_space, region, ca_cert, ca_path, client_cert,
                   client_key, tls_server_name, datacenters, node_pool, task_driver, image, user,
                   megahertz, memory, constraints)
PASTOR_JSON_FIELDS(Qemu, image, cpus, memory)

}  // namespace driver

PASTOR_JSON_FIELDS(Pool, driver, warm, orphan_after, start_timeout, clone_urls)

const char* kind_of(const Driver& driver) {
    return std::visit([]<typename Kind>(const Kind&) { return Kind::kType; }, driver);
}

}  // namespace pastor
