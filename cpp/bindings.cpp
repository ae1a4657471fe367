// Converts arguments and releases the GIL. pairlens._counting has checked everything it passes.
#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <chrono>
#include <thread>

#include "core/jobs/count/count.hpp"
#include "core/jobs/nearest/nearest.hpp"
#include "core/jobs/ranks/ranks.hpp"
#include "core/jobs/sieve.hpp"
#include "core/jobs/survey.hpp"
#include "core/jobs/within.hpp"
#include "core/plan/choice.hpp"
#include "declared.hpp"
#include "kernels/registry.hpp"

namespace py = pybind11;
using namespace pairlens;

namespace {

template <class T>
using Array = py::array_t<T, py::array::c_style>;
using Rows = std::pair<py::array, Array<int32_t>>;
// one or two sets, whether the metric is cosine, threads, progress or None
using Call = std::tuple<std::vector<Rows>, bool, int, py::object>;

// the filter, the walk, and a sketch's head, whole length and cells
using Choices = std::tuple<Filter, Walk, int, int, int>;

Plan plan_of(Choices choices) {
  const auto [filter, walk, head, whole, n_cells] = choices;
  return {filter, walk, {head, whole, n_cells}};
}

Choices choices_of(const CountReport& report) {
  const auto [filter, walk, sizes] = report.plan;
  return {filter, walk, sizes.head, sizes.whole, sizes.n_cells};
}

Matrix view(const py::array& array) {
  const auto size = array.itemsize();
  const Element element = size == 2 ? Element::f16 : size == 4 ? Element::f32 : Element::f64;
  return {static_cast<const char*>(array.data()),
          element,
          array.shape(0),
          array.shape(1),
          array.strides(0),
          nullptr};
}

// Once Python is shutting down, it ends a daemon thread that asks for the GIL by unwinding it,
// which would abort the process. Such a thread waits for the exit instead.
void take_gil(PyThreadState* thread) {
  try {
    PyEval_RestoreThread(thread);
  } catch (...) {
    for (;;) std::this_thread::sleep_for(std::chrono::hours(1));
  }
}

// Runs job(input) without the GIL. A bad row is raised as BadRow(set, row).
template <class Job>
auto run(const Call& call, Job job) {
  const auto& [sets, cosine, threads, progress] = call;
  const Rows &first = sets.front(), &other = sets.back();
  PyThreadState* const thread = PyThreadState_Get();
  using Guard = std::unique_ptr<PyThreadState, void (*)(PyThreadState*)>;
  const auto poll = [thread, &callback = progress](int64_t done) {
    take_gil(thread);
    const Guard release(thread, [](PyThreadState*) { PyEval_SaveThread(); });
    if (PyErr_CheckSignals()) throw py::error_already_set();
    if (!callback.is_none()) callback(done);
  };
  const Input input = {
      view(first.first),   view(other.first), first.second.data(),
      other.second.data(), sets.size() == 1,  cosine ? Metric::cosine : Metric::euclidean,
      &chosen_kernel(),    threads,           poll};
  try {
    const Guard retake(PyEval_SaveThread(), take_gil);
    return job(input);
  } catch (const BadRow& bad) {
    const py::object type = py::module_::import("pairlens._core").attr("BadRow");
    PyErr_SetObject(type.ptr(), py::make_tuple(bad.set, bad.row).ptr());
    throw py::error_already_set();
  }
}

// the kinds that each list admits, k, the plan, the route
using Search = std::tuple<std::vector<unsigned>, int64_t, Choices, Route>;

// Into "nearest", whose fields are a distance and a row, or else into an array for each field.
NearestRequest request_of(const Search& search, const py::dict& outputs) {
  const auto& [lists, k, plan, route] = search;
  if (Neighbor* both = output<Neighbor>(outputs, "nearest")) {
    return {k, lists, plan_of(plan), route, &both->distance, &both->row, 2};
  }
  return {k,
          lists,
          plan_of(plan),
          route,
          output<double>(outputs, "distance"),
          output<int64_t>(outputs, "row"),
          1};
}

CountReport count(const Call& call, const py::dict& outputs, const Array<double>& radii,
                  int64_t n_classes, Choices plan, Tally tally,
                  const std::optional<Search>& search) {
  const NearestRequest nearest = search ? request_of(*search, outputs) : NearestRequest();
  const CountRequest request = {radii.data(),
                                int(radii.size()),
                                n_classes,
                                plan_of(plan),
                                tally,
                                output<int64_t>(outputs, "counts"),
                                output<int64_t>(outputs, "points"),
                                output<int64_t>(outputs, "by_class"),
                                search ? &nearest : nullptr};
  return run(call, [&](const Input& input) { return count_pairs(input, request); });
}

int64_t nearest(const Call& call, const py::dict& outputs, const Search& search) {
  const NearestRequest request = request_of(search, outputs);
  return run(call, [&](const Input& input) { return find_nearest(input, request); });
}

int64_t within(const Call& call, const py::dict& outputs, const Array<double>& radii, bool spanning,
               Choices plan) {
  const WithinRequest request = {radii.data(), spanning, plan_of(plan),
                                 output<ClosePair>(outputs, "pairs"),
                                 int64_t(py::len(outputs["pairs"]))};
  return run(call, [&](const Input& input) { return list_within(input, request); });
}

// A number for each row of each set. Empty where the rows have none.
using Tags = std::vector<Array<int32_t>>;

std::array<const int32_t*, 2> view(const Tags& tags) {
  if (tags.empty()) return {};
  return {tags.front().data(), tags.back().data()};
}

int64_t sieve(const Call& call, const py::dict& outputs, const Array<double>& radii,
              const Tags& groups, const Tags& units, int64_t n_units, std::vector<int> marks,
              std::vector<std::pair<int, int>> kept_bins, Choices plan) {
  const SieveRequest request = {radii.data(),
                                int(radii.size()),
                                view(groups),
                                view(units),
                                n_units,
                                std::move(marks),
                                std::move(kept_bins),
                                plan_of(plan),
                                output<int64_t>(outputs, "counts"),
                                output<int64_t>(outputs, "around"),
                                output<BinnedPair>(outputs, "kept"),
                                int64_t(py::len(outputs["kept"]))};
  return run(call, [&](const Input& input) { return sieve_pairs(input, request); });
}

using Cuts = std::vector<int64_t>;

FiguresRequest figures_request(const py::dict& arrays, const Cuts& cuts, int64_t depth) {
  return {cuts, depth, output<QueryFigures>(arrays, "means"), output<AtCut>(arrays, "at_cuts")};
}

// The ranking ends at the last cut.
void figures(const py::dict& arrays, const Array<int64_t>& n_positives, const Cuts& cuts) {
  const FiguresRequest request = figures_request(arrays, cuts, cuts.back());
  const int64_t* starts = output<int64_t>(arrays, "starts");
  const Tie* ties = output<Tie>(arrays, "ties");
  for (int64_t query = 0; query < n_positives.size(); ++query) {
    Figures of_query(request, query, n_positives.data()[query]);
    for (int64_t k = starts[query]; k < starts[query + 1]; ++k) of_query.add(ties[k]);
    of_query.finish();
  }
}

void ranks(const Call& call, const py::dict& arrays, const Tags& groups, int32_t first_row,
           bool measure, bool count, const Cuts& cuts, Filter filter) {
  const RanksRequest request = {view(groups),
                                first_row,
                                measure,
                                count,
                                filter,
                                output<int64_t>(arrays, "starts"),
                                output<int64_t>(arrays, "filled"),
                                output<Positive>(arrays, "positives"),
                                output<int32_t>(arrays, "tied"),
                                figures_request(arrays, cuts, INT64_MAX)};
  run(call, [&](const Input& input) { rank_positives(input, request); });
}

Array<double> distances(const Call& call, const Array<int32_t>& pairs) {
  const int64_t count = pairs.shape(0);
  Array<double> result(count);
  const auto* listed = reinterpret_cast<const RowPair*>(pairs.data());
  double* out = result.mutable_data();
  run(call, [&](const Input& input) { pair_distances(input, listed, count, out); });
  return result;
}

std::pair<Array<double>, std::array<double, 2>> surveyed(const Call& call, int64_t step,
                                                         const Array<int32_t>& pairs) {
  const auto* first = reinterpret_cast<const RowPair*>(pairs.data());
  const std::vector<RowPair> listed(first, first + pairs.shape(0));
  Array<double> result(pairs.shape(0));
  double* out = result.mutable_data();
  return {result, run(call, [&](const Input& input) { return survey(input, step, listed, out); })};
}

}  // namespace

