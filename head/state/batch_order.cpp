#include "head/state/batch_order.hpp"

#include <fmt/core.h>

#include "core/base/error.hpp"
#include "core/base/json.hpp"
#include "head/state/chains.hpp"

namespace pastor::actions {
namespace {

class BatchOrderer {
public:
    BatchOrderer(const Json& entries, TaskId first, const std::string& file)
        : entries_(entries), file_(file), order_{first, {}, {}} {
        order_.lines.resize(entries.size());
    }

    BatchOrder run() {
        for (std::size_t index = 0; index < entries_.size(); ++index) {
            take_name(index);
        }
        for (std::size_t index = 0; index < entries_.size(); ++index) {
            take_parents(index);
        }
        sort();
        return std::move(order_);
    }

private:
    Error flaw(std::size_t index, const std::string& what) const {
        return {"usage_error", "{}:{}: {}; nothing was queued", file_,
                count_at(entries_[index], "line"), what};
    }

    void take_name(std::size_t index) {
        const std::string name = text_at(entries_[index], "name");
        if (parse_task_name(name)) {
            throw flaw(index,
                       fmt::format("the name \"{}\" looks like a task's id; choose another", name));
        }
        if (!name.empty() &&
            !ids_.emplace(name, order_.first + static_cast<TaskId>(index)).second) {
            throw flaw(index,
                       fmt::format("an earlier line has the name \"{}\" too", clip(name, 80)));
        }
    }

    TaskId id_of(std::size_t index, const std::string& name) const {
        if (const auto found = ids_.find(name); found != ids_.end()) {
            return found->second;
        }
        const auto id = parse_task_name(name);
        if (!id || *id >= order_.first) {
            throw flaw(index, fmt::format("no line and no task is called \"{}\"{}", clip(name, 80),
                                          nearest(name, keys_of(ids_))
                                              ? "; " + suggest(name, keys_of(ids_))
                                              : ""));
        }
        return *id;
    }

    void take_parents(std::size_t index) {
        BatchOrder::Line& line = order_.lines[index];
        std::set<TaskId> parents;
        for (const auto& name : entries_[index].value("after", Strings{})) {
            parents.insert(id_of(index, name));
        }
        if (entries_[index].contains("from")) {
            line.from = id_of(index, text_at(entries_[index], "from"));
            parents.insert(*line.from);
            if (*line.from >= order_.first) {
                order_.lines[*line.from - order_.first].hands_over = true;
            }
        }
        if (parents.size() > chains::kMostParents) {
            throw flaw(index, fmt::format("a task may come after {} others", chains::kMostParents));
        }
        line.after.assign(parents.begin(), parents.end());
    }

    /// Depth first, with a stack of its own, since a chain may be 10,000 long.
    void sort() {
        enum class Mark { unseen, on_path, placed };
        std::vector<Mark> marks(entries_.size());
        for (std::size_t start = 0; start < marks.size(); ++start) {
            if (marks[start] != Mark::unseen) {
                continue;
            }
            // Each line on the way, and how many of its parents have been visited.
            std::vector<std::pair<std::size_t, std::size_t>> path{{start, 0}};
            marks[start] = Mark::on_path;
            while (!path.empty()) {
                const auto [index, visited] = path.back();
                const std::vector<TaskId>& parents = order_.lines[index].after;
                if (visited == parents.size()) {
                    marks[index] = Mark::placed;
                    order_.parents_first.push_back(index);
                    path.pop_back();
                    continue;
                }
                ++path.back().second;
                const TaskId parent = parents[visited] - order_.first;
                if (parent >= 0 && marks[parent] == Mark::on_path) {
                    throw cycle(path, parent);
                }
                if (parent >= 0 && marks[parent] == Mark::unseen) {
                    marks[parent] = Mark::on_path;
                    path.emplace_back(parent, 0);
                }
            }
        }
    }

    Error cycle(const std::vector<std::pair<std::size_t, std::size_t>>& path,
                std::size_t again) const {
        Strings circle;
        for (const auto& [index, visited] : path) {
            if (index == again || !circle.empty()) {
                circle.push_back(clip(text_at(entries_[index], "name"), 80));
            }
        }
        return flaw(again,
                    fmt::format("it waits for itself, in a cycle of {}", some_of(circle, 10)));
    }

    const Json& entries_;
    const std::string& file_;
    BatchOrder order_;
    std::map<std::string, TaskId> ids_;
};

}  // namespace

BatchOrder order_batch(const Json& entries, TaskId first, const std::string& file) {
    return BatchOrderer(entries, first, file).run();
}

}  // namespace pastor::actions
