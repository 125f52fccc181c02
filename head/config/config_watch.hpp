#pragma once

#include "core/base/loop.hpp"
#include "core/base/places.hpp"

namespace pastor {

/// Calls `changed` soon after a config file, a job or a connector changes. No folder need exist
/// yet.
class ConfigWatch {
public:
    ConfigWatch(Loop& loop, Places places, Callback changed);

private:
    void watch();

    Places places_;
    Callback changed_;
    int queue_;
    Timer settle_;
    Stream notices_;
};

}  // namespace pastor