PYBIND11_MODULE(_core, module) {
  py::exception<BadRow>(module, "BadRow", PyExc_ValueError);
  py::enum_<Filter>(module, "Filter")
      .value("automatic", Filter::automatic)
      .value("none", Filter::none)
      .value("sketch", Filter::sketch)
      .value("leading", Filter::leading)
      .value("int16", Filter::int16)
      .value("float32", Filter::float32);
  py::enum_<Walk>(module, "Walk")
      .value("automatic", Walk::automatic)
      .value("blocks", Walk::blocks)
      .value("tree", Walk::tree)
      .value("cells", Walk::cells);
  py::enum_<Tally>(module, "Tally")
      .value("automatic", Tally::automatic)
      .value("binned", Tally::binned)
      .value("tabled", Tally::tabled)
      .value("weighted", Tally::weighted);
  py::enum_<Route>(module, "Route")
      .value("automatic", Route::automatic)
      .value("exhaustive", Route::exhaustive)
      .value("screened", Route::screened)
      .value("rash", Route::rash);
  py::class_<CountReport>(module, "Effort")
      .def_property_readonly("plan", choices_of)
      .def_readonly("tally", &CountReport::tally)
      .def_readonly("estimated", &CountReport::estimated)
      .def_readonly("exact", &CountReport::exact);
  module.attr("MOST_RADII") = kMostRadii;
  module.attr("FEWEST_RADII_FOR_FLOATS") = kFewestRadiiForFloats;
  module.def("count", count);
  module.def("nearest", nearest);
  module.def("within", within);
  module.def("sieve", sieve);
  module.def("ranks", ranks);
  module.def("figures", figures);
  module.def("distances", distances);
  module.def("survey", surveyed);
  module.attr("HAS_OPENMP") = has_openmp();
  module.def("allowed_threads", allowed_threads);
  module.def("kernel", [] { return chosen_kernel().name; });
  module.def("kernels", [] {
    std::vector<const char*> names;
    for (const Kernel* kernel : usable_kernels()) names.push_back(kernel->name);
    return names;
  });
}
