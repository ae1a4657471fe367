// Converts arguments and releases the GIL. pairlens._counting has checked everything it passes.
#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <optional>

#include "cuda/count.hpp"
#include "declared.hpp"

namespace py = pybind11;

namespace pairlens::cuda {
namespace {

template <class T>
using Array = py::array_t<T, py::array::c_style>;

// The DLTensor with which a capsule named "dltensor" begins. DLPack has frozen this layout.
struct DlpackTensor {
  const char* data;
  int32_t device_type, device_id, ndim;
  uint8_t code, bits;
  uint16_t lanes;
  const int64_t *shape, *strides;  // in elements; no strides means row-major
  uint64_t byte_offset;
};
constexpr uint8_t kDlpackFloat = 2;

py::handle bad_row_type;

Element element_of(int64_t bytes) {
  return bytes == 2 ? Element::f16 : bytes == 4 ? Element::f32 : Element::f64;
}

View view_host(const py::array& array) {
  return {{static_cast<const char*>(array.data()), element_of(array.itemsize()), array.shape(0),
           array.shape(1), array.strides(0), nullptr},
          false};
}

// Nothing if the kernels cannot read the tensor as it lies. The capsule is left unconsumed, so it
// keeps the memory alive, and frees it when it is dropped.
std::optional<View> view_dlpack(const py::capsule& capsule) {
  const auto* tensor = static_cast<DlpackTensor*>(PyCapsule_GetPointer(capsule.ptr(), "dltensor"));
  if (!tensor) throw py::error_already_set();
  const int64_t bytes = tensor->bits / 8;
  if (tensor->ndim != 2 || tensor->code != kDlpackFloat || tensor->lanes != 1) return {};
  if (bytes != 2 && bytes != 4 && bytes != 8) return {};
  const char* data = tensor->data + tensor->byte_offset;
  const int64_t rows = tensor->shape[0], width = tensor->shape[1];
  if (reinterpret_cast<uintptr_t>(data) % bytes) return {};
  if (tensor->strides && tensor->strides[1] != 1 && width > 1) return {};
  const int64_t row_bytes = (tensor->strides ? tensor->strides[0] : width) * bytes;
  if (row_bytes < 0) return {};  // not every exporter gets these right
  return View{{data, element_of(bytes), rows, width, row_bytes, nullptr}, true};
}

py::tuple count(const std::vector<std::pair<View, Array<int32_t>>>& sets, bool cosine,
                const py::dict& outputs, const Array<double>& radii, int64_t memory, int queue,
                const py::function& progress) {
  const auto poll = [&](double share) {
    const py::gil_scoped_acquire gil;
    if (PyErr_CheckSignals()) throw py::error_already_set();
    progress(share);
  };
  int64_t* const by_class = output<int64_t>(outputs, "by_class");
  const Request request = {{sets.front().first, sets.front().second.data(), 0},
                           {sets.back().first, sets.back().second.data(), int(sets.size()) - 1},
                           sets.size() == 1,
                           cosine ? Metric::cosine : Metric::euclidean,
                           radii.data(),
                           radii.size(),
                           by_class ? outputs["by_class"].cast<py::array>().shape(0) : 0,
                           output<int64_t>(outputs, "counts"),
                           output<int64_t>(outputs, "points"),
                           by_class,
                           memory,
                           queue,
                           poll};
  Effort effort;
  try {
    const py::gil_scoped_release released;
    effort = count_pairs(request);
  } catch (const BadRow& bad) {
    PyErr_SetObject(bad_row_type.ptr(), py::make_tuple(bad.set, bad.row).ptr());
    throw py::error_already_set();
  } catch (const OutOfMemory& error) {
    PyErr_SetString(PyExc_MemoryError, error.what());
    throw py::error_already_set();
  }
  return py::make_tuple(effort.block_pairs, effort.rechecked, effort.full_queues);
}

}  // namespace
}  // namespace pairlens::cuda

PYBIND11_MODULE(_cuda, module) {
  using namespace pairlens::cuda;
  bad_row_type = py::exception<pairlens::BadRow>(module, "BadRow", PyExc_ValueError).release();
  py::class_<View>(module, "View", py::module_local())
      .def_property_readonly("itemsize",
                             [](const View& view) { return bytes_of(view.matrix.element); });
  module.def("describe_card", [] { return current_card().description; });
  module.def("current_card", [] { return current_card().index; });
  module.def("view_host", view_host);
  module.def("view_dlpack", view_dlpack);
  module.def("count", count);
}
