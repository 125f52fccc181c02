#pragma once

#include "core/base/loop.hpp"
#include "head/gateway/fetch.hpp"

namespace pastor {

/// libcurl on the head's loop. It keeps its connections and shares them among requests, follows no
/// redirect, and must outlive each `Fetch`. A head that sends no request never starts libcurl.
HttpClient curl_client(Loop& loop);

}  // namespace pastor
