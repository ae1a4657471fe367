// The nearest rows by the definition alone: for a large k, and for the rows whose guess fell short.
#pragma once

#include "core/jobs/nearest/nearest.hpp"

namespace pairlens {

// Writes every list of these rows of the first set.
void search_exhaustively(const Input& input, const Points& points, const NearestRequest& request,
                         const std::vector<int32_t>& rows, bool reports_progress, Team& team);

}  // namespace pairlens
