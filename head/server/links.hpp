#pragma once

#include "core/base/places.hpp"
#include "head/pools/drivers.hpp"
#include "head/server/machine_link.hpp"

namespace pastor {

/// Keeps a link to each machine of the config and of the pools, and hands on what they say.
class Links {
public:
    using OnFrame = std::function<void(const std::string& machine, const MachineFrame&)>;

    struct Handlers {
        std::function<void(const Callback&)> transaction;
        /// Inside a transaction, which the frames of other machines may share.
        OnFrame store;
        /// Once that has committed. Streams and screens come only here, and so wait for no disk.
        OnFrame pass_on;
        std::function<void(const std::string& machine)> closed;
    };

    /// Without `runners` no link may be made.
    Links(Loop& loop, Ledger& ledger, const Places& places, const Runners* runners,
          Handlers handlers);

    void match_config();
    void match_leases();
    /// Not at once, since the transaction that ends a lease may be its own link's.
    void match_leases_after(std::chrono::milliseconds delay);

    void send(const std::string& machine, const HeadFrame& frame);
    void hurry(const std::string& machine);

private:
    struct Batch {
        std::string machine;
        std::vector<MachineFrame> frames;
    };

    void add(const std::string& name, const Address& address);
    void remove(const std::string& name);
    Strings withheld_from(const Lease& lease) const;
    bool has_lost_lease(const std::string& name) const;
    void on_down(const std::string& machine, Channel channel, const std::string& why);
    void process_frames();
    void store(std::span<const Batch> burst);
    void in_background(const Callback& work) const;

    Loop& loop_;
    Ledger& ledger_;
    fs::path local_runner_;
    const Runners* runners_;
    Handlers handlers_;
    /// The head's variables that hold keys.
    Strings withheld_;
    DialQueue dials_{loop_};
    std::map<std::string, MachineLink> links_;
    /// Those that lead to the machines of pools.
    std::set<std::string> leased_;
    /// Those that have frames to take.
    Strings with_frames_;
    Drivers drivers_;
    Timer match_leases_{loop_};
};

}  // namespace pastor
