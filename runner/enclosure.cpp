#include "runner/enclosure.hpp"

#include "core/base/json.hpp"
#include "core/base/process.hpp"
#include "core/base/sockets.hpp"
#include "runner/linux.hpp"
#include "runner/walls/layout.hpp"
#include "runner/walls/stage.hpp"

namespace pastor {

Enclosure::Enclosure(Loop& loop, const Plan& plan, RoundFolder folder, Site& site)
    : loop_(loop), plan_(plan), folder_(std::move(folder)), site_(site) {
    forbid_tracing();
    const fs::path shared = variable(site.environment, "TMPDIR");
    site.temp = folder_.make_temp(shared.is_absolute() ? shared : "/tmp");
    site.environment["TMPDIR"] = site.temp;
}

std::optional<Lack> Enclosure::raise(const Launch& agent, bool on_head_machine,
                                     const std::function<void(const Launch&)>& spawn) {
    const Layout layout = lay_out(plan_, site_, on_head_machine);
    write_file(folder_.layout(), json_line(layout));
    if (layout.writable) {
        fs::create_symlink(own_executable(), folder_.confine());
    }
    auto [near, far] = make_socket_pair();
    Launch stage{site_, {own_executable(), "enclose", folder_.path}, far.get()};
    stage.argv.insert(stage.argv.end(), agent.argv.begin(), agent.argv.end());
    static_assert(kStageSocket == 3);
    spawn(stage);
    far = Fd();
    stage_ = std::move(near);

    // While the walls go up.
    judge_.emplace(plan_.lists, plan_.mode);
    lookout_.emplace(plan_, site_);

    Delivery report = receive_delivery(stage_.get());
    if (report.bytes.empty()) {
        throw Error("runtime_error", "its walls could not be raised; `pastor task read` shows why");
    }
    site_.walls = parse_json(report.bytes).get<Walls>();
    listener_ = std::move(report.descriptor);
    if (!listener_ && !site_.walls.no_guard) {
        throw Error("runtime_error", "the guard's listener did not arrive");
    }
    return lack();
}

std::optional<Lack> Enclosure::lack() const {
    const Walls& walls = site_.walls;
    const bool required = plan_.oversight.guard_required;
    if (!required && adapter_for(plan_.kind).converses()) {
        return std::nullopt;  // The agent's own enforcement stands, and `describe` says so.
    }
    const std::string why = required ? "guard = \"required\"" : "a script has no other enforcement";
    if (walls.no_guard) {
        return Lack{fmt::format("the guard cannot run there, and {}: {}", why, *walls.no_guard)};
    }
    if (walls.no_write_limits) {
        return Lack{
            fmt::format("writes cannot be limited there, and {}: {}", why, *walls.no_write_limits)};
    }
    if (walls.no_mounts && required) {
        return Lack{fmt::format("pastor's files cannot be kept from the task there, and {}: {}",
                                why, *walls.no_mounts)};
    }
    return std::nullopt;
}

void Enclosure::post_guard(SessionHost& host, Session& session) {
    if (listener_) {
        guard_.emplace(loop_, std::move(listener_),
                       Guard::Round{plan_, site_, judge_.value(), lookout_.value(), host, session});
    }
}

void Enclosure::release() { deliver(std::exchange(stage_, Fd()).get(), {"!", {}}); }

Ruling Enclosure::foresee(const Strings& words, const fs::path& cwd) const {
    return judge_.value().rule_on(words, lookout_.value().scene_at(cwd));
}

}  // namespace pastor
