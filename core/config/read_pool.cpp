#include "core/base/process.hpp"
#include "core/config/sections.hpp"
#include "core/config/values.hpp"

namespace pastor {
namespace {

constexpr std::int64_t kLeastMemory = 16 << 20;
constexpr std::int64_t kUsualMemory = std::int64_t{2} << 30;
constexpr int kUsualMegahertz = 1000;

std::int64_t read_memory(Table& table) {
    const auto written = table.text("memory");
    const auto size = written ? parse_size(*written) : kUsualMemory;
    if (size < kLeastMemory) {
        table.error("memory", "is not a size of at least 16M",
                    R"(write a whole number and M or G, such as "1536M" or "4G")");
    }
    return size.value_or(0);
}

std::string read_path(Table& table, const char* key, const Context& context) {
    const auto written = table.text(key);
    return written ? context.path_of(*written).string() : "";
}

driver::Command read_command_driver(Table& table, const Context& context) {
    const auto read = [&](const char* key) {
        Strings argv = table.texts(key).value_or(Strings{});
        if (argv.empty()) {
            table.error(table.has(key) ? key : "", fmt::format("needs `{}`", key),
                        fmt::format(R"(write {} = ["program", "argument"])", key));
        } else if (contains(argv[0], '/')) {
            argv[0] = context.path_of(argv[0]);
        }
        return argv;
    };
    return {read("create"), read("connect"), read("destroy")};
}

/// Nomad's own variables are read here, so that a machine's record says which cluster has it.
void read_nomad_access(Table& table, const Context& context, driver::Nomad& nomad) {
    const auto text = [&](const char* key, const char* usual) {
        return table.text(key).value_or(variable(usual));
    };
    const auto path = [&](const char* key, const char* usual) {
        const std::string written = read_path(table, key, context);
        return written.empty() ? variable(usual) : written;
    };
    nomad.address = text("address", "NOMAD_ADDR");
    nomad.address = nomad.address.empty() ? "http://127.0.0.1:4646" : nomad.address;
    if (!is_web_address(nomad.address)) {
        table.error("address", "is not an http or https address with no password in it",
                    R"(write address = "https://nomad.example.org:4646", or fix NOMAD_ADDR)");
    }
    nomad.address.erase(nomad.address.find_last_not_of('/') + 1);
    nomad.token_env = table.text("token_env").value_or("NOMAD_TOKEN");
    check_variable_names(table, "token_env", {nomad.token_env});
    nomad.name_space = text("namespace", "NOMAD_NAMESPACE");
    nomad.region = text("region", "NOMAD_REGION");
    nomad.ca_cert = path("ca_cert", "NOMAD_CACERT");
    nomad.ca_path = path("ca_path", "NOMAD_CAPATH");
    nomad.client_cert = path("client_cert", "NOMAD_CLIENT_CERT");
    nomad.client_key = path("client_key", "NOMAD_CLIENT_KEY");
    nomad.tls_server_name = text("tls_server_name", "NOMAD_TLS_SERVER_NAME");
}

driver::Nomad read_nomad(Table& table, const Context& context) {
    driver::Nomad nomad;
    read_nomad_access(table, context, nomad);
    nomad.datacenters = table.texts("datacenters").value_or(Strings{"*"});
    nomad.node_pool = table.text("node_pool").value_or("");
    nomad.image = table.text("image").value_or("");
    nomad.task_driver = table.text("task_driver").value_or(nomad.image.empty() ? "exec" : "docker");
    nomad.user = table.text("user").value_or("");
    nomad.megahertz = table.number("cpu", 1, 10'000'000).value_or(kUsualMegahertz);
    nomad.memory = read_memory(table);
    for (auto& entry : table.listed_tables("constraints")) {
        nomad.constraints.push_back({entry.text("attribute").value_or(""),
                                     entry.text("operator").value_or("="),
                                     entry.text("value").value_or("")});
        if (!entry.has("attribute")) {
            entry.error("", "has no attribute",
                        R"(write { attribute = "${node.class}", value = "agents" })");
        }
        entry.finish();
    }
    return nomad;
}

driver::Qemu read_qemu(Table& table, const Context& context) {
    if (!table.has("image")) {
        table.error("", "needs `image`", "build one with `pastor-vm-image FOLDER`, and name that");
    }
    return {read_path(table, "image", context), table.number("cpus", 1, 255).value_or(2),
            read_memory(table)};
}

}  // namespace

void read_pool(Table& table, const Context& context, Machine& machine) {
    Pool& pool = machine.pool.emplace();
    const Strings kinds{driver::Nomad::kType, driver::Qemu::kType, driver::Command::kType};
    const auto kind = table.one_of("driver", "driver", kinds);
    if (kind == driver::Nomad::kType) {
        pool.driver = read_nomad(table, context);
    } else if (kind == driver::Qemu::kType) {
        pool.driver = read_qemu(table, context);
    } else if (kind) {
        pool.driver = read_command_driver(table, context);
    } else if (!table.has("driver")) {
        table.error("", "has no driver", R"(add driver = "nomad", "qemu" or "command")");
    }
    if (!kind) {
        table.accept_any_key();
    }
    if (!table.has("max")) {
        table.error("", "has no max", "add max = 4, for the most machines that may exist at once");
    }
    machine.address.kind = Address::Kind::pool;
    machine.address.command = {kind_of(pool.driver)};
    machine.max_sandboxes = machine.max_agents = table.number("max", 1).value_or(1);
    machine.job_slots = machine.burst = 0;
    pool.warm = table.number("warm", 0).value_or(0);
    if (pool.warm > machine.max_agents) {
        table.error("warm", "is more than max, which counts the warm machines too", "lower it");
    }
    pool.orphan_after = table.duration("orphan_after").value_or(pool.orphan_after);
    pool.start_timeout = table.duration("start_timeout").value_or(pool.start_timeout);
    pool.clone_urls = table.flag("clone_urls").value_or(false);
    if (pool.clone_urls && pool.makes_vms()) {
        table.error("clone_urls", "a VM has no network to clone over", "remove it");
    }
}

}  // namespace pastor
