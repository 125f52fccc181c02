#pragma once

#include <list>

#include "core/base/loop.hpp"
#include "runner/round/folders.hpp"

namespace pastor {

/// Keepers that wait for a round, so that no round waits for a keeper to load.
class SpareKeepers {
public:
    SpareKeepers(Loop& loop, fs::path claims, const StringMap& environment, bool on_head_machine);

    /// Gives a round that has just been claimed to a keeper. Throws if none has it.
    void assign(const RoundFolder& folder, const Plan& plan);

private:
    struct Process {
        int socket = -1;
        bool is_spare = true;
        std::optional<Watch> watch;
    };
    using Processes = std::list<Process>;

    Process& add(Fd socket);
    void on_word(Processes::iterator process);
    void keep_one_spare();

    Loop& loop_;
    fs::path claims_;
    const StringMap& environment_;
    bool on_head_machine_;
    /// The spare that last had a round comes first, since its memory is warm.
    Processes processes_;
    Timer quiet_;
};

}  // namespace pastor
