// Pairs that a filter has left open, on their way to the recheck.
#pragma once

#include "kernels/kernel.hpp"

namespace pairlens {

// Up to kPanel rows of the first set, and kStripColumns of the second.
struct Patch {
  const int32_t *rows, *columns;
  int n_rows, n_columns;

  RowPair pair(unsigned entry) const {
    return {rows[entry / kStripColumns], columns[entry % kStripColumns]};
  }
};

// At most kStripPairs. A pair is known by its entry: its place in `loose` if that is set, and else
// in the patch, where many pairs can share the reading of a row.
struct Shortlist {
  uint16_t* entries;
  int count;
  Patch patch;
  const RowPair* loose = nullptr;
  // The filter's band was narrow, so that an estimate would rule few of them out.
  bool is_tight = false;

  RowPair pair(unsigned entry) const { return loose ? loose[entry] : patch.pair(entry); }

  template <class Keep>
  void keep_if(Keep keep) {
    int kept = 0;
    for (int i = 0; i < count; ++i) {
      const uint16_t entry = entries[kept] = entries[i];
      kept += keep(pair(entry));
    }
    count = kept;
  }
};

}  // namespace pairlens
