#include "head/api/screens.hpp"

namespace pastor {

void Screens::Copy::tell(const Order& order) const {
    if (!launch_.empty()) {
        send_(machine_, frame::Tell{launch_, order});
    }
}

void Screens::Copy::follow(const Task& task) {
    if (std::exchange(launch_, task.round.launch) != task.round.launch) {
        machine_ = task.host();
        tell(order::View{true, wanted_size_});
    }
}

void Screens::Copy::resize(ScreenSize size) {
    wanted_size_ = size;
    tell(order::View{true, size});
}

void Screens::Copy::apply(const Picture& changes) {
    ++version_;
    frame_ = {changes.size.within_limits(), changes.cursor_x, changes.cursor_y, changes.modes, {}};
    rows_.resize(frame_.size.rows);
    for (const ScreenRow& row : changes.rows) {
        if (row.y >= 0 && row.y < std::ssize(rows_) &&
            std::ssize(row.spans) <= ScreenSize::kMostColumns) {
            rows_[row.y] = {version_, row.spans};
        }
    }
    tell(order::View{});
}

std::optional<Picture> Screens::Copy::since(std::int64_t& version) const {
    if (version == version_) {
        return std::nullopt;
    }
    Picture picture = frame_;
    for (int y = 0; y < std::ssize(rows_); ++y) {
        if (rows_[y].version > version) {
            picture.rows.push_back({y, rows_[y].spans});
        }
    }
    version = version_;
    return picture;
}

std::shared_ptr<Screens::Copy> Screens::watch(TaskId task) {
    std::erase_if(copies_, [](const auto& entry) { return entry.second.expired(); });
    auto copy = copies_.contains(task) ? copies_[task].lock() : std::make_shared<Copy>(send_);
    copies_[task] = copy;
    return copy;
}

void Screens::on_painted(const std::string& machine, const frame::Painted& painted) {
    const auto found = copies_.find(task_of_launch(painted.launch).value_or(0));
    if (const auto copy = found != copies_.end() ? found->second.lock() : nullptr;
        copy && copy->machine_ == machine && copy->launch_ == painted.launch) {
        copy->apply(painted.picture);
    }
}

void Screens::drop(const std::string& machine) {
    for (const auto& [task, held] : copies_) {
        if (const auto copy = held.lock(); copy && copy->machine_ == machine) {
            copy->launch_.clear();
        }
    }
}

}  // namespace pastor
