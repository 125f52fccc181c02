#include "head/config/schemas.hpp"

#include "core/base/json.hpp"
#include "core/config/client.hpp"
#include "core/config/schema_recorder.hpp"
#include "core/jobs/job.hpp"
#include "head/state/planning.hpp"

namespace pastor {
namespace {

// Each sample has every table, since a reader asks only for the keys of those that are there.

constexpr const char* kSettings = R"(
    agents_change_fleet = false
    defaults = { env.any = "", agents.any = "", sandbox = {} }
    agents.any.env.any = ""
    models.any = {}
    profiles.any = {}
    providers.any = {}
    prices.any = { input = 0, output = 0 }
    approver = {}
    repos.any = { path = "/", env.any = "", services.any = {} }
    mcp.any.env.any = ""
    notify.any = {}
    audit = {}
)";

constexpr const char* kFleet = R"(
    machine = [{ name = "any", env.any = "", agents.any = "" }]
    pool = [
        { driver = "command", env.any = "", agents.any = "" },
        { driver = "nomad", constraints = [{}] },
        { driver = "qemu" },
    ]
    flock = [
        { machines.any = 1, env.any = "", agents.any = "", sandbox = {} },
        { machines.any = {} },
    ]
)";

constexpr const char* kJob = R"(
    connector.use = "any"
    dispatch.sandbox = {}
    dispatch.pr = {}
)";

constexpr const char* kManifest = R"(
    connector.config.any = {}
    secrets.any = {}
    events = [{}]
    finish = {}
)";

}  // namespace

Json config_schemas() {
    SchemaRecorder recorder;
    Problems ignored;
    const Config config = load_config({kSettings, kFleet}, "", built_ins(), ignored);
    read_job(
        "job.toml", kJob, config, {}, [](const Job&, Table&) {}, ignored);
    read_manifest("", kManifest, ignored);
    read_client("client.toml", "head = {}", ignored);
    return {{"pastor", recorder.schema("pastor.toml")},
            {"flock", recorder.schema("flock.toml")},
            {"job", recorder.schema("job.toml")},
            {"connector", recorder.schema(kManifestFile)},
            {"client", recorder.schema("client.toml")}};
}

}  // namespace pastor
