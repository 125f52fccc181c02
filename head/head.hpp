#pragma once

#include <list>

#include "core/base/places.hpp"
#include "head/alarm.hpp"
#include "head/audit_forwarder.hpp"
#include "head/client.hpp"
#include "head/gateway/approver.hpp"
#include "head/gateway/gateway.hpp"
#include "head/machine_link.hpp"

namespace pastor {

/// Joins the ledger to the world: clients, machines and the config files.
class Head {
public:
    /// Without `runners` the head is offline: it answers from the database and reaches no machine.
    Head(Loop& loop, Places places, const Runners* runners);

    void admit(Fd socket);
    void reload_config();

    /// Stops the loop. Tasks run on.
    void shut_down();

private:
    bool online() const { return runners_ != nullptr; }

    /// One turn of the ledger, followed by its effects.
    void turn(const std::function<void()>& work);
    /// The same for work that nobody asked for, whose failure can only be logged.
    void background_turn(const std::function<void()>& work);

    Client::Answer serve(const Json& request, const Visitor& visitor);
    void wake_forwarders();
    void pump_clients();
    void match_links_to_config();
    void add_link(const Machine& machine);
    void hear(const std::string& machine, const std::vector<MachineFrame>& frames);
    void link_down(const std::string& machine, Channel channel, const std::string& why);

    Loop& loop_;
    Places places_;
    const Runners* runners_;
    Store store_;
    std::string id_ = store_.meta("head_id").value();
    Ledger ledger_;
    LiveConfig config_;
    Jobs jobs_;
    AuditForwarder to_syslog_{jobs_.shop(), "syslog"};
    AuditForwarder to_url_{jobs_.shop(), "url"};
    Strings withheld_;
    std::map<std::string, MachineLink> links_;
    std::list<Client> clients_;
    Upstream upstream_{loop_, ledger_, [this](const Callback& work) { turn(work); }};
    Gateway::Send to_link_ = [this](const std::string& machine, const HeadFrame& frame) {
        links_.at(machine).send(frame);
    };
    Gateway gateway_{upstream_, to_link_};
    Screens screens_{to_link_};
    Approver approver_{upstream_};
    Alarm release_{loop_, [this] { background_turn([] {}); }};
    std::optional<Time> release_at_;
};

}  // namespace pastor
