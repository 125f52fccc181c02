#pragma once

#include "transport/pools/folder.hpp"

namespace pastor::pools {

/// The machine that a step is about.
struct Subject {
    Folder folder;
    Lease lease;

    std::string head_id() const { return split(lease.name, '-').at(1); }
    /// For the machine's main process: a line of sh that ends once the head has been away too long.
    std::string wait_script() const;
};

// Each throws an `Error` in the engine's own words. `create` returns once the machine can be
// reached. `connect` joins the standard streams to a shell there; its error has the code `gone` if
// that will never work again. `destroy` succeeds on a machine that is half made, or that does not
// exist.

void create(const driver::Command& driver, const Subject& subject);
void connect(const driver::Command& driver, const Subject& subject);
void destroy(const driver::Command& driver, const Subject& subject);

void create(const driver::Nomad& driver, const Subject& subject);
void connect(const driver::Nomad& driver, const Subject& subject);
void destroy(const driver::Nomad& driver, const Subject& subject);

void create(const driver::Qemu& driver, const Subject& subject);
void connect(const driver::Qemu& driver, const Subject& subject);
void destroy(const driver::Qemu& driver, const Subject& subject);

/// As ssh's ProxyCommand: hands it a connection to the VM's serial port.
void pass_port(const Folder& folder);

/// Runs one of the three, by its name.
void run_step(const std::string& step, const Folder& folder);

/// Replaces this process.
[[noreturn]] void become(const Strings& argv);

}  // namespace pastor::pools
