// The end of a search: the candidates that are left are summed by the definition, and sorted.
#pragma once

#include "core/jobs/nearest/neighbor_lists.hpp"

namespace pairlens {

// Fills the output. Returns how many rows were searched again, since a guess fell short.
int64_t confirm_finalists(const Input& input, const Points& points, const NearestRequest& request,
                          std::vector<NeighborLists>& lists, Team& team);

}  // namespace pairlens
