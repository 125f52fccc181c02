#pragma once

#include <random>

#include "tests/simulation/chain_witness.hpp"

namespace pastor::simulation {

/// A person who starts checked tasks, chains and tries, and sees to those that are stuck.
class ChainUser {
public:
    /// Runs the first in a transaction, and the second if that commits.
    using Transaction =
        std::function<void(const std::function<void(Ledger&)>&, const std::function<void()>&)>;

    ChainUser(std::mt19937_64& random, ChainWitness& witness, Transaction transaction)
        : random_(random), witness_(witness), transaction_(std::move(transaction)) {}

    void submit(Ledger& ledger);
    /// Retries or closes what one child waits for in vain. Returns whether there was any.
    bool unstick(Ledger& ledger);
    /// Which is what an agent on a machine with the bridge can do.
    void claim_done(Ledger& ledger);

private:
    bool one_in(std::size_t odds) { return random_() % odds == 0; }

    std::mt19937_64& random_;
    ChainWitness& witness_;
    Transaction transaction_;
};

}  // namespace pastor::simulation
