#pragma once

#include <list>

#include "core/base/alarm.hpp"
#include "core/base/places.hpp"
#include "head/gateway/approver.hpp"
#include "head/gateway/gateway.hpp"
#include "head/outbox/audit_forwarder.hpp"
#include "head/pools/drivers.hpp"
#include "head/retention/pruner.hpp"
#include "head/server/client.hpp"
#include "head/server/indexer.hpp"
#include "head/server/machine_link.hpp"
#include "head/streams/forwards.hpp"
#include "head/streams/mcp_proxies.hpp"
#include "head/streams/streams.hpp"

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

    /// One transaction of the ledger, followed by its effects.
    void transaction(const std::function<void()>& work);
    /// The same for work that nobody asked for, whose failure can only be logged.
    void background_transaction(const std::function<void()>& work);

    Client::Answer serve(const Json& request, const ClientIdentity& client, bool may_put_off);
    void wake_forwarders();
    void pump_clients();
    void match_links_to_config();
    void match_links_to_leases();
    void add_link(const std::string& name, const Address& address);
    void remove_link(const std::string& name);
    StreamServer serve_stream(const StreamRequest& request);
    void drop_streams(const std::string& machine);
    Strings withheld_from(const Lease& lease) const;
    void on_frames(const std::string& machine, const std::vector<MachineFrame>& frames);
    void link_down(const std::string& machine, Channel channel, const std::string& why);

    Loop& loop_;
    Places places_;
    const Runners* runners_;
    Store store_;
    std::string id_ = store_.meta("head_id").value();
    Ledger ledger_;
    SavedFiles saved_files_;
    LiveConfig config_;
    Jobs jobs_;
    AuditForwarder to_syslog_{loop_, jobs_.services(), "syslog"};
    AuditForwarder to_url_{loop_, jobs_.services(), "url"};
    Pruner pruner_{loop_, ledger_, places_.events(),
                   [this](const Callback& work) { transaction(work); }};
    Indexer indexer_{loop_, store_, [this](const Callback& work) { transaction(work); }};
    Strings withheld_;
    DialQueue dials_{loop_};
    std::map<std::string, MachineLink> links_;
    std::list<Client> clients_;
    Upstream upstream_{loop_, ledger_, [this](const Callback& work) { transaction(work); }};
    Gateway::Send to_link_ = [this](const std::string& machine, const HeadFrame& frame) {
        if (const auto link = links_.find(machine); link != links_.end()) {
            link->second.send(frame);
        }
    };
    Gateway gateway_{upstream_, to_link_};
    Screens screens_{to_link_};
    Forwards forwards_{loop_, [this] { pump_clients(); }};
    McpProxies mcp_{loop_, ledger_, [this](const Callback& work) { transaction(work); }};
    HeadStreams streams_{loop_, ledger_, to_link_,
                         [this](const StreamRequest& request) { return serve_stream(request); }};
    Drivers drivers_{loop_,
                     ledger_,
                     places_.pools(),
                     {[this](const Callback& work) { transaction(work); },
                      [this](const Lease& lease) { return withheld_from(lease); }}};
    /// Those of `links_` that lead to the machines of pools.
    std::set<std::string> leased_;
    /// Not at once, since the transaction that ends a lease may be its own link's.
    Timer match_leases_{loop_};
    /// For an edit that may not be complete.
    Timer reload_{loop_};
    Timer trim_{loop_};
    Approver approver_{upstream_};
    Alarm release_{loop_, [this] { background_transaction([] {}); }};
    std::optional<Time> release_at_;
};

}  // namespace pastor
