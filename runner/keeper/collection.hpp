#pragma once

#include "core/base/lines.hpp"
#include "core/base/loop.hpp"
#include "runner/round/journal.hpp"

namespace pastor {

/// The keeper's side of collecting a round's changes. A process of its own does that, so that the
/// keeper stays small, takes orders, and can end it.
class Collection {
public:
    /// Takes the reason if it failed.
    using Done = std::function<void(const std::optional<std::string>&)>;

    /// Records the changes in `journal`. It gets as long as the round had, within reason.
    Collection(Loop& loop, const fs::path& claims, const Plan& plan, const StringMap& login,
               const std::string& subject, Journal& journal, Done done);

    /// Gives it up unless it ends within `grace`.
    void stop(Seconds grace);

private:
    void on_data(std::string_view bytes);
    void give_up_in(Seconds delay, const std::string& why);

    Journal& journal_;
    Done done_;
    LineBuffer lines_{kMaxMachineFrameBytes};
    std::optional<std::string> error_ = "it was killed";
    /// What is left is to remove an unchanged workspace, which is never cut short.
    bool is_answered_ = false;
    Timer deadline_;
    std::optional<Stream> answers_;
};

}  // namespace pastor
