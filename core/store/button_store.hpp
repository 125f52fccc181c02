#pragma once

#include "core/jobs/notice.hpp"
#include "core/store/store.hpp"

namespace pastor {

/// The buttons that have been offered and not pressed. It shares the store's transactions.
class ButtonStore {
public:
    explicit ButtonStore(Store& store) : db_(*store.db_) {}

    void add(const std::string& notifier, const std::string& token, const Button& button,
             Time forget_at);
    std::optional<Button> find(const std::string& notifier, const std::string& token);
    void remove(const std::string& token);
    void forget_old(Time now);
    /// For each notifier that has any, when its last one is forgotten.
    std::map<std::string, Time> notifiers();

private:
    Store::Connection& db_;
};

}  // namespace pastor
