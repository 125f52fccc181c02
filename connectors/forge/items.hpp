#pragma once

#include "connectors/forge/vetting.hpp"

namespace pastor::connectors {

/// Makes the lines of the connector protocol for one job.
class ItemMaker {
public:
    /// `input` is that of the job's listing.
    ItemMaker(Forge& forge, Vetting& vetting, const Json& input);

    std::string key_of(const Issue& issue) const;

    /// One that is `older` is not vetted. `asked_at` is when a writer last mentioned pastor there.
    Json item_of(const Issue& issue, bool older, std::optional<Time> asked_at = {});

private:
    std::vector<ItemComment> comments_on(const Issue& issue, std::optional<Time> asked_at);

    Forge& forge_;
    Vetting& vetting_;
    std::string label_;
    bool each_head_;
    bool vets_;
    bool with_comments_;
};

}  // namespace pastor::connectors
