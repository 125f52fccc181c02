#pragma once

#include <list>

#include "core/base/alarm.hpp"
#include "core/base/places.hpp"
#include "head/gateway/approver.hpp"
#include "head/gateway/gateway.hpp"
#include "head/outbox/audit_forwarder.hpp"
#include "head/retention/pruner.hpp"
#include "head/server/client.hpp"
#include "head/server/indexer.hpp"
#include "head/server/links.hpp"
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
    void carry_out(const Effects& effects);
    void wake_forwarders();
    void pump_clients();
    StreamServer serve_stream(const StreamRequest& request);
    void drop_streams(const std::string& machine);
    void store_frame(const std::string& machine, const MachineFrame& frame);
    void pass_frame_on(const std::string& machine, const MachineFrame& frame);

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
    Links links_{
        loop_,
        ledger_,
        places_,
        runners_,
        {[this](const Callback& work) { transaction(work); },
         std::bind_front(&Head::store_frame, this), std::bind_front(&Head::pass_frame_on, this),
         std::bind_front(&Head::drop_streams, this)}};
    std::list<Client> clients_;
    Upstream upstream_{loop_, ledger_, [this](const Callback& work) { transaction(work); }};
    Gateway::Send to_link_ = std::bind_front(&Links::send, &links_);
    Gateway gateway_{upstream_, to_link_};
    Screens screens_{to_link_};
    Forwards forwards_{loop_, [this] { pump_clients(); }};
    McpProxies mcp_{loop_, ledger_, [this](const Callback& work) { transaction(work); }};
    HeadStreams streams_{loop_, ledger_, to_link_,
                         [this](const StreamRequest& request) { return serve_stream(request); }};
    /// For an edit that may not be complete.
    Timer reload_{loop_};
    Timer trim_{loop_};
    Approver approver_{upstream_};
    Alarm release_{loop_, [this] { background_transaction([] {}); }};
    std::optional<Time> release_at_;
};

}  // namespace pastor
