/* Takes declarations out of a source, by its brackets alone. */
#include "profiler/workbench/simulator/program.h"

extern "C" {
#include "profiler/workbench/token.h"
}

#include <algorithm>

bool blank_declarations(std::string &text, const std::set<unsigned> &lines)
{
    std::string left = text;
    std::vector<token> declaration;
    std::vector<int> depths; /* at each open #if, since all its sides may open the same bracket */
    int depth = 0;
    unsigned line = 1;
    bool directive = false, faulty = false;
    const char *counted = text.c_str();
    for (token t = first(counted); t.length && depth >= 0; t = next(t)) {
        line += std::count(std::exchange(counted, t.at), t.at, '\n');
        directive = t.starts_line ? is(t, "#") : directive;
        bool conditional = directive && t.starts_line && is_any(next(t), "if* el* endif");
        if (!directive) {
            declaration.push_back(t);
            faulty |= lines.count(line);
            depth += is_any(t, "{ (") - is_any(t, "} )");
        } else if (conditional && is_any(next(t), "if*")) {
            depths.push_back(depth);
        } else if (conditional && !depths.empty() && is(next(t), "endif")) {
            depths.pop_back();
        } else if (conditional && !depths.empty()) {
            depth = depths.back();
        }
        if (depth || !(directive ? conditional : is_any(t, "; }")))
            continue;
        if (std::exchange(faulty, false))
            for (token each : declaration)
                left.replace(each.at - text.c_str(), each.length, each.length, ' ');
        declaration.clear();
    }
    if (depth || left == text)
        return false;
    text = left;
    return true;
}
