#include "tests/simulation/configs.hpp"

#include "connectors/catalogue.hpp"
#include "head/state/planning.hpp"
#include "tests/simulation/witness.hpp"

namespace pastor::simulation {

const std::vector<Config>& configs() {
    static const auto all = [] {
        const std::string a = "[[machine]]\nname = 'a'\nssh = 'a'\njob_slots = 0\nmax_agents = ";
        const std::string b = "[[machine]]\nname = 'b'\nssh = 'b'\njob_slots = 0\nmax_agents = 1\n";
        const std::string pool = fmt::format(
            "[[pool]]\nname = 'p'\ndriver = 'command'\ncreate = ['c']\nconnect = ['c']\ndestroy = "
            "['d']\nmax = {}\n",
            kPoolMax);
        const auto flocks = [](const char* x, const char* y) {
            return fmt::format(
                "[[flock]]\nname = 'x'\ndefault = true\n{}\n[[flock]]\nname = 'y'\n{}\n", x, y);
        };
        std::vector<Config> made;
        const Strings fleets{
            a + "2\n" + b + pool +
                flocks("machines = { a = 2, b = 1 }\ndeny = ['Bash(curl:*)']",
                       "machines = { a = 1, p = 2 }"),
            a + "1\n" + b + pool + "warm = 1\n" +
                flocks("machines = { a = 1, p = 1 }",
                       "machines = { b = 1 }\ndeny = ['Bash(wget:*)']"),
            a + "2\n" +
                flocks("machines = { a = { share = 1, max = 2 } }\ndeny = ['Bash(ssh:*)']",
                       "machines = { a = 0 }")};
        for (const std::string& fleet : fleets) {
            Problems problems;
            made.push_back(
                load_config({"defaults.agent = 'shell'", fleet}, "", built_ins(), problems));
            require(problems.empty(), "the simulation's own config is wrong");
        }
        return made;
    }();
    return all;
}

const Connector& clock_connector() {
    static const Connector connector = built_in_connectors().at("clock");
    return connector;
}

const Job& job() {
    static const Job made = [] {
        Problems problems;
        return read_job(
                   "tick.toml",
                   "every = '1h'\n[connector]\nuse = 'clock'\n[dispatch]\nprompt = 'true'",
                   configs()[0], built_in_connectors(), [](const Job&, Table&) {}, problems)
            .value();
    }();
    return made;
}

}  // namespace pastor::simulation
